// SPDX-License-Identifier: GPL-2.0
/* Opens and closes one thread's counters, and reads those that need a system call. */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core_pmus.h"
#include "counters.h"
#include "host.h"

/* For this long, a thread that kept its CPU is taken to have run all the time. */
#define CPU_TIME_TRUSTED_NS NS_PER_MS

#define SWITCH_PAGE_FLAGS (CPUTRACE_CONTEXT_SWITCHES | CPUTRACE_CPU_TIME)

static const uint64_t hardware_ids[CPT_NR_HARDWARE_COUNTERS] = {
	[CPT_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
	[CPT_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
	[CPT_CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
	[CPT_BRANCH_MISSES] = PERF_COUNT_HW_BRANCH_MISSES,
};

static int failures[CPT_NR_COUNTERS];
static __thread FAST_TLS bool choosing;	/* this thread is in choose_pmu() */
static enum { CORES_UNKNOWN, CORES_ALIKE, CORES_HYBRID } cores;

bool counters_are_hybrid(void)
{
	return load_relaxed(&cores) == CORES_HYBRID;
}

int counter_failure(enum cpt_counter counter)
{
	return load_relaxed(&failures[counter]);
}

/* Some seccomp filters kill a process for perf_event_open(). */
static bool perf_forbidden(void)
{
	const char *setting = host_setting("CPUTRACE_PERF_EVENTS");

	return setting && !strcmp(setting, "0");
}

/* Counts kernel mode too if that is allowed; if not, @attr has exclude_kernel set on return. */
static int open_event(struct perf_event_attr *attr, int group_fd)
{
	int fd;

	if (perf_forbidden())
		return -EPERM;
	attr->size = PERF_ATTR_SIZE_VER1;
	fd = syscall(SYS_perf_event_open, attr, 0, -1, group_fd, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0 && (errno == EACCES || errno == EPERM)) {
		attr->exclude_kernel = 1;
		attr->exclude_hv = 1;
		fd = syscall(SYS_perf_event_open, attr, 0, -1, group_fd, PERF_FLAG_FD_CLOEXEC);
	}
	return fd < 0 ? -errno : fd;
}

static const volatile struct perf_event_mmap_page *map_page(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

static void unmap_page(const volatile struct perf_event_mmap_page *page)
{
	if (page)
		munmap((void *)page, getpagesize());
}

static void map_hardware(struct hardware_counter *counter)
{
	const volatile struct perf_event_mmap_page *page;

	if (!PMU_READABLE)
		return;
	page = map_page(counter->fd);
	if (page && page->cap_user_rdpmc && page->pmc_width) {
		counter->page = page;
		counter->unused_bits = 64 - page->pmc_width;
	} else {
		unmap_page(page);
	}
}

/* Descriptors are given out lowest first. The last quarter is left to the program. */
static bool few_descriptors_left(int fd)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) &&
	       (rlim_t)fd >= limit.rlim_cur - limit.rlim_cur / 4;
}

/*
 * Left alone, the kernel gives every thread the PMU of one kind of core, even a
 * thread that is bound to another kind. This takes the PMU with the lowest type,
 * which is Intel's cpu_core, among those on whose CPUs the thread may run.
 */
static uint64_t choose_pmu(void)
{
	struct core_pmu pmus[CORE_PMUS_MAX];
	const struct core_pmu *chosen = NULL;
	cpu_set_t allowed, both;
	int count;

	/* Reading sysfs allocates, and the program's malloc() may have a scope. */
	if (choosing || load_relaxed(&cores) == CORES_ALIKE || perf_forbidden())
		return 0;
	choosing = true;
	count = core_pmus_find(pmus);
	choosing = false;
	store_relaxed(&cores, count ? CORES_HYBRID : CORES_ALIKE);
	if (!count || sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	for (const struct core_pmu *pmu = pmus; pmu < pmus + count; pmu++) {
		CPU_AND(&both, &allowed, &pmu->cpus);
		if (CPU_COUNT(&both) && (!chosen || pmu->type < chosen->type))
			chosen = pmu;
	}
	return chosen ? CORE_PMU_CONFIG(chosen) : 0;
}

static int open_hardware(struct counters *counters, enum cpt_counter which)
{
	struct hardware_counter *counter = &counters->hardware[which];
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.config = hardware_ids[which] | counters->pmu_config,
		.config1 = PMU_CONFIG1_READABLE,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
			       PERF_FORMAT_TOTAL_TIME_RUNNING,
	};
	int fd = open_event(&attr, counters->group_size ? counters->group_fd : -1);

	/* Before Linux 6.6, arm64 cannot be told which PMU to take. */
	if (fd == -ENOENT && counters->pmu_config && !counters->group_size) {
		attr.config = hardware_ids[which];
		fd = open_event(&attr, -1);
		if (fd >= 0)
			counters->pmu_config = 0;
	}
	if (fd < 0)
		return fd;
	if (few_descriptors_left(fd)) {
		close(fd);
		return -EMFILE;
	}
	*counter = (struct hardware_counter){ .fd = fd, .position = counters->group_size };
	map_hardware(counter);
	if (!counters->group_size) {
		counters->group_fd = fd;
	} else if (counter->page) {
		/* The program's descriptors are scarce, and the page holds the event. */
		counter->fd = -1;
		close(fd);
	}
	counters->group_size++;
	counters->working |= FLAG(which);
	if (counter->page)
		counters->mapped |= FLAG(which);
	if (attr.exclude_kernel)
		counters->user_only |= FLAG(which);
	return 0;
}

/* Opens the page that tells of context switches. With exclude_kernel its count stays at 0. */
static void open_switch_page(struct counters *counters)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
	};
	int fd = open_event(&attr, -1);

	if (fd < 0)
		return;
	counters->switch_page = map_page(fd);
	counters->switch_page_counts = !attr.exclude_kernel;
	close(fd);
	if (counters->switch_page)
		counters_refresh_switches(counters);
}

