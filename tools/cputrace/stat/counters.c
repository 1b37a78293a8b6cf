// SPDX-License-Identifier: GPL-2.0
/* Software and hardware events, which perf_event_open() counts. */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cpu_bits.h"
#include "names/cgroup.h"
#include "stat.h"

static int parse_cpus(struct cpu_bits **set, const char *list)
{
	struct cpt_span text = { list, strcspn(list, "\n") };
	struct cpt_error error;

	return cpu_bits_parse(set, text, &error) ? fail("%s", error.reason) : 0;
}

int stat_choose_cpus(struct stat_run *run)
{
	static const char path[] = "/sys/devices/system/cpu/online";
	struct cpu_bits *online AUTO_FREE = NULL, *chosen AUTO_FREE = NULL;
	auto_string text = file_contents("%s", path);

	if (!text)
		return fail("cannot read %s; is sysfs mounted?", path);
	if (parse_cpus(&online, text) || parse_cpus(&chosen, run->options.cpus ?: text))
		return -1;
	for (unsigned int cpu = 0; run->nr_cpus < chosen->count; cpu++) {
		if (!cpu_bits_has(chosen, cpu))
			continue;
		if (!cpu_bits_has(online, cpu))
			return fail("CPU %u is not online", cpu);
		*APPEND(run->cpus, run->nr_cpus) = cpu;
	}
	return 0;
}

static int list_threads(const struct stat_run *run, struct strings *threads)
{
	if (measure_follows_program(&run->options))
		strings_add(threads, xasprintf("%d", run->measure.pid));
	strings_split(threads, run->options.tids ?: "", ",");
	for_each_word(pid, run->options.pids ?: "", ",") {
		auto_string path = xasprintf("/proc/%s/task", pid);

		if (list_folder(threads, path))
			return fail("there is no process %s", pid);
	}
	strings_sort(threads);
	return 0;
}

/* The arguments of perf_event_open() that differ between the counters of one event. */
struct open_args {
	int target;		/* a thread, a cgroup's descriptor, or -1 */
	int cpu, leader;
	bool on_exec;
};

static int open_counter(const struct stat_event *event, const struct open_args *args)
{
	const struct stat_modifiers *modifiers = &event->modifiers;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = event->id.type,
		.config = event->id.config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.enable_on_exec = args->on_exec,
		.inherit = args->cpu < 0,
		.pinned = modifiers->pinned && args->leader < 0,
		.exclusive = modifiers->exclusive && args->leader < 0,
		.exclude_user = modifiers->exclude_user,
		.exclude_kernel = modifiers->exclude_kernel,
		.exclude_hv = modifiers->exclude_hv,
		.exclude_idle = modifiers->exclude_idle,
		.exclude_host = modifiers->exclude_host,
		.exclude_guest = modifiers->exclude_guest,
	};
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (event->cgroup ? PERF_FLAG_PID_CGROUP : 0);
	int fd;

	if (event->pmu && attr.type == PERF_TYPE_RAW)
		attr.type = event->pmu->type;
	else if (event->pmu)
		attr.config |= CORE_PMU_CONFIG(event->pmu);
	fd = syscall(SYS_perf_event_open, &attr, args->target, args->cpu, args->leader, flags);
	return fd < 0 ? -errno : fd;
}

bool counters_can_name_pmu(const struct core_pmu *pmu)
{
	const struct stat_event cycles = {
		.id = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
		.pmu = pmu,
		.modifiers = { .exclude_kernel = true, .exclude_hv = true },
	};
	auto_fd fd = open_counter(&cycles, &(struct open_args){ .cpu = -1, .leader = -1 });

	return fd != -ENOENT;
}

/* Retries in user mode alone, which needs no privilege, and adds :u to the name as perf does. */
static int open_user_mode(struct stat_event *event, const struct open_args *args)
{
	char *name = event->name;
	int fd;

	event->modifiers.exclude_kernel = true;
	event->modifiers.exclude_hv = true;
	fd = open_counter(event, args);
	if (fd != -EACCES && fd != -EPERM) {
		event->name = xasprintf("%s%su", name, event->pmu ? "" : ":");
		free(name);
	}
	return fd;
}

static int open_with_retries(struct stat_event *event, const struct open_args *args)
{
	int fd = open_counter(event, args);

	if (fd == -EMFILE && raise_file_limit())
		fd = open_counter(event, args);
	if ((fd == -EACCES || fd == -EPERM) && !strchr(event->name, ':') &&
	    !event->modifiers.exclude_kernel && !event->modifiers.exclude_user)
		fd = open_user_mode(event, args);
	return fd;
}

static int check_opened(const struct stat_run *run, struct stat_event *event,
			const struct open_args *args, int fd)
{
	switch (fd < 0 ? -fd : 0) {
	case 0:
		return 0;
	case EINVAL:
	case ENOENT:
	case EOPNOTSUPP:
	case ENXIO:
	case ENODEV:
		event->unsupported = true;
		return 0;
	case ESRCH:
		/* One of a process's threads may end at any time. */
		return run->options.pids ? 0 : fail("there is no thread %d", args->target);
	case EACCES:
	case EPERM:
		print_error("no permission to count %s", event->name);
		print_cure("Run as root (sudo), or lower the sysctl kernel.perf_event_paranoid.");
		return -1;
	default:
		return fail("cannot count %s: %s", event->name, strerror(-fd));
	}
}

