// SPDX-License-Identifier: GPL-2.0
/* What a write may hold, and how replies are read. */
#include "harness.h"

MODULE_TEST(untidy_text_works_like_clean_text)
{
	static const char *const forms[] = {
		"count " HIT " name=a\ncount " HIT " name=b if key == 0\n",
		"count " HIT " name=a\ncount " HIT " name=b if key == 0",
		"count " HIT " name=a\r\ncount " HIT " name=b if key == 0\r\n",
		"\uFEFFcount " HIT " name=a\ncount " HIT " name=b if key == 0\n",
		"\n \t\n# count " OTHER "\ncount " HIT " name=a\n\r\n\t# b\n"
		"count " HIT " name=b if key==0\n\n",
		"  count\t" HIT "  \tname=a \r\n\tcount " HIT "\tname=b\tif\tkey\t==\t0 \t\n",
		"count " HIT " name=a # the first\ncount " HIT " name=b if key == 0 # the second",
	};
	/* Keeps the source attached, which saves time. */
	int keeper = session_with("count " HIT " tap=perf");

	for (int i = 0; i < COUNT_OF(forms); i++) {
		int session = session_with("%s", forms[i]);
		const json_t *snapshot;

		run(LOAD_HIT, 4, .keys = 2);
		snapshot = dump(session, "");
		EXPECT_STREQ("a b", event_names(snapshot));
		EXPECT_EQ(4, count(event(snapshot, "a")));
		EXPECT_EQ(2, count(event(snapshot, "b")));
		close(session);
	}
	close(keeper);
}

MODULE_TEST(a_write_without_commands_is_fine)
{
	int session = open_private();

	EXPECT_STREQ("", ask(session, "\n"));
	EXPECT_STREQ("", ask(session, "# nothing"));
	EXPECT_EQ(0, try_write(session, "", 0));
}

MODULE_TEST(quotes_protect_spaces_and_commas)
{
	int session;

	make_cgroup(CGROUP "/a b,c");
	session = session_with("count " HIT " name=\"my hits, #1\" cgroup=\"" CGROUP "/a b,c\"");
	hit(1);
	join_cgroup(CGROUP "/a b,c");
	hit(2);
	EXPECT_EQ(2, count(event(dump(session, "\"my hits, #1\""), "my hits, #1")));
	command(session, "remove \"my hits*\"");
	EXPECT_STREQ("", event_names(dump(session, "")));
}

MODULE_TEST(lines_apply_in_order_up_to_the_first_refusal)
{
	int session = open_private();

	EXPECT_TRUE(refused(session, "count " HIT " name=a\ncount " HIT " name=b\nremove a\n"
			    "count ctload:nothing\ncount " HIT " name=c\n", ENOENT, "nothing"));
	EXPECT_TRUE(has(at_caret(), "nothing"));
	hit(3);
	EXPECT_STREQ("b", event_names(dump(session, "")));
	EXPECT_EQ(3, count_now(session, "b"));
}

MODULE_TEST(each_write_replaces_the_reply)
{
	int session = session_with("count " HIT);
	char start[4] = "";

	EXPECT_STREQ("", reply(session));
	command(session, "dump json");
	ASSERT_EQ(1, read(session, start, 1));
	EXPECT_STREQ("{", start);
	EXPECT_TRUE(starts_with(ask(session, "dump"), "# running"));
	EXPECT_STREQ("", reply(session));
	command(session, "dump");
	EXPECT_STREQ("", ask(session, "reset"));
}

MODULE_TEST(a_reply_can_be_read_a_byte_at_a_time)
{
	int session = session_with("count " HIT " by=comm\nstop");
	const char *whole = ask(session, "dump json");
	char byte;

	command(session, "dump json");
	while (read(session, &byte, 1) == 1)
		ASSERT_EQ(*whole++, byte);
	EXPECT_STREQ("", whole);
}

MODULE_TEST(the_reply_is_the_snapshot_at_the_write)
{
	int session = session_with("count " HIT);

	hit(1);
	command(session, "dump json reset");
	hit(10);
	EXPECT_EQ(1, count(event(parse_snapshot(reply(session), true), HIT)));
	EXPECT_TRUE(has_line(ask(session, "dump reset"), "^" HIT " +10 "));
	EXPECT_EQ(0, count(event(parse_snapshot(ask(session, "dump reset json"), true), HIT)));
}

MODULE_TEST(dump_needs_a_descriptor_that_can_read)
{
	int control = open_shared();

	command(control, "count " HIT);
	hit(5);
	EXPECT_NE(0, try_write_file(DEBUGFS "control", "dump reset"));
	EXPECT_TRUE(has_line(read_file(DEBUGFS "errors"), "^error: .*read"));
	EXPECT_NE(0, try_write_file(DEVICE, "session shared\ndump json reset"));
	EXPECT_EQ(5, count_now(control, HIT));
}

MODULE_TEST(a_refused_dump_resets_nothing)
{
	int session = session_with("count " HIT " by=key\nscope ctload_call name=call");

	hit(3);
	run(LOAD_CALL, 2);
	EXPECT_TRUE(refused(session, "dump reset counter=typo", 0, "typo"));
	EXPECT_TRUE(refused(session, "dump reset open", EINVAL, "open"));
	EXPECT_STREQ("0=3", rows(peek(session, HIT)));
	EXPECT_EQ(2, count_now(session, "call"));
}

