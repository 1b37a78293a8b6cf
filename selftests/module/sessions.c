// SPDX-License-Identifier: GPL-2.0
/* The files, and the shared and private sessions behind them. */
#include <sys/stat.h>

#include "harness.h"

static int mode_of(const char *path)
{
	struct stat status;

	must(stat(path, &status), path);
	return status.st_mode & 07777;
}

static json_t *read_profile(void)
{
	return parse_snapshot(read_file(DEBUGFS "profile.json"), false);
}

MODULE_TEST(files_are_for_root_alone)
{
	EXPECT_EQ(0400, mode_of(DEBUGFS "profile"));
	EXPECT_EQ(0400, mode_of(DEBUGFS "profile.json"));
	EXPECT_EQ(0600, mode_of(DEBUGFS "control"));
	EXPECT_EQ(0400, mode_of(DEBUGFS "errors"));
	EXPECT_EQ(0600, mode_of(DEVICE));
	EXPECT_EQ(0, mode_of(PARAMETERS "used_bytes") & 0222);
}

MODULE_TEST(the_shared_session_outlives_its_descriptors)
{
	write_file(DEBUGFS "control", "count " HIT "\n");
	hit(4);
	EXPECT_EQ(4, count(event(read_profile(), HIT)));
	EXPECT_TRUE(has_line(read_file(DEBUGFS "profile"), "^" HIT " +4 "));
	write_file(DEBUGFS "control", "reset\n");
	EXPECT_EQ(0, count(event(read_profile(), HIT)));
}

MODULE_TEST(a_reader_keeps_the_snapshot_from_its_open)
{
	int early, late;

	write_file(DEBUGFS "control", "count " HIT);
	hit(1);
	early = must(open(DEBUGFS "profile.json", O_RDONLY), "open");
	hit(2);
	late = must(open(DEBUGFS "profile.json", O_RDONLY), "open");
	write_file(DEBUGFS "control", "remove *");
	EXPECT_EQ(3, count(event(parse_snapshot(read_all(late), true), HIT)));
	EXPECT_EQ(1, count(event(parse_snapshot(read_all(early), true), HIT)));
}

MODULE_TEST(reading_changes_nothing)
{
	int control = open_shared();
	const char *text;

	command(control, "count " HIT " by=key hist=value");
	run(LOAD_HIT, 10, .keys = 3, .step = 100);
	command(control, "stop");
	text = read_file(DEBUGFS "profile");
	EXPECT_STREQ(text, read_file(DEBUGFS "profile"));
	EXPECT_STREQ(text, ask(control, "dump"));
	text = read_file(DEBUGFS "profile.json");
	EXPECT_STREQ(text, ask(control, "dump json"));
	EXPECT_EQ(10, count_now(control, HIT));
}

MODULE_TEST(each_descriptor_has_its_own_reply)
{
	int first = open_shared(), second = open_shared();

	command(first, "count " HIT "\ndump json");
	try_command(second, "nonsense");
	EXPECT_TRUE(starts_with(reply(first), "{"));
	EXPECT_TRUE(starts_with(reply(second), "error: "));
}

static const json_t *load_and_finish(int session)
{
	command(session, "reset");
	pin(0);
	run(LOAD_HIT, 12, .keys = 4, .value = 1);
	run(LOAD_PAIR, 3);
	run(LOAD_CALL, 2);
	return finish(session);
}

MODULE_TEST(control_lists_the_commands_that_recreate_the_session)
{
	static const char *const names[] = { HIT, HIT "~2", "two words", "paused", "pair", "call" };
	int control = open_shared(), copy;
	const json_t *original, *recreated;

	command(control, "count ctload:ctload_h*\ncount " HIT " cpus=0 pid=%d\n"
		"count " HIT " name=\"two words\" by=key.hex sum=value rows=8 if key != 1\n"
		"count " OTHER " name=gone\nremove gone\n"
		"count " HIT " name=paused\nstop paused\n"
		"scope " PAIR " name=pair match=key again=first max_open=64\n"
		"scope ctload_call name=call counters=page-faults\n", getpid());
	copy = session_with("%s", read_file(DEBUGFS "control"));
	original = load_and_finish(control);
	recreated = load_and_finish(copy);
	ASSERT_STREQ(event_names(original), event_names(recreated));
	for (int i = 0; i < COUNT_OF(names); i++) {
		EXPECT_EQ(count(event(original, names[i])), count(event(recreated, names[i])));
		EXPECT_STREQ(rows(event(original, names[i])), rows(event(recreated, names[i])));
	}
	EXPECT_EQ(0, count(event(recreated, "paused")));
	EXPECT_EQ(9, count(event(recreated, "two words")));

	copy = session_with("%s", read_file(DEBUGFS "control"));
	EXPECT_TRUE(json_is_false(lookup(dump(copy, ""), "running")));
}

MODULE_TEST(sessions_do_not_touch_each_other)
{
	static const char events[] = "count " HIT " name=plain\ncount " HIT " name=keyed by=key";
	int kept = session_with(events), busy = session_with(events), control = open_shared();

	command(control, events);
	hit(1);
	command(busy, "reset");
	command(control, "stop");
	hit(2);
	dump(busy, "reset");
	command(control, "remove *");
	hit(4);
	EXPECT_EQ(4, count_now(busy, "keyed"));
	close(busy);
	hit(8);
	EXPECT_EQ(15, count_now(kept, "plain"));
	EXPECT_EQ(15, count_now(kept, "keyed"));
	EXPECT_STREQ("", event_names(read_profile()));
}

MODULE_TEST(the_device_can_switch_to_the_shared_session)
{
	int session = session_with("session shared\ncount " HIT);

	hit(6);
	EXPECT_EQ(6, count_now(session, HIT));
	close(session);
	EXPECT_EQ(6, count(event(read_profile(), HIT)));
}

MODULE_TEST(the_device_can_switch_back)
{
	int session = session_with("count " HIT " name=own\nsession shared");

	hit(6);
	EXPECT_STREQ("", event_names(dump(session, "")));
	command(session, "session private");
	EXPECT_EQ(6, count_now(session, "own"));
}

MODULE_TEST(a_private_session_ends_with_its_last_descriptor)
{
	long long idle = settled_bytes(), since;
	int session = session_with("count " HIT " by=key\nscope ctload_call\ncount cpu-clock");
	int copy = dup(session);
	pid_t holder;

	close(session);
	hit(2);
	EXPECT_EQ(2, count_now(copy, HIT));
	holder = fork_held();
	if (!holder)
		_exit(0);
	close(copy);
	EXPECT_GT(used_bytes(), idle);
	EXPECT_EQ(EWOULDBLOCK, try_unload_module("cputrace"));
	kill_child(holder);
	for (since = now_ns(); used_bytes() > idle;)
		keep_waiting(since, "the session's memory");
}

TEST_HARNESS_MAIN
