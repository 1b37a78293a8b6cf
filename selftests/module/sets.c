// SPDX-License-Identifier: GPL-2.0
/* Globs and lists of functions, and events that share a table. */
#include <signal.h>

#include "harness.h"

#define BOTH	"ctload_call,ctload_inspect"
#define CALL	"kprobe:ctload_call"
#define INSPECT	"kprobe:ctload_inspect"

static void call_both(int calls, int inspections)
{
	run(LOAD_CALL, calls, .keys = 2, .value = 5);
	run(LOAD_OBJECT, inspections);
}

MODULE_TEST(each_function_is_an_event)
{
	static const char *const lines[][2] = {
		{ "count kprobe:ctload_*", "kprobe:" },
		{ "count kretprobe:ctload_*", "kretprobe:" },
		{ "scope ctload_*", "" }, { "scope kprobe:ctload:*", "kprobe:" },
		{ "count ctload_[ci][an][ls]*", "kprobe:" }, { "scope " BOTH " by=stack", "" },
	};

	for (int i = 0; i < COUNT_OF(lines); i++) {
		int session = session_with("%s", lines[i][0]);
		const json_t *snapshot, *calls;

		call_both(7, 3);
		snapshot = finish(session);
		calls = event(snapshot, format("%sctload_call", lines[i][1]));
		EXPECT_EQ(7, count(calls));
		EXPECT_EQ(3, count(event(snapshot, format("%sctload_inspect", lines[i][1]))));
		EXPECT_TRUE(has(lines[i][0], string(calls, "set")));
		close(session);
	}
}

MODULE_TEST(values_are_each_functions_own)
{
	int session = session_with("scope " BOTH " by=$arg2:s64,func sum=$retval:s64\n"
				   "count kprobe:" BOTH " by=$arg2:s64 if $arg2:s64 > 2\n"
				   "count kretprobe:" BOTH " by=$retval:s64,stack");
	const json_t *snapshot;

	call_both(4, 3);
	snapshot = finish(session);
	EXPECT_STREQ("5,ctload_call [ctload]=4", rows(event(snapshot, "ctload_call")));
	EXPECT_EQ(20, number(event(snapshot, "ctload_call"), "rows/0/values/$retval:s64/sum"));
	EXPECT_STREQ("2,ctload_inspect [ctload]=3", rows(event(snapshot, "ctload_inspect")));
	EXPECT_STREQ("5=4", rows(event(snapshot, CALL)));
	EXPECT_EQ(3, number(event(snapshot, INSPECT), "filtered"));
	EXPECT_EQ(4, count_with(event(snapshot, "kretprobe:ctload_call"), "5,ctload_act"));
	EXPECT_EQ(4, count_with(event(snapshot, "kretprobe:ctload_call"), "sys_ioctl"));
}

MODULE_TEST(nested_and_sleeping_calls_pair_up)
{
	int session = session_with("scope ctload_act,ctload_call by=stack tid=%d", gettid());
	const json_t *snapshot;

	run(LOAD_CALL, 5, .depth = 3, .sleep_us = 2000, .hop = true);
	snapshot = finish(session);
	EXPECT_EQ(20, count(event(snapshot, "ctload_call")));
	EXPECT_EQ(20, count_with(event(snapshot, "ctload_call"), "sys_ioctl"));
	EXPECT_EQ(0, lost_in_all(event(snapshot, "ctload_act")));
	EXPECT_GE(count(event(snapshot, "ctload_act")), 5);
	EXPECT_GE(number(event(snapshot, "ctload_call"), "rows/0/values/time_ns/min"), 2 * MS);
}

MODULE_TEST(one_function_is_stopped_reset_or_removed_alone)
{
	int session = session_with("count kprobe:" BOTH " by=$arg2:s64 hist=$arg2:s64");
	const json_t *snapshot;

	call_both(4, 3);
	command(session, "stop " CALL);
	call_both(1, 1);
	command(session, "start " CALL "\nreset " INSPECT);
	call_both(2, 5);
	EXPECT_STREQ("5=6", rows(event(dump(session, "reset " CALL), CALL)));
	call_both(1, 1);
	snapshot = dump(session, "");
	EXPECT_STREQ("5=1", rows(event(snapshot, CALL)));
	EXPECT_STREQ("2=6", rows(event(snapshot, INSPECT)));
	command(session, "remove " CALL);
	call_both(1, 1);
	EXPECT_STREQ("2=7", rows(event(dump(session, "reset"), INSPECT)));
	EXPECT_EQ(0, count(finish_one(session)));
	EXPECT_FALSE(has(read_file(TRACEFS "enabled_functions"), "ctload_call"));
}

