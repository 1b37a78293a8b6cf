// SPDX-License-Identifier: GPL-2.0
/* CPUs that go and come back. Those that were never online are in late_cpus.c. */
#include "harness.h"

#define EVENTS	"count " HIT " name=direct\ncount " HIT " name=keyed by=comm hist=$arg2:s64\n" \
		"count " HIT " name=perf by=key\n"

static const char *const names[] = { "direct", "keyed", "perf" };

/* A worker remakes the perf tap, and what comes before that is "missed". */
static long long hit_until_perf_hears(int session, int cpu)
{
	long long before = count_now(session, "perf"), since = now_ns(), made = 0;

	for (;;) {
		hit_on(cpu, 1);
		made++;
		if (count_now(session, "perf") > before)
			return made;
		keep_waiting(since, "the perf tap");
	}
}

static void expect_on_cpu_1(struct __test_metadata *_metadata, int session, long long made)
{
	for (int i = 0; i < COUNT_OF(names); i++) {
		const json_t *counted = peek(session, names[i]);

		EXPECT_EQ(made, on_cpu(counted, 1) + number(counted, "missed"))
			TH_LOG("%s", names[i]);
	}
}

MODULE_TEST(a_cpu_keeps_its_numbers_and_counts_again)
{
	long long made = 100;
	int session;

	need_cpus(2);
	session = session_with(EVENTS);
	hit_on(1, made);
	for (int round = 0; round < 2; round++) {
		pin(0);
		set_cpu(1, false);
		expect_on_cpu_1(_metadata, session, made);
		EXPECT_TRUE(has(ask(session, "dump"), "CPU1"));
		set_cpu(1, true);
		made += hit_until_perf_hears(session, 1) + 10;
		hit(10);
		expect_on_cpu_1(_metadata, session, made);
	}
	EXPECT_GE(count_now(session, "perf"), 122);
}

MODULE_TEST(commands_reach_a_cpu_that_is_offline)
{
	int old, young, stopped;
	long long made;

	need_cpus(2);
	old = session_with(EVENTS);
	stopped = session_with(EVENTS);
	hit_on(1, 100);
	pin(0);
	set_cpu(1, false);
	command(old, "reset");
	command(stopped, "stop");
	young = session_with(EVENTS "count " HIT " name=aimed cpus=1");
	expect_on_cpu_1(_metadata, old, 0);
	set_cpu(1, true);
	made = hit_until_perf_hears(young, 1);
	expect_on_cpu_1(_metadata, old, made);
	expect_on_cpu_1(_metadata, young, made);
	expect_on_cpu_1(_metadata, stopped, 100);
	EXPECT_EQ(made, count_now(young, "aimed"));
}

MODULE_TEST(sampling_resumes)
{
	long long before, since;
	int session;

	need_cpus(2);
	session = session_with("count cpu-clock name=cpu hz=999 by=func cpus=1");
	set_cpu(1, false);
	before = count_now(session, "cpu");
	sleep_ms(20);
	EXPECT_EQ(before, count_now(session, "cpu"));
	set_cpu(1, true);
	start_hog(1, "hog");
	for (since = now_ns(); count_now(session, "cpu") < before + 20;)
		keep_waiting(since, "samples");
}

MODULE_TEST(sampled_software_events_resume)
{
	long page = sysconf(_SC_PAGESIZE);
	long long since;
	int session;

	need_cpus(2);
	session = session_with("count page-faults name=faults period=1 cpus=1 mode=kernel tid=%d",
			       gettid());
	pin(0);
	set_cpu(1, false);
	set_cpu(1, true);
	pin(1);
	for (since = now_ns(); !count_now(session, "faults");) {
		run(LOAD_CALL, 1, .memory = (unsigned long)shared_memory(page), .pages = 1);
		keep_waiting(since, "samples");
	}
}

MODULE_TEST(a_scope_outlives_the_cpu_that_it_began_on)
{
	const json_t *calls;
	pid_t sleeper;
	int session;

	need_cpus(2);
	session = session_with("scope ctload_call counters=context-switches,cpu-time");
	sleeper = fork_child();
	if (!sleeper) {
		pin(1);
		run(LOAD_CALL, 1, .gate = true);
		_exit(0);
	}
	await_gate(1);
	set_cpu(1, false);
	release_gate();
	reap(sleeper);
	calls = row(finish_one(session), "");
	EXPECT_EQ(1, count(calls));
	EXPECT_GE(number(calls, "values/context_switches/sum"), 1);
}

MODULE_TEST(suspend)
{
	long long made = 100;
	int session;

	need_cpus(2);
	skip_unless(machine_is_throwaway(), "would suspend this machine");
	skip_unless(exists("/sys/power/mem_sleep") &&
		    has(read_file("/sys/power/mem_sleep"), "deep"), "cannot suspend to RAM");
	session = session_with(EVENTS "count sched:* by=comm rows=16\n"
			       "count cpu-clock by=func\nscope task:runq");
	hit_on(1, made);
	unpin();
	change_setting("/sys/module/suspend/parameters/pm_test_delay", 0);
	write_afterwards("/sys/power/pm_test", "none");
	write_file("/sys/power/pm_test", "processors");
	write_file("/sys/power/mem_sleep", "deep");
	write_file("/sys/power/state", "mem");
	EXPECT_TRUE(has(test_log(), "CPU1 is up"));

	made += hit_until_perf_hears(session, 1);
	expect_on_cpu_1(_metadata, session, made);
	finish(session);
}

TEST_HARNESS_MAIN
