// SPDX-License-Identifier: GPL-2.0
/*
 * Races every feature against every other. The kernel's own checkers are the
 * main judges; beside them, each snapshot's hits must add up.
 *
 * The test itself is only the watchdog. Its one worker, the conductor, starts
 * the loads, and then for each round loads the module and starts its clients.
 */
#include <sys/wait.h>

#include "harness.h"
#include "leaks.h"
#include "torture.h"

#define ROUND_SECONDS		30
#define REPORT_SECONDS		60
/* How long a run may go on for the sake of features that it has not reached yet. */
#define OVERTIME_SECONDS	600
#define EXPEDITED		"/sys/kernel/rcu_expedited"
#define JIT_ENABLE		"/proc/sys/net/core/bpf_jit_enable"
#define HUNG_TASK_SECONDS	"/proc/sys/kernel/hung_task_timeout_secs"

/* The run's length is the caller's choice, and so is its time limit. */
#define TORTURE_TEST(name)	TEST_F_TIMEOUT(module, name, 0)

struct board *board;

static long long start_ns;

static long long setting(const char *name, long long otherwise)
{
	const char *text = getenv(name);

	return text && *text ? atoll(text) : otherwise;
}

static long long seconds_so_far(void)
{
	return (now_ns() - start_ns) / SECOND;
}

static void start_workers(const struct job *jobs, int nr_jobs, unsigned int *seed)
{
	for (int i = 0; i < nr_jobs; i++)
		start_worker(&jobs[i], seed);
}

/* Only the watchdog limits this wait, and the next. */
static void unload(void)
{
	int err;

	progress("unloading cputrace");
	while ((err = try_unload_module("cputrace")) == EWOULDBLOCK)
		sleep_ms(20);
	if (err)
		fail("unloading cputrace: %s", strerror(err));
}

static void await_all_memory(void)
{
	int control = open_shared();
	long long used;

	progress("waiting for used_bytes to return to 0");
	/* A killed client's last command may still add to the shared session. */
	do {
		command(control, "remove *");
		used = used_bytes();
		sleep_ms(used ? 200 : 0);
	} while (used);
	close(control);
	record(EMPTIED, 1);
}

static void load(const char *parameters)
{
	progress(format("loading cputrace %s", parameters));
	load_module("cputrace", parameters);
	record(RELOADS, 1);
}

static void run_clients(unsigned int *seed)
{
	static const struct job clients[] = {
		JOB(use_private_session), JOB(use_private_session), JOB(use_private_session),
		JOB(use_shared_session), JOB(kill_a_client), JOB(change_the_cap), JOB(audit),
	};
	long long end;

	/* Short grace periods get more done, and free memory sooner after its last use. */
	write_file(EXPEDITED, one_in(seed, 4) ? "0" : "1");
	write_file(JIT_ENABLE, one_in(seed, 4) ? "0" : "1");
	load(random_parameters(seed));
	start_workers(clients, COUNT_OF(clients), seed);
	for (end = seconds_so_far() + ROUND_SECONDS; seconds_so_far() < end; sleep_ms(500)) {
		progress("running the clients");
		replace_failed_workers(seed);
	}
	progress("killing the clients");
	stop_workers(clients, COUNT_OF(clients));
	/* Otherwise the module goes with its events still running. */
	if (!times_done(EMPTIED) || !one_in(seed, 3))
		await_all_memory();
	unload();
}

static void run_sweep(enum deed kind, unsigned int *seed)
{
	static const struct job auditor = JOB(audit);
	pid_t sweeper;
	int status;

	board->sweeping = true;
	write_file(EXPEDITED, "1");
	load("");
	start_worker(&auditor, seed);
	sweeper = fork_tied();
	if (!sweeper) {
		sweep(kind, seed);
		_exit(0);
	}
	must(waitpid(sweeper, &status, 0), "waitpid");
	if (status)
		count_failure("a sweep failed");
	stop_workers(&auditor, 1);
	if (one_in(seed, 2))
		await_all_memory();
	unload();
	board->sweeping = false;
}

