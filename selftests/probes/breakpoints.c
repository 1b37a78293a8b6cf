// SPDX-License-Identifier: GPL-2.0
/* Which processes have a uprobe's breakpoints, and scopes that end at a function's own return. */
#include <setjmp.h>
#include <stdint.h>

#include "harness.h"
#include "subjects/assembly.h"

static jmp_buf escape;

static void stay(void)
{
}

static void leave(void)
{
	longjmp(escape, 1);
}

static uint32_t code_in(pid_t pid)
{
	int memory = must(open(format("/proc/%d/mem", pid), O_RDONLY), "open");
	uint32_t code;

	must(pread(memory, &code, sizeof(code), (off_t)user_function), "pread");
	close(memory);
	return code;
}

/* Calls user_function() once each time that it is resumed. */
static pid_t start_caller(void)
{
	pid_t child = fork_held();

	while (!child) {
		user_function(1);
		hold();
	}
	return child;
}

static void call_in(pid_t child)
{
	resume(child);
	await_hold(child);
}

MODULE_TEST(only_the_target_has_them_and_only_while_it_runs)
{
	const uint32_t original = code_in(getpid());
	pid_t target = start_caller(), bystander = start_caller();
	int session = session_with("scope uprobe:%s pid=%d name=calls", user_place(user_function),
				   target);

	EXPECT_NE(original, code_in(target));
	EXPECT_EQ(original, code_in(bystander));
	EXPECT_EQ(original, code_in(getpid()));
	call_in(target);
	command(session, "stop");
	EXPECT_EQ(original, code_in(target));
	call_in(target);
	command(session, "start");
	call_in(target);
	EXPECT_EQ(2, count_now(session, "calls"));
	EXPECT_EQ(NULL, json_object_get(peek(session, "calls"), "note"));
}

MODULE_TEST(stopping_one_event_leaves_the_others)
{
	const char *place = user_place(user_function);
	int session = session_with("count uprobe:%s name=a\ncount uprobe:%s name=b\nstop a",
				   place, place);

	user_function(1);
	EXPECT_EQ(0, count_now(session, "a"));
	EXPECT_EQ(1, count_now(session, "b"));
}

MODULE_TEST(a_child_outside_the_target_drops_what_it_inherits)
{
	const uint32_t original = code_in(getpid());
	int session = session_with("count uprobe:%s tid=%d", user_place(user_function), gettid());
	pid_t child = start_caller();

	call_in(child);
	EXPECT_EQ(original, code_in(child));
	user_function(1);
	EXPECT_EQ(1, count(finish_one(session)));
}

MODULE_TEST(a_process_gets_them_when_it_joins_the_cgroup)
{
	const uint32_t original = code_in(getpid());
	long long start = now_ns();
	int session;

	make_cgroup(CGROUP "/a");
	session = session_with("count uprobe:%s name=calls cgroup=" CGROUP "/a",
			       user_place(user_function));
	EXPECT_EQ(original, code_in(getpid()));
	join_cgroup(CGROUP "/a");
	while (code_in(getpid()) == original)
		keep_waiting(start, "the breakpoint");
	user_function(1);
	join_cgroup("/");
	user_function(1);
	EXPECT_EQ(original, code_in(getpid()));
	EXPECT_EQ(1, count_now(session, "calls"));
	EXPECT_TRUE(has(string(peek(session, "calls"), "note"), "moved into the cgroup"));
}

MODULE_TEST(an_end_that_is_matched_may_come_from_another_process)
{
	pid_t child = start_caller();
	int session = session_with("scope uprobe:%s..uprobe:%s match=$arg1 tid=%d",
				   user_place(sibling), user_place(user_function), gettid());

	sibling(1);
	call_in(child);
	EXPECT_EQ(1, count(finish_one(session)));
}

MODULE_TEST(one_hit_ends_a_scope_and_begins_the_next)
{
	const char *place = user_place(user_function);
	int session = session_with("scope uprobe:%s..uprobe:%s", place, place);

	for (int i = 0; i < 5; i++)
		user_function(1);
	EXPECT_EQ(4, count(finish_one(session)));
}

static void call_and_escape(void)
{
	if (!setjmp(escape))
		subject(9, leave);
}

MODULE_TEST(listed_returns_end_only_their_own_calls)
{
	const char *place = user_place(subject), *at = strrchr(user_place(common_return), ':') + 1;
	int session = session_with("scope uprobe:%s returns=%s name=scope by=$retval\n"
				   "count uretprobe:%s returns=%s name=own by=$retval,pc\n"
				   "count uretprobe:%s returns=kernel name=kernel by=$retval,pc",
				   place, at, place, at, place);
	const json_t *snapshot;

	for (int i = 0; i < 10; i++) {
		subject(5, stay);
		call_and_escape();
		sibling(6);
	}
	snapshot = finish(session);
	EXPECT_STREQ("5=10", rows(event(snapshot, "scope")));
	EXPECT_EQ(10, lost(event(snapshot, "scope"), "abandoned") +
		      number(event(snapshot, "scope"), "open"));
	EXPECT_EQ(0, number(event(snapshot, "scope"), "unmatched"));
	EXPECT_EQ(10, count(event(snapshot, "own")));
	EXPECT_STREQ(strdup(rows(event(snapshot, "kernel"))), rows(event(snapshot, "own")));
}

MODULE_TEST(what_cannot_be_stepped_over_is_refused_with_no_process_in_the_target)
{
	int session = open_private();

	make_cgroup(CGROUP "/a");
	EXPECT_TRUE(refused(session, format("count uprobe:%s cgroup=" CGROUP "/a",
					    user_place(unsteppable)), 0, "cannot step over"));
	EXPECT_TRUE(refused(session, format("count uprobe:%s", user_place(misread)), 0,
			    "cannot step over"));
}

MODULE_TEST(options_that_do_not_fit)
{
	const char *place = user_place(subject);
	int session = open_private();

	EXPECT_TRUE(refused(session, "scope ctload_call returns=1", EINVAL, "are for uprobe"));
	EXPECT_TRUE(refused(session, format("scope uprobe:%s returns=..1", place), EINVAL, "pair"));
	EXPECT_TRUE(refused(session, format("count uprobe:%s returns=1", place), EINVAL, "scope"));
	EXPECT_TRUE(refused(session, format("scope uprobe:%s jumps=1", place), EINVAL, "needs"));
	EXPECT_TRUE(refused(session, format("scope uprobe:%s returns=1,x", place), EINVAL,
			    "commas"));
	EXPECT_TRUE(refused(session, format("scope uprobe:%s abi=go", place), EINVAL, "kills go"));
	EXPECT_TRUE(refused(session, format("scope uprobe:%s returns=0xffffffffffffffff", place),
			    EINVAL, "reaches the offset"));
}

TEST_HARNESS_MAIN
