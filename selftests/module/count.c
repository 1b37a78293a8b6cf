// SPDX-License-Identifier: GPL-2.0
/* Plain counts: sources, names, globs, both taps, and start, stop, reset and remove. */
#include "harness.h"

#define BOTH_TAPS	"count " HIT " name=direct tap=direct\ncount " HIT " name=perf tap=perf\n"

static const char *const taps[] = { "direct", "perf" };

MODULE_TEST(hits_land_in_their_cpus_column_whoever_reads)
{
	int session;

	need_cpus(2);
	session = session_with(BOTH_TAPS);
	hit_on(0, 1234);
	hit_on(1, 4321);
	for (int reader = 0; reader < 2; reader++) {
		pin(reader);
		for (int i = 0; i < COUNT_OF(taps); i++) {
			const json_t *counted = peek(session, taps[i]);

			EXPECT_EQ(1234, on_cpu(counted, 0));
			EXPECT_EQ(4321, on_cpu(counted, 1));
			EXPECT_EQ(5555, count(counted));
			EXPECT_EQ(5555, number(counted, "hits"));
			EXPECT_EQ(0, number(counted, "missed"));
			EXPECT_STREQ(taps[i], string(counted, "tap"));
		}
	}
}

MODULE_TEST(json_has_every_member)
{
	long long start = now_ns();
	int session = session_with("count " HIT);
	const json_t *snapshot, *counted;

	hit_on(0, 3);
	sleep_ms(20);
	snapshot = dump(session, "");
	counted = event(snapshot, HIT);
	EXPECT_TRUE(json_is_true(lookup(snapshot, "running")));
	EXPECT_GE(number(snapshot, "elapsed_ns"), 20 * MS);
	EXPECT_LE(number(snapshot, "elapsed_ns"), now_ns() - start);
	EXPECT_GE(number(counted, "elapsed_ns"), 20 * MS);
	EXPECT_LE(number(counted, "elapsed_ns"), now_ns() - start);
	EXPECT_STREQ("count", string(counted, "kind"));
	EXPECT_STREQ(HIT, string(counted, "source"));
	EXPECT_STREQ("running", string(counted, "state"));
	EXPECT_EQ(0, number(counted, "filtered") + number(counted, "open"));
	EXPECT_EQ(0, number(counted, "unmatched") + length(counted, "lost"));
	EXPECT_EQ(0, length(counted, "rows"));
	EXPECT_EQ(sysconf(_SC_NPROCESSORS_ONLN), length(counted, "cpus"));
}

MODULE_TEST(perf_stat_agrees)
{
	const char *const perf[] = {
		"perf", "stat", "-x,", "-e", PLUG, "--", "sh", "-c",
		"echo 777 > /sys/module/ctplug/parameters/hits", NULL
	};
	int session, counter;

	load_module("ctplug", "");
	session = session_with("count " PLUG);
	counter = open_tracepoint_counter(PLUG);
	plug_hits(55);
	EXPECT_EQ(55, read_counter(counter));
	EXPECT_EQ(55, count_now(session, PLUG));

	command(session, "reset");
	EXPECT_TRUE(has_line(run_program(perf), "^777,," PLUG));
	EXPECT_EQ(777, count_now(session, PLUG));
}

MODULE_TEST(hits_count_in_every_context)
{
	int session = session_with(BOTH_TAPS);
	long long made = 0;

	for (int context = LOAD_TASK; context <= (HAVE_NMI ? LOAD_NMI : LOAD_IRQ); context++)
		made += run(LOAD_HIT, 50, .context = context);
	EXPECT_EQ(made, count_now(session, "direct"));
	EXPECT_EQ(made, count_now(session, "perf"));
}

