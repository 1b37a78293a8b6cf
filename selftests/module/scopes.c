// SPDX-License-Identifier: GPL-2.0
/* Scopes on functions, pairs and anchors: what they measure, and when they take values. */
#include "harness.h"

static const struct kind {
	const char *source;
	enum load_action action;
} kinds[] = {
	{ "ctload_call", LOAD_CALL },
	{ PAIR " again=nest", LOAD_PAIR },
	{ PAIR " again=nest tap=perf", LOAD_PAIR },
	{ "anchor:ctload_region", LOAD_ANCHOR },
	{ "anchor:ctload_block", LOAD_BLOCK },
};

MODULE_TEST(every_kind_measures_time)
{
	for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		int session = session_with("scope %s", kind->source);
		const json_t *scope, *calls;
		long long start, took;

		EXPECT_EQ(0, length(dump(session, ""), "events/0/rows"));
		start = now_ns();
		run(kind->action, 5, .sleep_us = 3000);
		took = now_ns() - start;
		scope = finish_one(session);
		calls = row(scope, "");
		EXPECT_STREQ("scope", string(scope, "kind"));
		EXPECT_EQ(5, number(scope, "hits"));
		EXPECT_EQ(5, count(calls));
		EXPECT_GE(number(calls, "switched"), 1);
		EXPECT_GE(number(calls, "values/time_ns/min"), 3 * MS);
		EXPECT_GE(number(calls, "values/time_ns/p50"), 3 * MS);
		EXPECT_LE(number(calls, "values/time_ns/sum"), took);
		EXPECT_GT(length(calls, "values/time_ns/hist"), 0);
		EXPECT_EQ(4096, number(scope, "max_open"));
	}
}

/* At this level of its test mode the kernel stops its clocks, waits for a second, and resumes. */
MODULE_TEST(a_suspend_takes_no_time)
{
	long long start, took;
	const json_t *snapshot;
	int session;

	skip_unless(machine_is_throwaway(), "would suspend this machine");
	skip_unless(exists("/sys/power/mem_sleep") &&
		    has(read_file("/sys/power/mem_sleep"), "deep"), "cannot suspend to RAM");
	change_setting("/sys/module/suspend/parameters/pm_test_delay", 1);
	write_afterwards("/sys/power/pm_test", "none");
	write_file("/sys/power/pm_test", "core");
	write_file("/sys/power/mem_sleep", "deep");
	session = session_with("scope " PAIR);
	start = now_ns();
	run(LOAD_BEGIN, 1);
	sleep_ms(100);
	write_file("/sys/power/state", "mem");
	sleep_ms(100);
	run(LOAD_END, 1);
	took = now_ns() - start;
	snapshot = finish(session);
	EXPECT_GE(number(snapshot, "events/0/rows/0/values/time_ns/sum"), 200 * MS);
	/* The two clocks drift apart by a little. */
	EXPECT_LE(number(snapshot, "events/0/rows/0/values/time_ns/sum"), took + took / 100);
}

MODULE_TEST(every_kind_recurses)
{
	for (const struct kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
		int session = session_with("scope %s", kind->source);
		const json_t *scope;

		run(kind->action, 2, .depth = 19, .spin_us = 1000);
		scope = finish_one(session);
		EXPECT_EQ(40, count(scope))
			TH_LOG("%s", kind->source);
		EXPECT_EQ(0, number(scope, "unmatched"));
		EXPECT_GE(number(scope, "rows/0/values/time_ns/min"), MS);
	}
}

MODULE_TEST(an_end_closes_the_innermost_begin)
{
	int session = session_with("scope " PAIR " again=nest by=key,end.key");
	const json_t *scope;

	run(LOAD_PAIR, 1, .depth = 2, .spin_us = 100);
	scope = finish_one(session);
	EXPECT_STREQ("0,0=1 1,1=1 2,2=1", rows(scope));
	EXPECT_GE(number(row(scope, "0,0"), "values/time_ns/sum"),
		  number(row(scope, "2,2"), "values/time_ns/sum"));
}