/* The model is two counters. Resetting one function again and again must not use up memory. */
MODULE_TEST(random_resets_of_parts_lose_nothing)
{
	static const char *const names[] = { "ctload_call", "ctload_inspect" };
	int session = session_with("scope " BOTH " by=$arg2:s64");
	long long expected[2] = {}, most = settled_bytes() + 200000;
	unsigned int seed = 15;

	change_setting("/sys/kernel/rcu_expedited", 1);
	for (int round = 0; round < 120; round++) {
		int calls = 1 + random_below(&seed, 4), which = random_below(&seed, 2);
		json_t *snapshot;

		call_both(calls, 2);
		expected[0] += calls;
		expected[1] += 2;
		switch (random_below(&seed, 3)) {
		case 0:
			command(session, "session hold\ndump reset %s\nsession rollback",
				random_below(&seed, 2) ? names[which] : "");
			continue;
		case 1:
			command(session, "reset %s", names[which]);
			break;
		default:
			snapshot = dump(session, format("reset %s", names[which]));
			ASSERT_EQ(expected[which], count(event(snapshot, names[which])));
			json_decref(snapshot);
		}
		expected[which] = 0;
	}
	EXPECT_EQ(expected[0], count_now(session, names[0]));
	EXPECT_EQ(expected[1], count_now(session, names[1]));
	EXPECT_LT(settled_bytes(), most);
}

MODULE_TEST(open_calls_belong_to_their_function)
{
	int session = session_with("scope " BOTH " by=$arg1:u64");
	pid_t sleeper = fork_child();
	const json_t *snapshot;

	if (!sleeper) {
		run(LOAD_CALL, 1, .key = 9, .gate = true, .depth = 1);
		_exit(0);
	}
	await_gate(1);
	snapshot = dump(session, "open");
	EXPECT_STREQ("10=1 9=1", rows(event(snapshot, "ctload_call")));
	EXPECT_EQ(0, number(event(snapshot, "ctload_inspect"), "open"));
	command(session, "stop ctload_call");
	release_gate();
	reap(sleeper);
	command(session, "start ctload_call");
	EXPECT_EQ(2, lost_in_all(peek(session, "ctload_call")));
	EXPECT_EQ(0, number(peek(session, "ctload_call"), "open"));
}

MODULE_TEST(keys_without_room_go_to_their_functions_other)
{
	int session = session_with("count kprobe:" BOTH " by=$arg1:u64 rows=50");
	const json_t *snapshot;

	pin(0);
	run(LOAD_CALL, 130, .keys = 130);
	run(LOAD_OBJECT, 3);
	snapshot = finish(session);
	EXPECT_EQ(30, count(row(event(snapshot, CALL), "(other)")));
	EXPECT_STREQ("(other)=3", rows(event(snapshot, INSPECT)));
}

MODULE_TEST(what_cannot_be_probed_is_skipped)
{
	int session = open_private();

	command(session,
		"session receipts\ncount kprobe:ctload_call,ctload_unprobeable,no_such_one");
	EXPECT_TRUE(has_line(reply(session), "^added 2 " CALL "$"));
	EXPECT_TRUE(has_line(ask(session,
				 "session receipts\nscope ctload_call,__switch_to,ret_from_fork"),
			     "^skipped 2 ret_from_fork: .*cannot be probed"));
	EXPECT_TRUE(has(string(peek(session, CALL), "note"), "no_such_one: there is no such"));
	EXPECT_TRUE(refused(session, "scope ret_from_for[k]", EINVAL, "cannot be probed"));
	EXPECT_TRUE(refused(session, "count kprobe:no_such_*", ENOENT, "no kernel function"));
	EXPECT_TRUE(refused(session, "count no_such_*", ENOENT, "no tracepoint and no kernel"));
	EXPECT_TRUE(refused(session, "count kprobe:ctload_* by=nothing", EINVAL, "unknown field"));
	EXPECT_TRUE(refused(session, "count kprobe:ctload_* name=one", EINVAL, "names one event"));
	EXPECT_TRUE(refused(session, "count " HIT " set=mine", EINVAL, "one function each"));
}

/* These share their address with two other names, and ftrace does not list the last. */
MODULE_TEST(aliases_and_functions_without_ftrace_match)
{
	const char *prefix = ON_X86 ? "__x64" : "__arm64";
	int session = session_with("count kprobe:%s_sys_getpp?d,strnle[n] tid=%d\n"
				   "scope *_sys_getppid tid=%d", prefix, gettid(), gettid());
	const json_t *snapshot;

	call_getppid(9);
	snapshot = finish(session);
	EXPECT_EQ(9, count(event(snapshot, format("kprobe:%s_sys_getppid", prefix))));
	EXPECT_EQ(9, count(event(snapshot, format("%s_sys_getppid", prefix))));
	EXPECT_STREQ("stopped", string(event(snapshot, "kprobe:strnlen"), "state"));
}

MODULE_TEST(functions_are_found_where_addresses_are_hidden)
{
	int session;

	change_setting("/proc/sys/kernel/kptr_restrict", 2);
	reload("");
	session = session_with("count kprobe:vfs_rea? tid=%d", gettid());
	EXPECT_EQ(-1, read(open("/", O_RDONLY), &session, 1));
	EXPECT_EQ(1, count(finish_one(session)));
}