void counters_open(struct counters *counters, unsigned int flags)
{
	unsigned int wanted;

	if ((flags & ~counters->tried & HARDWARE_FLAGS) && !counters->group_size) {
		uint64_t pmu_config = choose_pmu();

		/* A scope in malloc() may have opened the group meanwhile. */
		if (!counters->group_size)
			counters->pmu_config = pmu_config;
	}
	wanted = flags & ~counters->tried;
	/* The switch page is opened only once: an open call must read both ends from one source. */
	if ((wanted & SWITCH_PAGE_FLAGS) && !(counters->tried & SWITCH_PAGE_FLAGS))
		open_switch_page(counters);
	for (int i = 0; i < CPT_NR_HARDWARE_COUNTERS; i++) {
		int error = wanted & FLAG(i) ? open_hardware(counters, i) : 0;

		if (error)
			store_relaxed(&failures[i], -error);
	}
	counters->working |= wanted & ALL_FLAGS & ~HARDWARE_FLAGS;
	counters->tried |= wanted;
}

void counters_forget_failures(struct counters *counters)
{
	counters->tried = counters->working;
}

void counters_close_inherited(struct counters *counters)
{
	for (int i = 0; i < CPT_NR_HARDWARE_COUNTERS; i++) {
		if ((counters->working & FLAG(i)) && counters->hardware[i].fd >= 0)
			close(counters->hardware[i].fd);
	}
	memset(counters, 0, sizeof(*counters));
}

void counters_close(struct counters *counters)
{
	for (int i = 0; i < CPT_NR_HARDWARE_COUNTERS; i++)
		unmap_page(counters->hardware[i].page);
	unmap_page(counters->switch_page);
	counters_close_inherited(counters);
}

unsigned int counters_read_group(struct counters *counters, struct reading *reading)
{
	struct {
		uint64_t size, enabled_ns, running_ns;
		uint64_t value[CPT_NR_HARDWARE_COUNTERS];
	} group = {};
	int saved_errno = errno;

	/* Not read(), which is a cancellation point. */
	if (syscall(SYS_read, counters->group_fd, &group, sizeof(group)) < 0 ||
	    group.size != counters->group_size) {
		errno = saved_errno;
		reading->off_ns = 0;
		return HARDWARE_FLAGS;
	}
	for (int i = 0; i < CPT_NR_HARDWARE_COUNTERS; i++)
		reading->value[i] = group.value[counters->hardware[i].position];
	reading->off_ns = group.enabled_ns - group.running_ns;
	return 0;
}

unsigned int counters_read_usage(struct reading *reading)
{
	int saved_errno = errno;
	struct rusage usage;

	if (getrusage(RUSAGE_THREAD, &usage)) {
		errno = saved_errno;
		return CPUTRACE_CONTEXT_SWITCHES | CPUTRACE_PAGE_FAULTS;
	}
	reading->value[CPT_CONTEXT_SWITCHES] = usage.ru_nvcsw + usage.ru_nivcsw;
	reading->value[CPT_PAGE_FAULTS] = usage.ru_minflt + usage.ru_majflt;
	return 0;
}

/* A switch after the lock word is read leaves it stale, which only causes another refresh. */
void counters_refresh_switches(struct counters *counters)
{
	struct reading reading;

	counters->switches_lock = counters->switch_page->lock;
	if (counters->switch_page_counts)
		counters->switches = counters->switch_page->offset;
	else if (!counters_read_usage(&reading))
		counters->switches = reading.value[CPT_CONTEXT_SWITCHES];
}

uint64_t counters_cpu_time(struct counters *counters, uint64_t now)
{
	const volatile struct perf_event_mmap_page *page = counters->switch_page;
	uint64_t age = now - counters->cpu_time_taken_ns;

	if (!page)
		return clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (page->lock == counters->cpu_time_lock && age < CPU_TIME_TRUSTED_NS)
		return counters->cpu_time_ns + age;
	counters->cpu_time_lock = page->lock;
	counters->cpu_time_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	/* Not @now: a switch since then would pass for time on the CPU. */
	counters->cpu_time_taken_ns = now_ns();
	return counters->cpu_time_ns;
}
