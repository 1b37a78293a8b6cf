// SPDX-License-Identifier: GPL-2.0
/*
 * Races every feature against every other. The kernel's own checkers are the
 * main judges; beside them, each snapshot's books must balance.
 */
#include <sys/wait.h>

#include "harness.h"
#include "torture.h"

#define ROUND_SECONDS	30
#define EXPEDITED	"/sys/kernel/rcu_expedited"
#define KMEMLEAK	"/sys/kernel/debug/kmemleak"

/* The run's length is the caller's choice, and so is its time limit. */
#define TORTURE_TEST(name)	TEST_F_TIMEOUT(module, name, 0)

typedef void worker_step(unsigned int *seed);

struct board *board;

static long long setting(const char *name, long long otherwise)
{
	const char *text = getenv(name);

	return text && *text ? atoll(text) : otherwise;
}

static pid_t start_worker(worker_step *step, unsigned int *seed)
{
	unsigned int own_seed = random_below(seed, 1 << 24);
	pid_t worker = fork_child();

	if (!worker)
		for (;;)
			step(&own_seed);
	return worker;
}

static void stack_keys(const char *source, const char *tap)
{
	/*
	 * With a stack for each lock taken, an emulated CPU may do nothing but
	 * timer ticks. So one CPU is spared, to give the commands.
	 */
	int session = session_with("stop\ncount %s by=stack rows=32 cpus=1 tap=%s", source, tap);
	long long since = now_ns(), hits = 0;

	while (!hits) {
		const json_t *snapshot;

		command(session, "start");
		sleep_ms(300);
		snapshot = finish(session);
		for (int i = length(snapshot, "events") - 1; i >= 0; i--)
			hits += number(snapshot, format("events/%d/count", i));
		keep_waiting(since, source);
	}
	note("%s on the %s tap: %lld stacks", source, tap, hits);
	close(session);
}

static void stir(unsigned int *seed)
{
	(void)seed;
	pin(1);
	run(LOAD_HIT, 2, .context = HAVE_NMI ? LOAD_NMI : LOAD_IRQ);
	fork_storm(1);
	sleep_ms(5);
}

TORTURE_TEST(stacks_from_the_kernels_delicate_places)
{
	static const char *const sources[] = { "sched:*", "lock:*", "kmem:*", "rcu:*", "nmi:*" };
	unsigned int seed = 0;
	pid_t stirrer;

	need_cpus(2);
	change_setting(EXPEDITED, 1);
	stirrer = start_worker(stir, &seed);
	pin(0);
	for (int i = 0; i < COUNT_OF(sources) - !HAVE_NMI; i++) {
		stack_keys(sources[i], "direct");
		stack_keys(sources[i], "perf");
	}
	kill_child(stirrer);
}

/* No worker ends by itself unless it has failed. */
static void watch_workers(long long seconds)
{
	long long end = now_ns() + seconds * SECOND;
	int status;

	while (now_ns() < end) {
		if (must(waitpid(-1, &status, WNOHANG), "waitpid"))
			fail("a worker ended with status %#x", status);
		sleep_ms(250);
	}
}

/* The module comes and goes in each round, while the loads run on. */
static void run_round(unsigned int *seed, long long seconds)
{
	static worker_step *const steps[] = {
		use_private_session, use_private_session, use_shared_session, kill_a_client, audit,
	};
	pid_t clients[COUNT_OF(steps)];

	/* Short grace periods get more done, and free memory sooner after its last use. */
	write_file(EXPEDITED, random_below(seed, 4) ? "1" : "0");
	reload(random_parameters(seed));
	for (int i = 0; i < COUNT_OF(steps); i++)
		clients[i] = start_worker(steps[i], seed);
	watch_workers(seconds);
	for (int i = 0; i < COUNT_OF(steps); i++)
		kill_child(clients[i]);
	if (has_splat(test_log()))
		fail("the kernel complained");
}

static void expect_deeds(struct __test_metadata *_metadata)
{
	static const char *const names[DEEDS] = {
		[ADDED] = "events added", [REFUSED] = "events refused",
		[STEERED] = "other commands", [DUMPED] = "dumps", [READ] = "files read",
		[AUDITED] = "audits", [KILLED] = "clients killed", [HITS] = "actions",
		[HOTPLUGS] = "CPUs replugged", [PLUGS] = "modules unloaded",
	};

	for (int deed = 0; deed < DEEDS; deed++) {
		note("%lld %s", board->deeds[deed], names[deed]);
		EXPECT_GT(board->deeds[deed], 0);
	}
}

TORTURE_TEST(everything_at_once)
{
	static worker_step *const steps[] = {
		flood, churn_tasks, flood, churn_cpus, churn_plug, read_files,
	};
	long long seconds = setting("TORTURE_SECONDS", 180);
	unsigned int seed = setting("TORTURE_SEED", 1);
	pid_t loads[COUNT_OF(steps)];

	need_cpus(2);
	note("TORTURE_SEED=%u TORTURE_SECONDS=%lld", seed, seconds);
	change_setting(EXPEDITED, 1);
	board = shared_memory(sizeof(*board));
	make_cgroup(CGROUP "/0");
	make_cgroup(CGROUP "/1");
	for (int i = 0; i < COUNT_OF(steps); i++)
		loads[i] = start_worker(steps[i], &seed);
	memcpy(board->targets, loads, sizeof(board->targets));

	for (; seconds > 0; seconds -= ROUND_SECONDS)
		run_round(&seed, seconds < ROUND_SECONDS ? seconds : ROUND_SECONDS);
	unload_module("cputrace");
	for (int i = 0; i < COUNT_OF(steps); i++)
		kill_child(loads[i]);
	expect_deeds(_metadata);
}

TORTURE_TEST(nothing_leaked)
{
	skip_unless(exists(KMEMLEAK), "needs kmemleak");
	reload("");
	unload_module("cputrace");
	/* An object is reported when it is five seconds old and two scans have missed it. */
	write_file(KMEMLEAK, "scan");
	sleep_ms(5500);
	write_file(KMEMLEAK, "scan");
	EXPECT_STREQ("", read_file(KMEMLEAK));
}

TEST_HARNESS_MAIN