static int open_cgroup(const char *name)
{
	auto_string inner = cgroup_normal_path(name);
	auto_string path = xasprintf("%s%s", cgroup_mount() ?: "/sys/fs/cgroup", inner);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		print_error("cannot open the cgroup %s: %s", path, strerror(errno));
	return fd;
}

static int open_event(const struct stat_run *run, struct stat_event *event,
		      const struct stat_event *leader, const struct strings *threads)
{
	size_t count = run->nr_cpus ?: threads->count;
	auto_fd cgroup = event->cgroup ? open_cgroup(event->cgroup) : -1;
	int err = event->cgroup && cgroup < 0 ? -1 : 0;

	event->counters = xcalloc(count, sizeof(*event->counters));
	for (size_t i = 0; i < count && !err && !event->unsupported; i++) {
		struct open_args args = {
			.target = run->nr_cpus ? cgroup : (int)strtol(threads->items[i], NULL, 10),
			.cpu = run->nr_cpus ? (int)run->cpus[i] : -1,
			.leader = leader && i < leader->nr_counters ? leader->counters[i].fd : -1,
			.on_exec = measure_starts_on_exec(&run->options),
		};
		int fd = -1;

		if (args.cpu < 0 || stat_covers_cpu(event, args.cpu)) {
			fd = open_with_retries(event, &args);
			err = check_opened(run, event, &args, fd);
		}
		event->counters[event->nr_counters++] = (struct perf_counter){
			.fd = fd < 0 ? -1 : fd,
			.cell = run->per_cpu ? i : 0,
		};
	}
	return err;
}

/* The group's leader: its first opened event on the same kind of core as @event; or NULL. */
static const struct stat_event *find_leader(const struct stat_event *first,
					    const struct stat_event *event)
{
	for (; first < event; first++)
		if (!first->tracepoint && !first->unsupported && first->pmu == event->pmu)
			return first;
	return NULL;
}

/* Returns 1 if a weak group (:W) does not fit, in which case all of it is closed again. */
static int open_group(const struct stat_run *run, struct stat_event *first,
		      const struct stat_event *end, bool together, const struct strings *threads)
{
	for (struct stat_event *event = first; event < end; event++) {
		const struct stat_event *leader = together ? find_leader(first, event) : NULL;

		if (event->tracepoint)
			continue;
		if (open_event(run, event, leader, threads))
			return -1;
		if (!leader || !event->unsupported || !event->modifiers.weak)
			continue;
		for (; first <= event; first++) {
			counters_close(first);
			first->unsupported = false;
		}
		return 1;
	}
	return 0;
}

int counters_open(struct stat_run *run)
{
	struct stat_event *events = run->events.items;
	auto_strings threads = {};
	int err = list_threads(run, &threads);

	for (size_t first = 0, end; first < run->events.count && !err; first = end) {
		for (end = first + 1; end < run->events.count && events[end].grouped;)
			end++;
		err = open_group(run, &events[first], &events[end], true, &threads);
		if (err > 0)
			err = open_group(run, &events[first], &events[end], false, &threads);
	}
	return err;
}

void counters_enable(const struct stat_event *event, bool on)
{
	for_each_item(counter, event->counters, event->nr_counters)
		if (counter->fd >= 0)
			ioctl(counter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/*
 * A counter that had to share its hardware is scaled up to the whole time. Each
 * CPU and thread has a share of its own, so this comes before they are added.
 */
static void add_gain(struct counter_value *total, const struct counter_value *now,
		     const struct counter_value *last)
{
	uint64_t enabled_ns = now->enabled_ns - last->enabled_ns;
	uint64_t running_ns = now->running_ns - last->running_ns;
	uint64_t value = now->value - last->value;

	if (running_ns && running_ns < enabled_ns)
		value = (__uint128_t)value * enabled_ns / running_ns;
	total->value += value;
	total->enabled_ns += enabled_ns;
	total->running_ns += running_ns;
}

int counters_read(struct stat_event *event)
{
	for_each_item(counter, event->counters, event->nr_counters) {
		struct counter_value now = counter->last;

		/* A pinned event that lost its counter reads as nothing, and is not counted. */
		if (counter->fd >= 0 && read(counter->fd, &now, sizeof(now)) < 0)
			return fail("cannot read %s: %s", event->name, strerror(errno));
		add_gain(&event->cells[counter->cell].now, &now, &counter->last);
		counter->last = now;
	}
	return 0;
}

void counters_close(struct stat_event *event)
{
	for (size_t i = 0; i < event->nr_counters; i++)
		close_descriptor(&event->counters[i].fd);
	free(event->counters);
	event->counters = NULL;
	event->nr_counters = 0;
}
