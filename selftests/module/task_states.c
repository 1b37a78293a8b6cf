// SPDX-License-Identifier: GPL-2.0
/* task:runq, task:offcpu and task:oncpu. */
#include "harness.h"

static long long percent_of_run(const json_t *scope, const char *key)
{
	return 100 * number(row(scope, key), "values/time_ns/sum") / number(scope, "elapsed_ns");
}

MODULE_TEST(two_hogs_each_wait_half_the_time)
{
	static const char *const states[] = { "task:runq", "task:offcpu", "task:oncpu" };
	long long since = now_ns();
	const json_t *snapshot;
	int session;

	need_cpus(2);
	pin(0);
	start_hog(1, "hog-a");
	start_hog(1, "hog-b");
	session = session_with("stop\nscope task:runq by=comm\nscope task:offcpu by=comm\n"
			       "scope task:oncpu by=comm\nstart");
	do {
		sleep_ms(500);
		keep_waiting(since, "the hogs to take turns");
	} while (count_with(peek(session, "task:runq"), "hog-") < 300);
	snapshot = finish(session);
	for (int i = 0; i < COUNT_OF(states); i++) {
		for (char hog = 'a'; hog <= 'b'; hog++) {
			long long percent = percent_of_run(event(snapshot, states[i]),
							   format("hog-%c", hog));

			EXPECT_TRUE(percent >= 30 && percent <= 70)
				TH_LOG("hog-%c was in %s for %lld%%", hog, states[i], percent);
		}
	}
}

MODULE_TEST(targets_and_values_mean_the_waiting_task)
{
	long long cgroup = make_cgroup(CGROUP "/a");
	const json_t *snapshot;
	const char *key;
	pid_t waiter;
	int session;

	set_comm("waker");
	waiter = fork_child();
	if (!waiter) {
		set_comm("waiter");
		join_cgroup(CGROUP "/a");
		must(setresuid(4321, 0, 0), "setresuid");
		for (;;)
			hold();
	}
	await_hold(waiter);
	session = session_with("scope task:runq name=pid pid=%d by=comm,pid,ppid,uid,cgroup\n"
			       "scope task:runq name=group cgroup=" CGROUP "/a by=task.comm\n"
			       "scope task:runq name=filter by=tid if comm == waiter\n"
			       "scope task:offcpu name=off tid=%d by=comm\n"
			       "scope task:oncpu name=on tid=%d by=comm\n"
			       "scope task:runq name=waker tid=%d by=comm",
			       waiter, waiter, waiter, gettid());
	for (int i = 0; i < 20; i++) {
		sleep_ms(5);
		resume(waiter);
		await_hold(waiter);
	}
	snapshot = finish(session);
	key = format("waiter,%d,%d,4321,%lld", waiter, getpid(), cgroup);
	EXPECT_GE(count(row(event(snapshot, "pid"), key)), 15);
	EXPECT_GE(count(row(event(snapshot, "group"), "waiter")), 15);
	EXPECT_GE(count(row(event(snapshot, "filter"), format("%d", waiter))), 15);
	EXPECT_GE(count(row(event(snapshot, "off"), "waiter")), 15);
	EXPECT_GE(count(row(event(snapshot, "on"), "waiter")), 15);
	EXPECT_GE(count(row(event(snapshot, "waker"), "waker")), 1);
	for (int i = 0; i < length(snapshot, "events"); i++)
		EXPECT_EQ(1, length(snapshot, format("events/%d/rows", i)));
}

MODULE_TEST(a_new_task_waits_too)
{
	int session = session_with("scope task:runq pid=%d by=tid if tid != %d", getpid(),
				   gettid());

	fork_storm(10);
	EXPECT_EQ(10, length(finish_one(session), "rows"));
}

MODULE_TEST(a_sleep_is_off_the_cpu_but_not_in_the_queue)
{
	int session = session_with("scope task:offcpu tid=%d by=stack\nscope task:runq tid=%d\n"
				   "scope task:oncpu tid=%d", gettid(), gettid(), gettid());
	const json_t *snapshot, *longest;

	run(LOAD_CALL, 10, .sleep_us = 50000);
	snapshot = finish(session);
	longest = nth_row(event(snapshot, "task:offcpu"), 0);
	EXPECT_TRUE(has(key_text(longest), "ctload_call [ctload]"));
	EXPECT_GE(count(longest), 9);
	EXPECT_GE(number(longest, "values/time_ns/sum"), 350 * MS);
	EXPECT_GE(count(event(snapshot, "task:runq")), 9);
	EXPECT_LT(number(event(snapshot, "task:runq"), "rows/0/values/time_ns/p50"), 25 * MS);
	EXPECT_LT(number(event(snapshot, "task:oncpu"), "rows/0/values/time_ns/p50"), 25 * MS);
}

TEST_HARNESS_MAIN
