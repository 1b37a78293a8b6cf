// SPDX-License-Identifier: GPL-2.0
/*
 * For a machine with four CPUs that was booted with maxcpus=1. A CPU comes up
 * for the first time only once, so the order of the tests matters.
 */
#include "harness.h"

static void need_offline(int cpu)
{
	if (cpus_present() < 4 || cpu_is_online(cpu))
		fail("boot four CPUs with maxcpus=1");
}

MODULE_TEST(a_late_cpu_joins_every_event_across_a_hole)
{
	const json_t *snapshot;
	long long one_cpu, since;
	const char *text;
	int session;

	need_offline(3);
	session = session_with("count sched:*\ncount sched:sched_switch name=switches by=comm\n"
			       "count " HIT " name=plain\ncount " HIT " name=keyed by=stack\n"
			       "count " HIT " name=aimed cpus=3\n"
			       "count " OTHER " name=perf by=key\n"
			       "count cpu-clock name=cpu by=func cpus=3\nscope ctload_call");
	one_cpu = used_bytes();
	hit(1);
	set_cpu(3, true);
	hit_on(3, 30);
	run(LOAD_CALL, 3);
	for (since = now_ns(); !count_now(session, "perf") || !count_now(session, "cpu");) {
		run(LOAD_OTHER, 1);
		run(LOAD_BURN, 1, .loops = 500000);
		keep_waiting(since, "perf events on the new CPU");
	}
	snapshot = finish(session);
	EXPECT_EQ(30, on_cpu(event(snapshot, "plain"), 3));
	EXPECT_EQ(30, on_cpu(event(snapshot, "keyed"), 3));
	EXPECT_EQ(30, count(event(snapshot, "aimed")));
	EXPECT_EQ(3, on_cpu(event(snapshot, "ctload_call"), 3));
	EXPECT_GT(on_cpu(event(snapshot, "sched:sched_switch"), 3), 0);
	EXPECT_GT(on_cpu(event(snapshot, "switches"), 3), 0);
	EXPECT_EQ(0, lost(event(snapshot, "switches"), "memory"));

	/* CPUs that were never online cost no buffer, and have no column. */
	EXPECT_GT(used_bytes(), one_cpu);
	text = ask(session, "dump plain");
	EXPECT_TRUE(has_line(text, "^EVENT +COUNT +CPU0 +CPU3$"));
	EXPECT_TRUE(has_line(text, "^plain +31 +1 +30$"));
}

MODULE_TEST(cpus_come_up_with_max_mb_used_up)
{
	const json_t *snapshot, *keyed;
	int session;

	need_offline(1);
	need_offline(2);
	session = session_with("count sched:*\ncount sched:sched_switch name=switches by=comm\n"
			       "count " HIT " name=plain\ncount " HIT " name=keyed by=stack");
	use_up_memory();
	set_cpu(1, true);
	set_cpu(2, true);
	hit_on(1, 10);
	hit_on(2, 20);
	EXPECT_LE(used_bytes(), read_number(PARAMETERS "max_mb") << 20);

	snapshot = dump(session, "reset");
	keyed = event(snapshot, "keyed");
	EXPECT_EQ(10, on_cpu(event(snapshot, "plain"), 1));
	EXPECT_EQ(20, on_cpu(event(snapshot, "plain"), 2));
	EXPECT_GT(on_cpu(event(snapshot, "sched:sched_switch"), 2), 0);
	EXPECT_EQ(30, number(keyed, "hits"));
	EXPECT_EQ(30, lost(keyed, "memory"));
	EXPECT_TRUE(has(ask(session, "dump"), "CPU2"));

	command(session, "reset");
	hit_on(0, 4);
	snapshot = finish(session);
	EXPECT_EQ(4, count(event(snapshot, "keyed")));
	EXPECT_EQ(0, lost_in_all(event(snapshot, "keyed")));
}

static void expect_times_within(struct __test_metadata *_metadata, const json_t *scope,
				long long run_ns)
{
	const json_t *each;

	EXPECT_GT(count(scope), 0)
		TH_LOG("%s", string(scope, "name"));
	for (int i = 0; (each = nth_row(scope, i)); i++)
		EXPECT_LE(number(each, "values/time_ns/max"), run_ns);
}

MODULE_TEST(no_scope_pairs_across_idle_tasks)
{
	static const char *const names[] = { "idle", "away", "timer", "oncpu" };
	const json_t *snapshot;
	long long start;
	int session;

	need_offline(1);
	for (int cpu = 1; cpu < 4; cpu++)
		set_cpu(cpu, true);
	/* An idle task never changes CPU, so a scope of one that does has paired wrongly. */
	session = session_with("stop\n"
			       "scope sched:sched_switch..sched:sched_switch name=idle "
			       "match=next_pid..prev_pid by=next_comm,end.prev_comm if next_pid == 0\n"
			       "scope sched:sched_switch..sched:sched_switch name=away "
			       "match=prev_pid..next_pid by=prev_comm,end.next_comm if prev_pid == 0\n"
			       "scope timer:hrtimer_expire_entry..timer:hrtimer_expire_exit "
			       "name=timer by=cpu,end.cpu\n"
			       "scope task:oncpu name=oncpu by=comm");
	start = now_ns();
	command(session, "start");
	for (int turn = 0; turn < 40; turn++) {
		pin(turn % 4);
		sleep_ms(10);
	}
	snapshot = finish(session);
	for (int i = 0; i < COUNT_OF(names); i++)
		expect_times_within(_metadata, event(snapshot, names[i]), now_ns() - start);
	for (int i = 0; i < 3; i++) {
		const json_t *scope = event(snapshot, names[i]);

		EXPECT_EQ(4, length(scope, "rows"));
		EXPECT_EQ(0, lost(scope, "replaced"));
		for (int cpu = 0; cpu < 4; cpu++)
			row(scope, format(i < 2 ? "swapper/%d,swapper/%d" : "%d,%d", cpu, cpu));
	}
}

TEST_HARNESS_MAIN