MODULE_TEST(receipts_tell_what_each_line_changed)
{
	int session = session_with("count " HIT);

	EXPECT_STREQ("added 2 " HIT "~2\nadded 4 a b\nwas_running 5 a b\n",
		     ask(session, "session receipts\ncount " HIT "\n\ncount " HIT " name=\"a b\"\n"
				  "stop a*\nremove *~2"));
	EXPECT_STREQ("was_running 2 " HIT "\nwas_stopped 2 a b\nwas_running 2\n",
		     ask(session, "session receipts\nstop"));
	EXPECT_STREQ("", ask(session, "count " HIT "\nstart"));
}

MODULE_TEST(receipts_give_the_line_and_column_of_a_refusal)
{
	int session = open_private();

	EXPECT_EQ(EEXIST, try_command(session, "session receipts\r\ncount " HIT " name=a\r\n"
					       "count " HIT " name=a\r\nstop"));
	EXPECT_TRUE(starts_with(reply(session), format("added 2 a\nrefused 3 %zu\nerror: ",
						       sizeof("count " HIT " name="))));
	EXPECT_FALSE(has(read_file(DEBUGFS "errors"), "refused 3"));
	EXPECT_TRUE(refused(session, "stop absent", ENOENT, "absent"));
}

#define THREE_KINDS "count " HIT " name=plain\ncount " HIT " name=rows by=key\n" \
		    "scope ctload_call name=calls"

static void load_three_kinds(int times)
{
	hit(times);
	run(LOAD_CALL, times);
}

static const char *three_counts(int session, const char *words)
{
	const json_t *snapshot = dump(session, words);

	return format("%lld %lld %lld", count(event(snapshot, "plain")),
		      count(event(snapshot, "rows")), count(event(snapshot, "calls")));
}

MODULE_TEST(a_held_reset_waits_for_commit_or_rollback)
{
	int session = session_with(THREE_KINDS);

	load_three_kinds(3);
	command(session, "session hold\ndump reset");
	load_three_kinds(10);
	EXPECT_STREQ("13 13 13", three_counts(session, ""));
	command(session, "session rollback");
	command(session, "session hold\ndump reset");
	load_three_kinds(5);
	command(session, "stop\nsession commit\nsession rollback");
	EXPECT_STREQ("5 5 5", three_counts(session, "reset"));
	command(session, "session rollback");
	EXPECT_STREQ("0 0 0", three_counts(session, ""));
}

MODULE_TEST(a_held_reset_is_in_exactly_one_dump_whatever_others_do)
{
	int other = open_shared(), holder = session_with("session shared\n" THREE_KINDS);

	load_three_kinds(3);
	command(holder, "session hold\ndump reset");
	close(holder);
	holder = open_shared();
	EXPECT_TRUE(has_line(ask(holder, "session hold\ndump reset"), "^rows +3 "));
	load_three_kinds(4);
	EXPECT_STREQ("4 4 4", three_counts(other, "reset"));
	EXPECT_TRUE(refused(holder, "session rollback", ESTALE, "taken effect"));

	load_three_kinds(2);
	command(holder, "session hold\ndump reset");
	command(other, "remove rows");
	hit(1);
	command(holder, "session commit");
	EXPECT_EQ(1, count_now(other, "plain"));
}

MODULE_TEST(rollbacks_take_bounded_memory)
{
	int session = session_with("count " HIT " by=key hist=value");
	long long before = settled_bytes(), after_few = 0;
	const json_t *hits;

	pin(0);
	for (int i = 0; i < 50; i++) {
		run(LOAD_HIT, 6, .keys = 3, .value = 10, .step = 1);
		command(session, "session hold\ndump reset\nsession rollback");
		if (i == 4)
			after_few = settled_bytes();
	}
	EXPECT_EQ(after_few, settled_bytes());
	hits = event(dump(session, "reset"), HIT);
	EXPECT_STREQ("0=100 1=100 2=100", rows(hits));
	EXPECT_EQ(50 * (10 + 13), number(row(hits, "0"), "values/value/sum"));
	EXPECT_EQ(before, settled_bytes());
}

MODULE_TEST(a_write_takes_a_mebibyte)
{
	char *text = repeat("# a comment of thirty-two bytes\n", 32768 + 1);
	int session = open_private();

	snprintf(text + (1 << 20) - 32, 33, "%-31s\n", "count " HIT);
	EXPECT_EQ(0, try_write(session, text, 1 << 20));
	EXPECT_STREQ(HIT, event_names(dump(session, "")));
	EXPECT_EQ(E2BIG, try_write(session, text, (1 << 20) + 1));
	EXPECT_TRUE(starts_with(reply(session), "error: "));
	EXPECT_STREQ(HIT, event_names(dump(session, "")));
}

MODULE_TEST(bad_buffers_are_refused)
{
	int session = session_with("count " HIT "\ndump json");
	void *page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT_EQ(-1, read(session, page, 100));
	EXPECT_EQ(EFAULT, errno);
	EXPECT_EQ(EFAULT, try_write(session, page, 100));
	EXPECT_STREQ(HIT, event_names(dump(session, "")));
}

TEST_HARNESS_MAIN
