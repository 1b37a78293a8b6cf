// SPDX-License-Identifier: GPL-2.0
/*
 * A scope on each kernel function that ftrace does not list, in batches and under load.
 * The kernel's own tracers refuse those, so nobody else has tried them. And a set of all
 * the functions that it does list.
 *
 * SWEEP_FROM and SWEEP_TO bound the names, and SWEEP_BATCH sets a batch's size, to
 * find the one that does harm.
 */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "harness.h"

struct names {
	char **items;
	int count;
};

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Tens of thousands that are refused by the look of their names, and the guest's own repair. */
static bool is_left_out(const char *line)
{
	return has(line, "__pfx_") || has(line, "__SCT__") || has(line, ".cold") ||
	       has(line, "[cputrace]") || has(line, "[retranslate]");
}

/* Takes the name that @scan finds in each line of the file. */
static struct names read_names(const char *path, const char *scan)
{
	FILE *file = fopen(path, "r");
	struct names names = { calloc(1 << 20, sizeof(char *)), 0 };
	char line[1024], name[1024];
	bool past_code = false;

	if (!file)
		fail("cannot read %s", path);
	while (fgets(line, sizeof(line), file)) {
		/* Between the kernel's code and the modules lie data, and code that is freed. */
		past_code |= has(line, " _etext\n");
		if ((!past_code || has(line, "[")) && sscanf(line, scan, name) == 1 &&
		    !is_left_out(line))
			names.items[names.count++] = strdup(name);
	}
	fclose(file);
	qsort(names.items, names.count, sizeof(*names.items), compare);
	return names;
}

static void ignore_signal(int number)
{
}

static void use_the_network(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	int server = must(socket(AF_INET, SOCK_STREAM, 0), "socket");
	int client = must(socket(AF_INET, SOCK_STREAM, 0), "socket"), peer;
	socklen_t size = sizeof(address);
	char text[] = "text";

	must(bind(server, (void *)&address, size) ?: listen(server, 1) ?:
	     getsockname(server, (void *)&address, &size) ?:
	     connect(client, (void *)&address, size), "connect");
	peer = must(accept(server, NULL, NULL), "accept");
	must(write(client, text, sizeof(text)), "write");
	must(read(peer, text, sizeof(text)), "read");
	close(peer);
	close(client);
	close(server);
}

/* Switches, interrupts of each kind, faults, signals, processes, modules and CPUs. */
static void load_the_kernel(void)
{
	char *memory = mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memset(memory, 1, 1 << 20);
	fork_storm(5);
	munmap(memory, 1 << 20);
	if (write(1, memory, 0) || read(must(open("/dev/zero", O_RDONLY), "open"), memory, 8) != -1)
		fail("a bad address was taken");
	signal(SIGUSR1, ignore_signal);
	raise(SIGUSR1);
	run_program((const char *[]){ "cat", "/proc/self/stat", "/proc/self/stack", NULL });
	use_the_network();
	run(LOAD_CALL, 3, .sleep_us = 1000, .hop = true, .interrupt = LOAD_IRQ);
	run(LOAD_HIT, 3, .context = LOAD_SOFTIRQ);
	if (HAVE_NMI)
		run(LOAD_HIT, 3, .context = LOAD_NMI);
	load_module("ctplug", "");
	unload_module("ctplug");
	set_cpu(1, false);
	set_cpu(1, true);
}

/* Gives the number of the functions that were accepted, and adds up their calls. */
static int try_batch(char *const *names, int count, long long *calls)
{
	int session = session_with("stop\ncount cpu-clock hz=20 name=samples by=stack");
	int accepted = 0;
	json_t *snapshot;

	note("%s to %s", names[0], names[count - 1]);
	for (int i = 0; i < count; i++) {
		int err = try_command(session,
				      format("scope kprobe:%s rows=1 max_open=64", names[i]));

		if (err == ENOMEM || err == EBUSY)
			fail("%s", reply(session));
		accepted += !err;
	}
	command(session, "start");
	if (accepted)
		load_the_kernel();
	snapshot = finish(session);
	for (int i = 1; i <= accepted; i++)
		*calls += number(snapshot, format("events/%d/count", i));
	json_decref(snapshot);
	command(session, "remove *");
	close(session);
	return accepted;
}

TEST_F_TIMEOUT(module, return_probes_on_all_that_ftrace_leaves_out, 7000)
{
	struct names all = read_names("/proc/kallsyms", "%*s %*[tTwW] %s");
	struct names traced = read_names(TRACEFS "available_filter_functions", "%s");
	const char *from = getenv("SWEEP_FROM") ?: "", *to = getenv("SWEEP_TO") ?: "~";
	int size = atoi(getenv("SWEEP_BATCH") ?: "250"), count = 0, accepted = 0;
	long long calls = 0;

	need_cpus(2);
	for (int i = 0; i < all.count; i++) {
		char *name = all.items[i];

		if (strcmp(name, from) >= 0 && strcmp(name, to) <= 0 &&
		    (!count || strcmp(name, all.items[count - 1])) &&
		    !bsearch(&name, traced.items, traced.count, sizeof(name), compare))
			all.items[count++] = name;
	}
	/* Each probe that goes waits for a grace period. */
	change_setting("/sys/kernel/rcu_expedited", 1);
	set_max_mb(1024);
	for (int first = 0; first < count; first += size)
		accepted += try_batch(all.items + first, MIN(size, count - first), &calls);
	note("%d of %d names were accepted, and %lld calls returned", accepted, count, calls);
	EXPECT_GT(accepted, count / 4);
	EXPECT_GT(calls, 0);
}

/* The snapshots' invariants are the check that every event's hits add up. */
static void try_set(const char *line, const char *getppid_event)
{
	int session = session_with("stop\n%s", line);
	long long since = now_ns(), calls = 0, missed = 0;
	const json_t *each;
	json_t *snapshot;
	size_t i;

	command(session, "start");
	load_the_kernel();
	call_getppid(7);
	snapshot = finish(session);
	json_array_foreach(lookup(snapshot, "events"), i, each) {
		calls += count(each);
		missed += number(each, "missed");
		if (getppid_event && has(string(each, "name"), getppid_event)) {
			if (count(each) != 7)
				fail("%s has %lld calls", string(each, "name"), count(each));
			getppid_event = NULL;
		}
	}
	if (getppid_event)
		fail("'%s' has no event for getppid()", line);
	command(session, "remove *");
	note("%s: %zu functions, %lld calls, %lld missed, %lld s", line, i, calls, missed,
	     (now_ns() - since) / SECOND);
	json_decref(snapshot);
	close(session);
}

TEST_F_TIMEOUT(module, entries_of_the_whole_kernel, 3000)
{
	need_cpus(2);
	try_set("count kprobe:*", "_sys_getppid");
}

TEST_F_TIMEOUT(module, scopes_on_the_whole_kernel, 3000)
{
	need_cpus(2);
	skip_unless(ON_X86 && has(read_file("/proc/kallsyms"), " register_fprobe_ips\n"),
		    "needs fprobes");
	try_set("scope *", "_sys_getppid");
}

TEST_HARNESS_MAIN
