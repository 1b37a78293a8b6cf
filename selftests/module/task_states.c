// SPDX-License-Identifier: GPL-2.0
/* task:runq, task:offcpu and task:oncpu. */
#include <sched.h>
#include <time.h>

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

/* Nothing but the kernel's reserve for ordinary tasks, once a second, takes the CPU from it. */
static void make_real_time(pid_t task)
{
	must(sched_setscheduler(task, SCHED_FIFO, &(struct sched_param){ 99 }), "SCHED_FIFO");
}

static long long cpu_time_of(pid_t process)
{
	struct timespec time;
	clockid_t clock;

	if (clock_getcpuclockid(process, &clock))
		fail("clock_getcpuclockid");
	must(clock_gettime(clock, &time), "clock_gettime");
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* Gives the CPU time that the kernel has charged to @hog meanwhile. */
static long long let_it_run(pid_t hog)
{
	long long since = now_ns(), before = cpu_time_of(hog), used;

	while ((used = cpu_time_of(hog) - before) < 100 * MS)
		keep_waiting(since, "the hog to run");
	return used;
}

static void expect_time(struct __test_metadata *_metadata, const json_t *scope, long long used)
{
	long long time = number(row(scope, "hog"), "values/time_ns/sum");

	EXPECT_GE(time, used * 9 / 10);
	EXPECT_LE(time, 2 * number(scope, "elapsed_ns"));
}

MODULE_TEST(a_task_that_never_leaves_its_cpu_has_a_row)
{
	const json_t *snapshot;
	long long used;
	int session;
	pid_t hog;

	need_cpus(2);
	pin(0);
	hog = start_hog(1, "hog");
	let_it_run(hog);
	session = session_with("stop\nscope task:oncpu name=all by=comm\n"
			       "scope task:oncpu name=its pid=%d by=comm counters=cpu-time\n"
			       "scope task:oncpu name=where pid=%d by=end.stack,end.ustack\n"
			       "scope task:oncpu name=mine tid=%d by=comm\n"
			       "scope task:oncpu name=here cpus=0 by=comm", hog, hog, gettid());
	make_real_time(hog);
	command(session, "start");
	used = let_it_run(hog);
	expect_time(_metadata, peek(session, "all"), used);
	used += let_it_run(hog);
	expect_time(_metadata, event(dump(session, "reset"), "its"), used);
	used = let_it_run(hog);
	snapshot = finish(session);
	kill_child(hog);
	expect_time(_metadata, event(snapshot, "all"), used);
	expect_time(_metadata, event(snapshot, "its"), used);
	EXPECT_EQ(0, number(event(snapshot, "all"), "open"));
	EXPECT_GE(count(event(snapshot, "where")), 1);
	EXPECT_EQ(0, count_with(event(snapshot, "mine"), "hog"));
	EXPECT_EQ(0, count_with(event(snapshot, "here"), "hog"));
}

MODULE_TEST(a_program_is_on_the_cpu_under_its_own_name_from_its_exec)
{
	pid_t child = fork_held();
	int session;

	if (!child) {
		set_comm("before");
		sleep_ms(1);
		execlp("true", "true", NULL);
		_exit(1);
	}
	session = session_with("scope task:oncpu pid=%d by=comm,end.func", child);
	resume(child);
	reap(child);
	/* A stretch that ends outside the scheduler, and so at the exec. */
	EXPECT_TRUE(has_line(rows(finish_one(session)), "(before|true),[a-z_]*exec[a-z_.0-9]*=1"));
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