MODULE_TEST(auto_takes_the_cheaper_tap)
{
	int session = session_with("count " HIT " name=plain tap=auto\n"
				   "count " HIT " name=task by=comm\n"
				   "count " HIT " name=argument by=$arg1:u64\n"
				   "count syscalls:sys_exit_close name=syscall by=ret\n"
				   "count " HIT " name=field by=key\n");
	const json_t *snapshot = dump(session, "");

	EXPECT_STREQ("direct", string(event(snapshot, "plain"), "tap"));
	EXPECT_STREQ("direct", string(event(snapshot, "task"), "tap"));
	EXPECT_STREQ("direct", string(event(snapshot, "argument"), "tap"));
	EXPECT_STREQ("direct", string(event(snapshot, "syscall"), "tap"));
	EXPECT_STREQ("perf", string(event(snapshot, "field"), "tap"));
}

MODULE_TEST(a_source_has_three_spellings)
{
	int session = session_with("count " HIT "\ncount ctload/ctload_hit\ncount ctload_hit");
	const json_t *snapshot;

	hit(7);
	snapshot = finish(session);
	EXPECT_STREQ(HIT " " HIT "~2 " HIT "~3", event_names(snapshot));
	EXPECT_EQ(7, count(event(snapshot, HIT)));
	EXPECT_EQ(7, count(event(snapshot, HIT "~2")));
	EXPECT_EQ(7, count(event(snapshot, HIT "~3")));
}

MODULE_TEST(a_glob_adds_an_event_for_each_match)
{
	int session = session_with("count ctload:ctload_[he]*\ncount ctl?ad:*_other");
	const json_t *snapshot;

	hit(3);
	run(LOAD_OTHER, 5);
	snapshot = finish(session);
	EXPECT_STREQ(END " " HIT " " OTHER, event_names(snapshot));
	EXPECT_EQ(0, count(event(snapshot, END)));
	EXPECT_EQ(3, count(event(snapshot, HIT)));
	EXPECT_EQ(5, count(event(snapshot, OTHER)));
}

MODULE_TEST(a_glob_adds_all_or_none)
{
	int session = open_private();

	/* ctload_record and ctload_shadow have no such field. */
	EXPECT_TRUE(refused(session, "count ctload:* by=key", 0, "key"));
	EXPECT_STREQ("", event_names(dump(session, "")));
}

MODULE_TEST(events_on_one_source_keep_their_own_numbers)
{
	int session = session_with("count " HIT " name=early");

	hit(10);
	command(session, "count " HIT " name=late");
	hit(5);
	EXPECT_EQ(15, count_now(session, "early"));
	EXPECT_EQ(5, count_now(session, "late"));
	command(session, "remove early");
	hit(1);
	EXPECT_STREQ("late", event_names(dump(session, "")));
	EXPECT_EQ(6, count_now(session, "late"));
	command(session, "count " HIT " name=early");
	EXPECT_EQ(0, count_now(session, "early"));
}

MODULE_TEST(stop_keeps_and_reset_zeroes)
{
	static const char *const names[] = { "direct", "perf", "keyed" };
	int session = session_with(BOTH_TAPS "count " HIT " name=keyed by=pid");
	const json_t *stopped;

	hit(10);
	stopped = finish(session);
	EXPECT_TRUE(json_is_false(lookup(stopped, "running")));
	EXPECT_STREQ("stopped", string(event(stopped, "perf"), "state"));
	hit(100);
	sleep_ms(10);
	EXPECT_TRUE(json_equal(stopped, dump(session, "")));

	command(session, "start");
	hit(1);
	for (int i = 0; i < COUNT_OF(names); i++) {
		EXPECT_EQ(11, count_now(session, names[i]));
		EXPECT_EQ(0, number(peek(session, names[i]), "missed"));
	}
	command(session, "reset");
	hit(2);
	for (int i = 0; i < COUNT_OF(names); i++) {
		EXPECT_EQ(2, count_now(session, names[i]));
		EXPECT_EQ(2, number(peek(session, names[i]), "hits"));
	}
}