MODULE_TEST(interrupts_do_not_mix_with_the_task)
{
	int session = session_with("scope " PAIR " name=pair by=$arg1:u64\n"
				   "scope ctload_call name=call by=$arg1:u64\n"
				   "scope anchor:ctload_region name=anchor");

	for (int context = LOAD_SOFTIRQ; context <= (HAVE_NMI ? LOAD_NMI : LOAD_IRQ); context++) {
		const json_t *snapshot;

		run(LOAD_PAIR, 10, .interrupt = context, .spin_us = 1000);
		run(LOAD_ANCHOR, 10, .interrupt = context);
		if (context != LOAD_NMI)
			run(LOAD_CALL, 10, .interrupt = context);
		snapshot = dump(session, "reset");
		EXPECT_STREQ("0=10 1=10", rows(event(snapshot, "pair")));
		EXPECT_GE(number(row(event(snapshot, "pair"), "0"), "values/time_ns/min"), MS);
		EXPECT_EQ(20, count(event(snapshot, "anchor")));
		EXPECT_STREQ(context == LOAD_NMI ? "" : "0=10 1=10", rows(event(snapshot, "call")));
	}
}

MODULE_TEST(an_interrupts_end_is_not_the_tasks)
{
	int session = session_with("scope " PAIR);
	const json_t *scope;

	run(LOAD_BEGIN, 1);
	run(LOAD_END, 1, .context = LOAD_IRQ);
	scope = finish_one(session);
	EXPECT_EQ(1, number(scope, "open"));
	EXPECT_EQ(1, number(scope, "unmatched"));
}

MODULE_TEST(a_block_anchor_ends_at_an_early_return)
{
	int session = session_with("scope anchor:ctload_block");

	run(LOAD_BLOCK, 4, .value = -2, .step = 1);
	EXPECT_EQ(4, count(event(finish(session), "anchor:ctload_block")));
}

MODULE_TEST(an_anchor_compiles_away_on_request)
{
	const char *symbols;

	load_module("cttwin", "");
	EXPECT_TRUE(refused(open_private(), "scope anchor:cttwin_region", ENOENT, "anchor"));
	symbols = read_file("/proc/kallsyms");
	EXPECT_TRUE(has(symbols, "ctload_region") && has(symbols, "cttwin_filler"));
	EXPECT_FALSE(has(symbols, "cttwin_region"));
}

MODULE_TEST(a_function_in_user_space)
{
	int session = session_with("scope uprobe:%s by=$arg1:s64 sum=$retval:s64 "
				   "counters=context-switches", user_place(user_function));
	const json_t *scope;

	for (int i = 0; i < 5; i++)
		user_function(i % 2 ? -4 : 21);
	scope = finish_one(session);
	EXPECT_STREQ("-4=2 21=3", rows(scope));
	EXPECT_EQ(-16, number(row(scope, "-4"), "values/$retval:s64/sum"));
}

MODULE_TEST(any_two_sources_make_a_pair)
{
	int session = session_with("scope kprobe:ctload_call.." HIT " name=a\n"
				   "scope " HIT "..kretprobe:ctload_inspect name=b by=$retval:s64\n"
				   "scope ctload_hit..syscalls:sys_exit_close name=c by=key,end.ret");
	const json_t *snapshot;

	run(LOAD_CALL, 1);
	run(LOAD_HIT, 1, .key = 8);
	run(LOAD_OBJECT, 1, .value = 6);
	fail_to_close(1);
	snapshot = finish(session);
	EXPECT_EQ(1, count(event(snapshot, "a")));
	EXPECT_STREQ("20=1", rows(event(snapshot, "b")));
	EXPECT_STREQ("8,-9=1", rows(event(snapshot, "c")));
}

