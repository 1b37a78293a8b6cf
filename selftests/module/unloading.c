// SPDX-License-Identifier: GPL-2.0
/* A traced module that comes and goes, and cputrace going under load. */
#include "harness.h"

MODULE_TEST(wait_counts_from_init_on_and_across_reloads)
{
	int session = session_with("count " PLUG " wait\n"
				   "count " PLUG " name=keyed wait by=$arg1:u64");

	EXPECT_STREQ("waiting", string(peek(session, PLUG), "state"));
	load_module("ctplug", "init_hits=10 exit_hits=4");
	EXPECT_STREQ("running", string(peek(session, PLUG), "state"));
	EXPECT_EQ(10, count_now(session, PLUG));
	plug_hits(100);
	EXPECT_EQ(0, try_unload_module("ctplug"));
	EXPECT_STREQ("waiting", string(peek(session, PLUG), "state"));
	EXPECT_EQ(114, count_now(session, PLUG));
	load_module("ctplug", "init_hits=1000");
	EXPECT_EQ(1114, count_now(session, PLUG));
	EXPECT_STREQ("0=557 1=557", rows(peek(session, "keyed")));
}

MODULE_TEST(wait_survives_an_init_that_fails)
{
	int session = session_with("count " PLUG " wait");

	EXPECT_EQ(ENODEV, try_load_module("ctplug", "init_hits=3 fail=1"));
	EXPECT_STREQ("waiting", string(peek(session, PLUG), "state"));
	load_module("ctplug", "init_hits=4");
	EXPECT_EQ(7, count(finish_one(session)));
}

MODULE_TEST(a_waiting_event_obeys_commands)
{
	int session = session_with("count " PLUG " wait name=stopped\nstop stopped\n"
				   "count " PLUG " wait name=gone\nremove gone");

	load_module("ctplug", "init_hits=3");
	EXPECT_STREQ("stopped", string(peek(session, "stopped"), "state"));
	command(session, "start");
	plug_hits(5);
	EXPECT_EQ(5, count(finish_one(session)));
}

MODULE_TEST(wait_serves_anchors_but_not_functions)
{
	int session = session_with("scope anchor:ctplug_region name=anchor wait");

	EXPECT_TRUE(refused(session, "count kprobe:ctplug_call wait", EINVAL, "wait"));
	for (int loads = 1; loads <= 2; loads++) {
		load_module("ctplug", "init_hits=3");
		plug_hits(2);
		unload_module("ctplug");
		EXPECT_EQ(5 * loads, count_now(session, "anchor"));
	}
}

MODULE_TEST(the_direct_tap_lets_a_module_go_and_keeps_its_numbers)
{
	static const char *const names[] = { "point", "probe", "call", "anchor" };
	int session;

	load_module("ctplug", "");
	session = session_with("count ctplug:* name=point\ncount kprobe:ctplug_call name=probe\n"
			       "scope ctplug_call name=call\nscope anchor:ctplug_region name=anchor");
	plug_hits(6);
	ASSERT_EQ(0, try_unload_module("ctplug"));
	for (int i = 0; i < COUNT_OF(names); i++) {
		const json_t *orphan = peek(session, names[i]);
		const char *state = string(orphan, "state");

		EXPECT_EQ(6, count(orphan));
		EXPECT_TRUE(!strcmp(state, "waiting") ||
			    (!strcmp(state, "failed") && *string(orphan, "error")))
			TH_LOG("%s is %s", names[i], state);
	}

	load_module("ctplug", "");
	command(session, "count " PLUG " name=point2\ncount kprobe:ctplug_call name=probe2");
	plug_hits(2);
	EXPECT_EQ(2, count_now(session, "point2"));
	EXPECT_EQ(2, count_now(session, "probe2"));
}

MODULE_TEST(the_perf_tap_pins_the_module_until_removed)
{
	int session;

	load_module("ctplug", "");
	session = session_with("count " PLUG " by=key");
	EXPECT_EQ(EWOULDBLOCK, try_unload_module("ctplug"));
	plug_hits(2);
	EXPECT_STREQ("0=1 1=1", rows(peek(session, PLUG)));
	command(session, "remove *");
	unload_module("ctplug");
}

MODULE_TEST(the_traced_module_goes_under_load)
{
	int session = session_with("count " PLUG " wait\ncount " PLUG " name=keyed wait by=stack\n"
				   "scope anchor:ctplug_region wait");

	for (int round = 0; round < 4; round++) {
		long long before = count_now(session, "keyed"), since = now_ns();

		load_module("ctplug", "flood=1");
		command(session, "scope ctplug_call name=call%d", round);
		while (count_now(session, "keyed") == before)
			keep_waiting(since, "the flood");
		ASSERT_EQ(0, try_unload_module("ctplug"));
	}
	EXPECT_EQ(count_now(session, PLUG), number(event(finish(session), "keyed"), "hits"));
}

MODULE_TEST(cputrace_goes_under_load)
{
	pid_t sleeper = 0;

	load_module("ctplug", "flood=1");
	start_flood(-1, (struct load_request){ .count = 1000, .keys = 9, .noise = LOAD_IRQ });
	for (int round = 0; round < 3; round++) {
		reload("tracepoints=sched:*,syscalls:sys_enter_ioctl,ctplug:* sample_hz=200");
		close(session_with("session shared\ncount " HIT " by=key,stack\n"
				   "count " HIT " pid=%d\nscope ctplug_call\nscope ctload_call\n"
				   "scope anchor:ctplug_region\nscope task:offcpu\n"
				   "scope " PAIR " counters=cpu-time", getpid()));
		/* It returns from the function when the probe has long gone. */
		if (!round) {
			sleeper = fork_child();
			if (!sleeper) {
				run(LOAD_CALL, 1, .gate = true);
				_exit(0);
			}
			await_gate(1);
		}
		EXPECT_TRUE(has(read_file(DEBUGFS "profile"), PLUG));
	}
	unload_module("cputrace");
	release_gate();
	reap(sleeper);
	EXPECT_EQ(0, try_unload_module("ctplug"));
}

MODULE_TEST(an_open_file_keeps_cputrace_loaded)
{
	static const char *const files[] = { "profile", "profile.json", "control", "errors" };

	for (int i = 0; i < COUNT_OF(files); i++) {
		int fd = must(open(format(DEBUGFS "%s", files[i]), O_RDONLY), files[i]);

		ASSERT_EQ(EWOULDBLOCK, try_unload_module("cputrace"));
		close(fd);
	}
}

MODULE_TEST(a_module_with_anchors_needs_no_cputrace)
{
	int session;

	reload("");
	unload_module("cputrace");
	load_module("ctplug", "init_hits=5");
	reload("");
	session = session_with("scope anchor:ctplug_region");
	plug_hits(2);
	EXPECT_EQ(2, count(finish_one(session)));
}

TEST_HARNESS_MAIN
