// SPDX-License-Identifier: GPL-2.0
/* Scopes that are still running, that never end, or that a command falls into. */
#include <sched.h>
#include <linux/membarrier.h>
#include <sys/syscall.h>

#include "harness.h"

static void await_none_open(int session, const char *name)
{
	long long since = now_ns();

	/* A parent may learn of a task's death before the task's last switch. */
	while (number(peek(session, name), "open"))
		keep_waiting(since, "dead tasks' scopes to go");
}

MODULE_TEST(open_scopes_show_with_their_age_and_a_dump_leaves_them)
{
	int session = session_with("scope " PAIR " name=pair match=key by=value sum=key");
	long long start = now_ns();
	const json_t *scope, *old;

	run(LOAD_BEGIN, 2, .key = 10, .keys = 2, .value = 1);
	sleep_ms(30);
	run(LOAD_BEGIN, 1, .key = 20, .value = 2);
	run(LOAD_PAIR, 1, .key = 30, .value = 3);
	for (int round = 0; round < 2; round++) {
		scope = peek(session, "pair");
		EXPECT_EQ(3, number(scope, "open"));
		EXPECT_GE(number(scope, "oldest_open_ns"), 30 * MS);
		EXPECT_LE(number(scope, "oldest_open_ns"), now_ns() - start);

		scope = event(dump(session, "open"), "pair");
		EXPECT_STREQ("1=2 2=1", rows(scope));
		old = row(scope, "1");
		EXPECT_EQ(21, number(old, "values/key/sum"));
		EXPECT_GE(number(old, "values/time_ns/min"), 30 * MS);
		EXPECT_LE(number(old, "values/time_ns/max"), now_ns() - start);
	}
	EXPECT_TRUE(has(ask(session, "dump open pair"), "# pair"));
	run(LOAD_END, 2, .key = 10, .keys = 2);
	scope = finish_one(session);
	EXPECT_STREQ("1=2 3=1", rows(scope));
	EXPECT_GE(number(row(scope, "1"), "values/time_ns/min"), 30 * MS);
}

MODULE_TEST(a_reset_in_the_middle)
{
	int session = session_with("scope " PAIR " name=pair match=key");
	const json_t *scope;

	run(LOAD_BEGIN, 3, .keys = 3);
	run(LOAD_END, 1);
	sleep_ms(10);
	scope = event(dump(session, "reset"), "pair");
	EXPECT_EQ(3, number(scope, "hits"));
	EXPECT_EQ(2, number(scope, "open"));
	command(session, "reset");
	run(LOAD_END, 1, .key = 1);
	scope = finish_one(session);
	EXPECT_EQ(2, number(scope, "hits"));
	EXPECT_EQ(1, count(scope));
	EXPECT_EQ(1, number(scope, "open"));
	EXPECT_GE(number(scope, "rows/0/values/time_ns/min"), 10 * MS);
}

MODULE_TEST(a_stop_and_a_start_in_the_middle)
{
	int session = session_with("scope " PAIR " name=pair match=key");
	const json_t *frozen, *scope;

	run(LOAD_BEGIN, 2, .keys = 2);
	frozen = finish(session);
	EXPECT_EQ(2, number(event(frozen, "pair"), "open"));
	run(LOAD_END, 1);
	run(LOAD_BEGIN, 1, .key = 5);
	sleep_ms(10);
	EXPECT_TRUE(json_equal(frozen, dump(session, "")));

	command(session, "start");
	run(LOAD_END, 1, .key = 1);
	run(LOAD_END, 1, .key = 5);
	run(LOAD_PAIR, 1);
	scope = finish_one(session);
	EXPECT_EQ(3, number(scope, "hits"));
	EXPECT_EQ(2, lost(scope, "stopped"));
	EXPECT_EQ(2, number(scope, "unmatched"));
	EXPECT_EQ(1, count(scope));
}

static pid_t start_sleeper(void)
{
	pid_t child = fork_child();

	if (!child) {
		run(LOAD_CALL, 1, .gate = true);
		_exit(0);
	}
	return child;
}

MODULE_TEST(commands_in_the_middle_of_a_function)
{
	int session = session_with("scope ctload_call name=zeroed\nscope ctload_call name=stopped\n"
				   "scope ctload_call name=restarted\nscope ctload_call name=gone\n"
				   "scope ctload_call name=started\nstop started");
	pid_t sleeper = start_sleeper();
	const json_t *snapshot;

	await_gate(1);
	command(session, "reset zeroed\nstop stopped\nstop restarted\nstart restarted\n"
		"start started\nremove gone\nscope ctload_call name=added");
	release_gate();
	reap(sleeper);
	snapshot = finish(session);
	EXPECT_EQ(1, count(event(snapshot, "zeroed")));
	EXPECT_EQ(0, count(event(snapshot, "stopped")));
	EXPECT_EQ(1, lost(event(snapshot, "restarted"), "stopped"));
	EXPECT_EQ(0, number(event(snapshot, "started"), "hits"));
	EXPECT_EQ(0, number(event(snapshot, "added"), "hits"));
}