MODULE_TEST(a_source_paired_with_itself_measures_intervals)
{
	int session = session_with("scope kprobe:ctload_inspect..kprobe:ctload_inspect "
				   "by=$arg6:s64\n"
				   "scope " HIT ".." HIT " by=$arg2:s64\n"
				   "scope " HIT ".." HIT " by=value\n"
				   "scope syscalls:sys_enter_splice..syscalls:sys_enter_splice "
				   "by=$arg6:s64");
	const json_t *snapshot;

	for (long value = 1; value <= 3; value++) {
		run(LOAD_OBJECT, 1, .value = value);
		run(LOAD_HIT, 1, .value = value);
		splice(-1, NULL, -1, NULL, 0, value);
		sleep_ms(10);
	}
	snapshot = finish(session);
	for (int i = 0; i < length(snapshot, "events"); i++) {
		const json_t *scope = json_array_get(lookup(snapshot, "events"), i);

		EXPECT_STREQ("1=1 2=1", rows(scope));
		EXPECT_GE(number(row(scope, "1"), "values/time_ns/min"), 10 * MS);
		EXPECT_EQ(1, number(scope, "open"));
		EXPECT_EQ(1, number(scope, "unmatched"));
	}
}

MODULE_TEST(values_come_from_the_begin_unless_they_name_the_end)
{
	int session = session_with("scope " PAIR " by=comm,key,end.key,cpu sum=value,end.value");
	const json_t *scope, *calls;

	need_cpus(2);
	pin(0);
	set_comm("before");
	run(LOAD_BEGIN, 1, .key = 1, .value = 10);
	pin(1);
	set_comm("after");
	run(LOAD_END, 1, .key = 2, .value = -20);
	scope = finish_one(session);
	calls = row(scope, "before,1,2,0");
	EXPECT_EQ(10, number(calls, "values/value/sum"));
	EXPECT_EQ(-20, number(calls, "values/end.value/sum"));
	EXPECT_EQ(1, number(calls, "switched"));
	EXPECT_STREQ(PAIR, string(scope, "name"));
}

MODULE_TEST(filters_at_the_begin_and_at_the_end)
{
	int session = session_with("scope ctload_call name=early if $arg1:u64 == 1\n"
				   "scope ctload_call name=late if $retval:s64 < 0\n"
				   "scope ctload_call name=both if $arg1:u8 == 1 && $retval:s8 < 0\n"
				   "scope ctload_call name=slow by=$arg1:u64 if time_ns >= 20000000\n"
				   "scope ctload_call name=spread by=time_ns.log2 hist=$retval:s64");
	const json_t *snapshot;

	run(LOAD_CALL, 10, .keys = 2, .value = -4, .step = 1);
	run(LOAD_CALL, 1, .key = 9, .sleep_us = 20000);
	snapshot = finish(session);
	EXPECT_EQ(5, count(event(snapshot, "early")));
	EXPECT_EQ(6, number(event(snapshot, "early"), "filtered"));
	EXPECT_EQ(0, number(event(snapshot, "early"), "unmatched"));
	EXPECT_EQ(4, count(event(snapshot, "late")));
	EXPECT_EQ(7, number(event(snapshot, "late"), "filtered"));
	EXPECT_EQ(2, count(event(snapshot, "both")));
	EXPECT_EQ(1, count(row(event(snapshot, "slow"), "9")));
	EXPECT_GE(number(event(snapshot, "slow"), "filtered"), 5);
	EXPECT_GE(number(event(snapshot, "spread"), "rows/0/key/time_ns.log2"), 1 << 25);
}

MODULE_TEST(a_filtered_inner_call_does_not_end_the_outer_one)
{
	int session = session_with("scope ctload_call name=call by=$arg1:u64 if $arg1:u64 != 1\n"
				   "scope " PAIR " name=pair again=nest by=key,end.key "
				   "if key != 1");

	run(LOAD_CALL, 1, .depth = 2);
	run(LOAD_PAIR, 1, .depth = 2);
	EXPECT_STREQ("0=1 2=1", rows(peek(session, "call")));
	EXPECT_STREQ("0,0=1 2,2=1", rows(peek(session, "pair")));
}