static void conduct(unsigned int *seed)
{
	static const struct job loads[] = {
		JOB(flood), JOB(flood), JOB(churn_tasks), JOB(churn_cpus), JOB(churn_plug),
		JOB(churn_dynamic_events), JOB(read_files),
	};
	long long seconds = setting("TORTURE_SECONDS", 180), swept = 0;
	int sweeps = 0;

	start_workers(loads, COUNT_OF(loads), seed);
	while (seconds_so_far() < seconds + (used_everything() ? 0 : OVERTIME_SECONDS)) {
		long long since;

		run_clients(seed);
		/* Sweeps get a third of the time, once each tap has had one. */
		since = seconds_so_far();
		if (sweeps < 3 || (since < seconds && 3 * swept < since))
			run_sweep(DIRECT_SWEEPS + sweeps++ % 3, seed);
		swept += seconds_so_far() - since;
	}
	stop_workers(loads, COUNT_OF(loads));
	_exit(0);
}

static long long available_mb(void)
{
	int fd = must(open("/proc/meminfo", O_RDONLY), "/proc/meminfo");
	const char *line = strstr(read_all(fd), "MemAvailable:");

	close(fd);
	return line ? atoll(strchr(line, ':') + 1) >> 10 : 0;
}

static void report(long long slowest)
{
	note("%lld s: %lld commands, %lld snapshots, %lld loads, %lld hotplugs, %lld kills, "
	     "%d failures; slowest step %lld s, %lld MiB free; now %s",
	     seconds_so_far(), times_done(COMMANDS) + times_done(REFUSALS), times_done(SNAPSHOTS),
	     times_done(RELOADS), times_done(HOTPLUGS), times_done(KILLS), failures(),
	     slowest, available_mb(), first_workers_step());
}

/* Returns what went wrong, or NULL. */
static const char *watch(pid_t conductor)
{
	long long next_report = REPORT_SECONDS, slowest = 0;
	int status;

	while (!must(waitpid(conductor, &status, WNOHANG), "waitpid")) {
		const char *log = test_log();

		if (has(log, "leaking uprobe"))
			count_failure("the kernel has leaked a uprobe");
		else if (has_splat(log))
			return "the kernel complained";
		if (worker_has_stalled())
			return "a worker has stalled";
		if (longest_step() > slowest)
			slowest = longest_step();
		if (seconds_so_far() >= next_report) {
			report(slowest);
			next_report = seconds_so_far() + REPORT_SECONDS;
			slowest = 0;
		}
		sleep_ms(1000);
	}
	report(slowest);
	if (status || failures())
		return "there were failures: see FAILURE above";
	return used_everything() ? NULL : "the run left something out: see NEVER above";
}

static void prepare_machine(void)
{
	change_setting(EXPEDITED, 1);
	change_setting(JIT_ENABLE, 1);
	/* Emulation can take minutes to detach every tracepoint, and rmmod waits for that. */
	if (exists(HUNG_TASK_SECONDS))
		change_setting(HUNG_TASK_SECONDS, 600);
	make_cgroup(CGROUP "/0");
	make_cgroup(CGROUP "/1");
	add_dynamic_event("kprobe_events", DYNAMIC "/kernel",
			  "ctload_inspect last=$arg6:s32 name=+8(+16($arg1)):string");
	add_dynamic_event("uprobe_events", DYNAMIC "/user", user_place(user_function));
	write_afterwards(TRACEFS "kprobe_events", "-:" DYNAMIC "/fleeting\n");
	/* After reload(), the testbed expects to find the module in any state. */
	reload("");
	unload_module("cputrace");
}

TORTURE_TEST(everything_at_once)
{
	static const struct job conductor = JOB(conduct);
	const unsigned int first_seed = setting("TORTURE_SEED", 1);
	unsigned int seed = first_seed;
	const char *fault;

	need_cpus(2);
	note("TORTURE_SEED=%u", first_seed);
	prepare_machine();
	board = shared_memory(sizeof(*board));
	open_progress();
	open_pool();
	start_ns = now_ns();
	fault = watch(start_worker(&conductor, &seed));
	print_progress();
	if (fault) {
		print_workers();
		fail("%s, after %lld s with TORTURE_SEED=%u", fault, seconds_so_far(), first_seed);
	}
}

TORTURE_TEST(nothing_leaked)
{
	expect_no_leaks();
}

TEST_HARNESS_MAIN