MODULE_TEST(beyond_max_open_is_lost)
{
	int session = session_with("scope " PAIR " match=key max_open=100");
	const json_t *scope;

	pin(0);
	run(LOAD_BEGIN, 1000, .keys = 1000);
	scope = peek(session, PAIR);
	EXPECT_EQ(100, number(scope, "max_open"));
	EXPECT_GE(number(scope, "open"), 100);
	EXPECT_LT(number(scope, "open"), 1000);
	EXPECT_EQ(1000 - number(scope, "open"), lost(scope, "full"));
	run(LOAD_END, 1000, .keys = 1000);
	command(session, "reset");
	run(LOAD_PAIR, 1000, .key = 5000, .keys = 1000);
	EXPECT_EQ(1000, count(finish_one(session)));
}

MODULE_TEST(max_open_scopes_fit)
{
	int session = session_with("scope " PAIR " match=$arg1:u64");

	run(LOAD_BEGIN, 16384, .keys = 16384);
	run(LOAD_END, 16384, .keys = 16384);
	EXPECT_EQ(16384, count(finish_one(session)));
}

MODULE_TEST(two_hundred_sleepers_are_all_measured)
{
	int session = session_with("scope ctload_call counters=context-switches");
	pid_t sleepers[200];
	const json_t *scope;

	for (int i = 0; i < COUNT_OF(sleepers); i++)
		sleepers[i] = start_sleeper();
	await_gate(COUNT_OF(sleepers));
	EXPECT_EQ(200, number(peek(session, "ctload_call"), "open"));
	sleep_ms(50);
	release_gate();
	for (int i = 0; i < COUNT_OF(sleepers); i++)
		reap(sleepers[i]);
	scope = finish_one(session);
	EXPECT_EQ(200, count(scope));
	EXPECT_EQ(0, number(scope, "missed"));
	EXPECT_EQ(200, number(scope, "rows/0/switched"));
	EXPECT_GE(number(scope, "rows/0/values/time_ns/min"), 50 * MS);
}

MODULE_TEST(a_reused_tid_inherits_nothing)
{
	int session = session_with("scope " PAIR " name=pair again=nest");
	pid_t child = fork_child();
	const json_t *scope;

	if (!child) {
		run(LOAD_BEGIN, 3);
		_exit(0);
	}
	reap(child);
	if (!fork_with_pid(child)) {
		run(LOAD_END, 1);
		run(LOAD_PAIR, 1);
		_exit(0);
	}
	reap(child);
	await_none_open(session, "pair");
	scope = finish_one(session);
	EXPECT_EQ(3, lost(scope, "abandoned"));
	EXPECT_EQ(1, number(scope, "unmatched"));
	EXPECT_EQ(1, count(scope));
}

MODULE_TEST(a_matched_pid_is_a_task_that_can_die)
{
	int session = session_with("scope sched:sched_process_fork..sched:sched_process_exec "
				   "name=launch match=child_pid..pid tid=%d", gettid());
	const char *const program[] = { "true", NULL };
	const json_t *scope;

	fork_storm(5);
	run_program(program);
	await_none_open(session, "launch");
	scope = finish_one(session);
	EXPECT_EQ(5, lost(scope, "abandoned"));
	EXPECT_EQ(1, count(scope));
}

MODULE_TEST(a_matched_task_may_follow_a_string)
{
	int session = session_with("scope " PAIR " name=pair match=comm,tid");
	pid_t child = fork_child();

	if (!child) {
		run(LOAD_BEGIN, 1);
		_exit(0);
	}
	reap(child);
	await_none_open(session, "pair");
	EXPECT_EQ(1, lost(finish_one(session), "abandoned"));
}

MODULE_TEST(twenty_thousand_short_processes)
{
	static const char *const endless[] = { "syscall", "function" };
	static const char *const states[] = { "task:runq", "task:offcpu" };
	const int processes = 20000;
	const json_t *snapshot;
	int session;

	if (machine_is_throwaway())
		change_setting("/proc/sys/kernel/pid_max", 1000);
	pin(0);
	/* With so few ids, a table of the default size could not fill up. */
	session = session_with("scope raw_syscalls:sys_enter..raw_syscalls:sys_exit name=syscall "
			       "pid=%d max_open=256 by=$arg2:s64\n"
			       "scope do_group_exit name=function pid=%d\n"
			       "scope task:runq max_open=512\nscope task:offcpu max_open=512",
			       getpid(), getpid());
	for (int made = 0; made < processes; made += 1000) {
		fork_storm(1000);
		/* The kernel takes back a dead task's kretprobe instances after a grace period. */
		syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
	}
	await_none_open(session, "function");
	call_getppid(100);
	snapshot = finish(session);
	for (int i = 0; i < COUNT_OF(endless); i++) {
		const json_t *scope = event(snapshot, endless[i]);

		EXPECT_EQ(processes, lost(scope, "abandoned"));
		EXPECT_EQ(processes, lost_in_all(scope));
		EXPECT_EQ(0, number(scope, "missed"));
		EXPECT_EQ(0, json_integer_value(lookup(scope, "unfollowed")));
	}
	EXPECT_EQ(100, count(row(event(snapshot, "syscall"), format("%d", SYS_getppid))));
	for (int i = 0; i < COUNT_OF(states); i++) {
		const json_t *scope = event(snapshot, states[i]);

		EXPECT_GE(count(scope), processes / 2);
		EXPECT_EQ(lost(scope, "abandoned"), lost_in_all(scope))
			TH_LOG("%s lost %s", states[i], json_dumps(lookup(scope, "lost"), 0));
		EXPECT_LT(number(scope, "open"), 256);
	}
}