MODULE_TEST(reset_restarts_the_clock_and_keeps_the_state)
{
	int session = session_with("count " HIT);
	const json_t *snapshot;
	long long start;

	sleep_ms(50);
	start = now_ns();
	command(session, "reset");
	snapshot = dump(session, "");
	EXPECT_LE(number(snapshot, "elapsed_ns"), now_ns() - start);
	EXPECT_LE(number(event(snapshot, HIT), "elapsed_ns"), now_ns() - start);

	command(session, "stop\nreset");
	hit(1);
	snapshot = dump(session, "");
	EXPECT_EQ(0, number(snapshot, "elapsed_ns"));
	EXPECT_EQ(0, count(event(snapshot, HIT)));
}

MODULE_TEST(enable_and_disable_mean_start_and_stop)
{
	int session = session_with("count " HIT "\ndisable\ndisable");

	hit(1);
	command(session, "enable\nenable");
	hit(2);
	command(session, "disable ctload:*");
	hit(4);
	command(session, "enable ctload:*");
	hit(8);
	EXPECT_EQ(10, count(finish_one(session)));
}

MODULE_TEST(events_added_to_a_stopped_session_start_stopped)
{
	int session = session_with("stop\ncount " HIT);

	hit(1);
	EXPECT_STREQ("stopped", string(peek(session, HIT), "state"));
	command(session, "start");
	hit(2);
	EXPECT_EQ(2, count(finish_one(session)));
}

MODULE_TEST(commands_take_globs)
{
	int session = session_with("count " HIT " name=a1\ncount " HIT " name=a2 by=pid\n"
				   "count " HIT " name=b1\ncount " HIT " name=b2 by=pid");

	hit(1);
	command(session, "stop a*");
	hit(2);
	command(session, "reset ?2");
	hit(4);
	command(session, "start a[2-9]");
	hit(8);
	EXPECT_EQ(1, count_now(session, "a1"));
	EXPECT_EQ(8, count_now(session, "a2"));
	EXPECT_EQ(15, count_now(session, "b1"));
	EXPECT_EQ(12, count_now(session, "b2"));
	EXPECT_TRUE(json_is_true(lookup(dump(session, ""), "running")));

	EXPECT_STREQ("b1 b2", event_names(dump(session, "reset b*")));
	EXPECT_EQ(0, count_now(session, "b1"));
	EXPECT_EQ(8, count_now(session, "a2"));
	command(session, "remove *1");
	EXPECT_STREQ("a2 b2", event_names(dump(session, "")));
}

MODULE_TEST(a_weighted_tracepoint_counts_hits)
{
	int session = session_with("stop\n"
				   "count sched:sched_stat_runtime name=direct tap=direct\n"
				   "count sched:sched_stat_runtime name=perf tap=perf\n"
				   "count sched:sched_stat_runtime name=weight sum=period,runtime\n"
				   "start");
	const json_t *snapshot, *weight;

	run(LOAD_PAIR, 20, .spin_us = 2000, .sleep_us = 100);
	snapshot = finish(session);
	weight = row(event(snapshot, "weight"), "");
	EXPECT_GE(count(event(snapshot, "direct")), 20);
	EXPECT_GE(count(event(snapshot, "perf")), 20);
	/* The task ran for 40,000,000 ns. */
	EXPECT_LT(count(event(snapshot, "direct")), 100000);
	EXPECT_LT(count(event(snapshot, "perf")), 100000);
	EXPECT_GE(number(weight, "values/period/sum"), 20 * MS);
	EXPECT_EQ(number(weight, "values/runtime/sum"), number(weight, "values/period/sum"));
}

MODULE_TEST(a_tracepoint_about_another_task_counts_once)
{
	int session = session_with("stop\n"
				   "count sched:sched_waking name=waking by=pid if pid == %d\n"
				   "start", getpid());
	long long seen;

	run(LOAD_PAIR, 50, .sleep_us = 2000);
	seen = count_now(session, "waking");
	/* A sleep that is over before it starts needs no waking. */
	EXPECT_GE(seen, 25);
	EXPECT_LT(seen, 75);
}

TEST_HARNESS_MAIN