MODULE_TEST(the_same_counts_as_single_events)
{
	static const char *const functions[] = { "vfs_read", "vfs_write", "vfs_open" };
	pid_t child = fork_held();
	const json_t *snapshot;
	int session;

	if (!child) {
		run_program((const char *[]){ "cat", "/proc/self/stat", NULL });
		_exit(0);
	}
	session = session_with("scope vfs_* by=comm pid=%d", child);
	for (int i = 0; i < COUNT_OF(functions); i++)
		command(session, "count %s name=%d by=comm pid=%d", functions[i], i, child);
	resume(child);
	reap(child);
	snapshot = finish(session);
	for (int i = 0; i < COUNT_OF(functions); i++) {
		EXPECT_GT(count(event(snapshot, functions[i])), 0);
		EXPECT_STREQ(rows(event(snapshot, format("%d", i))),
			     rows(event(snapshot, functions[i])));
	}
}

MODULE_TEST(a_module_goes_from_under_a_set)
{
	int session;

	load_module("ctplug", "");
	session = session_with("count kprobe:ctplug_cal?,ctload_call\n"
			       "scope ctplug_cal?,ctload_call");
	plug_hits(3);
	unload_module("ctplug");
	load_module("ctplug", "");
	plug_hits(4);
	run(LOAD_CALL, 2);
	EXPECT_STREQ("failed", string(peek(session, "kprobe:ctplug_call"), "state"));
	EXPECT_STREQ("failed", string(peek(session, "ctplug_call"), "state"));
	EXPECT_EQ(3, count_now(session, "ctplug_call"));
	EXPECT_EQ(2, count_now(session, "ctload_call"));
	command(session, "remove *");
	EXPECT_FALSE(has(read_file(TRACEFS "enabled_functions"), "ctload_call"));
}

MODULE_TEST(user_functions_join_a_set_line_by_line)
{
	int session = session_with("scope uprobe:%s name=first set=mine by=$arg1:s64",
				   user_place(user_function));
	long long with_one = settled_bytes();
	const json_t *snapshot;

	command(session, "scope uprobe:%s name=second set=mine by=$arg1:s64",
		user_place(call_getppid));
	EXPECT_LT(settled_bytes() - with_one, 16384);
	command(session, "scope uprobe:%s name=third set=mine by=$retval:s64",
		user_place(user_function));
	user_function(4);
	user_function(4);
	call_getppid(1);
	snapshot = finish(session);
	EXPECT_STREQ("4=2", rows(event(snapshot, "first")));
	EXPECT_EQ(1, count(event(snapshot, "second")));
	EXPECT_STREQ("8=2", rows(event(snapshot, "third")));
	EXPECT_STREQ("mine", string(event(snapshot, "third"), "set"));
}

MODULE_TEST(a_saved_session_remakes_its_sets)
{
	int session = open_shared();

	command(session, "count kprobe:" BOTH " by=cpu\nstop " INSPECT);
	EXPECT_STREQ("count kprobe:" BOTH " by=cpu\nstop " INSPECT "\n",
		     read_file(DEBUGFS "control"));
	command(session, "remove " INSPECT);
	EXPECT_STREQ("count " CALL " set=kprobe:" BOTH " by=cpu\n", read_file(DEBUGFS "control"));
	command(session, "remove *\n%s", read_file(DEBUGFS "control"));
	EXPECT_STREQ("kprobe:" BOTH, string(peek(session, CALL), "set"));
}

MODULE_TEST(text_is_largest_first_and_without_zeros)
{
	int session = session_with("count kprobe:ctload_call,ctload_inspect,ctload_burn_long");
	const char *text;

	call_both(2, 9);
	text = ask(session, "dump");
	EXPECT_TRUE(has(text, CALL) && strstr(text, INSPECT) < strstr(text, CALL));
	EXPECT_FALSE(has(text, "burn"));
	EXPECT_TRUE(has(text, "without hits: 1"));
}

MODULE_TEST(ctrl_c_undoes_a_set)
{
	long long before = settled_bytes();
	int session = open_private();
	sigset_t interrupt;

	sigemptyset(&interrupt);
	sigaddset(&interrupt, SIGINT);
	sigprocmask(SIG_BLOCK, &interrupt, NULL);
	raise(SIGINT);
	EXPECT_EQ(EINTR, try_command(session, "scope tcp_*"));
	EXPECT_STREQ("", event_names(dump(session, "")));
	EXPECT_EQ(before, settled_bytes());
}

/* Each of these needs a kprobe, so the line takes long. The other client sees it half done. */
MODULE_TEST(a_long_attach_holds_up_nobody)
{
	long long before = settled_bytes(), since = now_ns();
	int session = open_shared();
	pid_t child = fork_child();

	if (!child)
		_exit(try_command(open_shared(),
				  "count kprobe:ZSTD_*,FSE_*,HUF_*,xxh*,xa*,*bitmap*"));
	while (used_bytes() < before + 4096)
		keep_waiting(since, "the attach to begin");
	command(session, "count " HIT);
	EXPECT_STREQ(HIT, event_names(dump(session, "")));
	kill_child(child);
}

TEST_HARNESS_MAIN