#define BATCH	2000

MODULE_TEST(a_million_scopes_end_on_another_cpu)
{
	long long counted = 0, begun = 0, open_before = 0;
	bool done = false, last;
	pid_t maker;
	int session;

	need_cpus(2);
	session = session_with("scope " PAIR " name=pair match=$arg1:u64");
	maker = fork_child();
	if (!maker) {
		/* Each visit to a CPU ends the other one's scopes, and begins its own. */
		for (int batch = 0; batch <= 1000000 / BATCH; batch++) {
			pin(batch % 2);
			run(LOAD_END, batch ? BATCH : 0, .keys = BATCH);
			run(LOAD_BEGIN, batch < 1000000 / BATCH ? BATCH : 0, .keys = BATCH);
		}
		_exit(0);
	}
	do {
		json_t *snapshot;
		const json_t *scope;

		last = done;
		snapshot = dump(session, "reset");
		scope = event(snapshot, "pair");
		ASSERT_EQ(0, lost_in_all(scope) + number(scope, "unmatched"));
		counted += count(scope);
		begun += number(scope, "hits") - open_before;
		open_before = number(scope, "open");
		json_decref(snapshot);
		done = done || try_reap(maker);
	} while (!last);
	EXPECT_EQ(1000000, counted);
	EXPECT_EQ(1000000, begun);
	EXPECT_EQ(0, open_before);
}

MODULE_TEST(colliding_keys_from_every_context)
{
	long long *made = shared_memory(2 * sizeof(*made));
	const json_t *snapshot;
	pid_t makers[2];
	int session;

	need_cpus(2);
	session = session_with("scope " PAIR " name=last match=$arg1:u64 max_open=4\n"
			       "scope " PAIR " name=nest match=$arg1:u64 again=nest\n"
			       "scope " PAIR " name=task");
	for (int cpu = 0; cpu < 2; cpu++) {
		makers[cpu] = fork_child();
		if (makers[cpu])
			continue;
		pin(cpu);
		for (int round = 0; round < 10; round++)
			made[cpu] += run(LOAD_PAIR, 3000, .keys = 2,
					 .noise = HAVE_NMI && round % 2 ? LOAD_NMI : LOAD_IRQ);
		_exit(0);
	}
	reap(makers[0]);
	reap(makers[1]);
	snapshot = finish(session);
	for (int i = 0; i < 3; i++) {
		const json_t *scope = json_array_get(lookup(snapshot, "events"), i);

		EXPECT_EQ(made[0] + made[1], number(scope, "hits"));
		EXPECT_GT(count(scope), 10000);
	}
}

/* Until then it is in a slot that only that CPU touches. */
MODULE_TEST(a_scope_whose_task_keeps_its_cpu_is_seen_and_ends)
{
	const struct sched_param priority = { .sched_priority = 1 };
	volatile int *step = shared_memory(sizeof(*step));
	int session = session_with("scope " PAIR " name=s by=$arg1 sum=$arg2");
	const json_t *scope;
	pid_t child;

	need_cpus(2);
	pin(0);
	child = fork_child();
	if (!child) {
		pin(1);
		must(sched_setscheduler(0, SCHED_FIFO, &priority), "sched_setscheduler");
		run(LOAD_BEGIN, 1, .key = 7, .value = 40);
		for (*step = 1; *step == 1;)
			;
		run(LOAD_END, 1);
		_exit(0);
	}
	for (long long since = now_ns(); !*step;)
		keep_waiting(since, "the begin");
	scope = event(dump(session, "open"), "s");
	EXPECT_EQ(1, number(scope, "open"));
	EXPECT_STREQ("7=1", rows(scope));
	*step = 2;
	reap(child);
	scope = finish_one(session);
	EXPECT_EQ(0, number(scope, "open") + number(scope, "unmatched") + lost_in_all(scope));
	EXPECT_EQ(40, number(row(scope, "7"), "values/$arg2/sum"));
}

TEST_HARNESS_MAIN