MODULE_TEST(again)
{
	int session = session_with("scope " PAIR " name=default by=key\n"
				   "scope " PAIR " name=last by=key again=last\n"
				   "scope " PAIR " name=first by=key again=first\n"
				   "scope " PAIR " name=nest by=key again=nest\n"
				   "scope ctload_call name=call by=$arg1:u64 again=first");
	const json_t *snapshot;

	run(LOAD_BEGIN, 3, .key = 1, .keys = 3);
	run(LOAD_END, 2);
	run(LOAD_CALL, 1, .depth = 2);
	snapshot = finish(session);
	EXPECT_STREQ("3=1", rows(event(snapshot, "default")));
	EXPECT_STREQ("3=1", rows(event(snapshot, "last")));
	EXPECT_EQ(2, lost(event(snapshot, "last"), "replaced"));
	EXPECT_EQ(1, number(event(snapshot, "last"), "unmatched"));
	EXPECT_STREQ("1=1", rows(event(snapshot, "first")));
	EXPECT_EQ(2, lost(event(snapshot, "first"), "replaced"));
	EXPECT_STREQ("2=1 3=1", rows(event(snapshot, "nest")));
	EXPECT_EQ(1, number(event(snapshot, "nest"), "open"));
	EXPECT_STREQ("0=1", rows(event(snapshot, "call")));
}

MODULE_TEST(match_pairs_across_tasks_and_cpus)
{
	int session = session_with("scope " PAIR " name=same match=key by=key,end.value cpus=0 "
				   "tid=%d\n"
				   "scope " PAIR " name=crossed match=key..value by=key\n"
				   "scope " PAIR " name=two match=key,value", gettid());
	pid_t ender;

	need_cpus(2);
	ender = fork_held();
	if (!ender) {
		pin(1);
		run(LOAD_BEGIN, 1, .key = 9);
		run(LOAD_END, 2, .key = 1, .keys = 2, .value = 2, .step = 1);
		_exit(0);
	}
	pin(0);
	run(LOAD_BEGIN, 3, .key = 1, .keys = 3, .value = 2);
	resume(ender);
	reap(ender);
	EXPECT_STREQ("1,2=1 2,3=1", rows(peek(session, "same")));
	EXPECT_EQ(3, number(peek(session, "same"), "hits"));
	EXPECT_EQ(16384, number(peek(session, "same"), "max_open"));
	EXPECT_STREQ("2=1 3=1", rows(peek(session, "crossed")));
	EXPECT_EQ(1, count_now(session, "two"));
}

MODULE_TEST(a_target_selects_begins)
{
	const json_t *snapshot;
	int session;

	need_cpus(2);
	make_cgroup(CGROUP "/a");
	session = session_with("scope " PAIR " name=cpu cpus=0\n"
			       "scope " PAIR " name=group cgroup=" CGROUP "/a\n"
			       "scope ctload_call name=call cpus=0\n"
			       "scope ctload_call name=stranger pid=%d", start_hog(0, "hog"));
	pin(0);
	run(LOAD_CALL, 2, .hop = true);
	pin(0);
	join_cgroup(CGROUP "/a");
	run(LOAD_BEGIN, 1);
	pin(1);
	join_cgroup("");
	run(LOAD_END, 1);
	run(LOAD_PAIR, 10);
	snapshot = finish(session);
	EXPECT_EQ(1, count(event(snapshot, "cpu")));
	EXPECT_EQ(1, number(event(snapshot, "cpu"), "hits"));
	EXPECT_EQ(1, count(event(snapshot, "group")));
	EXPECT_EQ(1, count(event(snapshot, "call")));
	EXPECT_EQ(0, number(event(snapshot, "stranger"), "hits"));
	EXPECT_EQ(0, number(event(snapshot, "stranger"), "unmatched"));
}

TEST_HARNESS_MAIN
