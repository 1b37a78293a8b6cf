// SPDX-License-Identifier: GPL-2.0
/* What an event knows of the call around its hit: entry.VALUE, inside(), and whole system calls. */
#include "harness.h"

#define RETURN		"kretprobe:ctload_call"
#define OBJECT		"ctload:ctload_object"

MODULE_TEST(a_return_has_the_values_of_its_entry)
{
	int session = session_with("count " RETURN " by=entry.$arg1:u64,$retval:s64 "
				   "sum=entry.$arg2:s64 if entry.$arg1 != 11");
	const json_t *returns;

	/* Each call is in two others, and ends on another CPU than it began. */
	run(LOAD_CALL, 3, .key = 10, .value = -7, .depth = 2, .sleep_us = 100, .hop = true);
	returns = finish_one(session);
	EXPECT_STREQ("10,-7=3 12,-7=3", rows(returns));
	EXPECT_EQ(-21, number(returns, "rows/0/values/entry.$arg2:s64/sum"));
	EXPECT_EQ(3, number(returns, "filtered"));
	EXPECT_EQ(0, number(returns, "missed"));
}

/* The object is on the caller's stack, and the registers that led to it are long overwritten. */
static void check_strings(struct __test_metadata *_metadata)
{
	int session = session_with("count kretprobe:ctload_inspect "
				   "by=entry.+8(+16($arg1)):string,+0(entry.$arg2):u8,entry.$arg6 "
				   "if entry.+8(+16($arg1)):string ~ \"*-name\" && entry.comm != x");

	run(LOAD_OBJECT, 2, .value = 9);
	EXPECT_STREQ("inner-name,(fault),9=2", rows(finish_one(session)));
}

MODULE_TEST(strings_and_bad_pointers_of_an_entry)
{
	check_strings(_metadata);
	if (try_write_file("/proc/sys/net/core/bpf_jit_enable", "0"))
		return;
	write_afterwards("/proc/sys/net/core/bpf_jit_enable", "1");
	check_strings(_metadata);
}

MODULE_TEST(a_pair_begins_with_a_return_and_its_entry)
{
	int session = session_with("scope uretprobe:%s.." END " name=held match=$retval..key "
				   "sum=entry.$arg1 if $retval != 10", user_place(user_function));

	for (long size = 1; size <= 5; size++)
		user_function(size);
	run(LOAD_END, 1, .key = 6);
	EXPECT_EQ(3, number(peek(session, "held"), "rows/0/values/entry.$arg1/sum"));
	EXPECT_EQ(1 + 2 + 4,
		  number(dump(session, "open"), "events/0/rows/0/values/entry.$arg1/sum"));
}

MODULE_TEST(calls_in_progress_survive_a_reset_but_not_a_stop)
{
	int session = session_with("count " RETURN " by=entry.$arg1:u64");

	for (int stops = 0; stops < 2; stops++) {
		pid_t child = fork_child();

		if (!child)
			_exit(!run(LOAD_CALL, 1, .key = 5, .gate = true));
		await_gate(1);
		command(session, stops ? "reset\nstop\nstart" : "reset");
		release_gate();
		reap(child);
		EXPECT_STREQ(stops ? "" : "5=1", rows(peek(session, RETURN)));
	}
}

MODULE_TEST(inside_a_function)
{
	int session = session_with("count " HIT " name=hit by=inside(ctload_act),inside(vfs_read)\n"
				   "count ctload:* if inside( ctload_inspect )\n"
				   "count kprobe:ctload_call,ctload_inspect if !inside(ctload_call)");
	const json_t *snapshot;

	hit(4);
	run(LOAD_OBJECT, 3);
	run(LOAD_CALL, 2, .depth = 2);
	snapshot = finish(session);
	EXPECT_STREQ("1,0=4", rows(event(snapshot, "hit")));
	EXPECT_EQ(3, count(event(snapshot, OBJECT)));
	EXPECT_EQ(4, number(event(snapshot, HIT), "filtered"));
	EXPECT_EQ(3, count(event(snapshot, "kprobe:ctload_inspect")));
	EXPECT_GE(number(event(snapshot, "kprobe:ctload_call"), "filtered"), 4);
}

MODULE_TEST(inside_is_of_one_task_and_lasts_through_its_sleep)
{
	int session = session_with("count " END " by=key if inside(ctload_call)\n"
				   "scope " PAIR " name=pair if key == 1\n"
				   "scope task:offcpu name=naps if inside(pair)\n"
				   "count " HIT " by=inside(pair)");
	pid_t child = fork_child();
	const json_t *snapshot;

	if (!child)
		_exit(!run(LOAD_PAIR, 1, .key = 1, .gate = true));
	await_gate(1);
	hit(2);
	run(LOAD_BEGIN, 1, .key = 1);
	usleep(1000);
	hit_on(1, 3);
	run(LOAD_END, 1, .key = 1);
	hit(5);
	release_gate();
	reap(child);
	snapshot = finish(session);
	EXPECT_STREQ("0=7 1=3", rows(event(snapshot, HIT)));
	EXPECT_GE(count(event(snapshot, "naps")), 2);
	EXPECT_EQ(0, count(event(snapshot, END)));
}

MODULE_TEST(inside_a_scope_that_is_gone)
{
	long long idle = settled_bytes();
	int session = session_with("scope " PAIR " name=pair\ncount " HIT " if inside(pair)\n"
				   "count " OTHER " if inside(ctload_act)");

	run(LOAD_BEGIN, 1);
	hit(2);
	command(session, "remove pair");
	hit(3);
	EXPECT_EQ(2, count_now(session, HIT));
	EXPECT_TRUE(has(string(peek(session, HIT), "note"), "does not run"));
	close(session);
	EXPECT_EQ(idle, settled_bytes());
}

MODULE_TEST(a_system_call_is_a_scope)
{
	int session = session_with("scope syscalls:close by=fd:s32,$retval tid=%d", gettid());

	fail_to_close(6);
	EXPECT_STREQ(format("-1,%d=6", -EBADF), rows(event(finish(session), "syscalls:close")));
}

MODULE_TEST(refusals)
{
	int session = session_with("scope " PAIR " match=key name=matched");

	EXPECT_TRUE(refused(session, "count " HIT " by=entry.$arg1", EINVAL, "kretprobe"));
	EXPECT_TRUE(refused(session, "count " RETURN " by=entry.$retval", EINVAL, "leave out"));
	EXPECT_TRUE(refused(session, "count " RETURN " by=entry.stack", EINVAL, "leave out"));
	EXPECT_TRUE(refused(session, "count kretprobe:ctload_* by=entry.$arg1", EINVAL, "scope"));
	EXPECT_TRUE(refused(session, "count " HIT " if inside(no_such_one)", ENOENT, "name="));
	EXPECT_TRUE(refused(session, "count " HIT " if inside(matched)", EINVAL, "match="));
	EXPECT_TRUE(refused(session, "count " HIT " if inside(task:runq)", EINVAL, "no task"));
	EXPECT_TRUE(refused(session, "count " HIT " if inside(ctload_*)", EINVAL, "glob"));
	EXPECT_TRUE(refused(session, "count " HIT " if inside(ctload_act", EINVAL, "name="));
	EXPECT_TRUE(refused(session, "scope " PAIR " match=inside(vfs_read)", EINVAL, "match="));
	EXPECT_TRUE(refused(session, "scope syscalls:opnat", ENOENT, "system call"));
}

TEST_HARNESS_MAIN
