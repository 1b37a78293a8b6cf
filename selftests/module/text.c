// SPDX-License-Identifier: GPL-2.0
/* The layout of the text. */
#include "harness.h"

/* The whole line that holds the first occurrence of "part". */
static const char *line_with(const char *text, const char *part)
{
	const char *start = strstr(text, part);

	if (!start)
		fail("no line holds \"%s\"", part);
	while (start > text && start[-1] != '\n')
		start--;
	return format("%.*s", (int)strcspn(start, "\n"), start);
}

static int end_column(const char *text, const char *part)
{
	const char *line = line_with(text, part);

	return strstr(line, part) - line + strlen(part);
}

static bool comes_before(const char *text, const char *first, const char *second)
{
	return has(text, first) && strstr(text, first) < strstr(text, second);
}

static const char *final_text(int session)
{
	return ask(session, "stop\ndump");
}

MODULE_TEST(the_table)
{
	const char *text;
	int session;

	need_cpus(2);
	session = session_with("count " HIT "\ncount " OTHER " name=o");
	hit_on(0, 123456);
	hit_on(1, 987);
	run(LOAD_OTHER, 54);
	text = ask(session, "dump");
	EXPECT_TRUE(has_line(text, "^# running, [0-9]+\\.[0-9]{3} s\nEVENT +COUNT +CPU0 +CPU1"));
	EXPECT_TRUE(has_line(text, "^" HIT " +124443 +123456 +987( +0)*$"));
	EXPECT_TRUE(has_line(text, "^o +54 +0 +54( +0)*$"));
	EXPECT_EQ(end_column(text, "COUNT"), end_column(text, "124443"));
	EXPECT_EQ(end_column(text, "CPU0"), end_column(text, "123456"));
	EXPECT_EQ(4, occurrences(text, "\n"));
	EXPECT_TRUE(has_line(final_text(session), "^# stopped, [0-9]+\\.[0-9]{3} s$"));
}

MODULE_TEST(rows_are_aligned_and_the_largest_comes_first)
{
	int session = session_with("count " HIT " by=comm\ncount " OTHER);
	const char *text;

	set_comm("few");
	hit(7);
	set_comm("most");
	hit(12000);
	set_comm("some");
	hit(345);
	text = final_text(session);
	EXPECT_TRUE(has_line(text, "^$\n# " HIT " by comm"));
	EXPECT_TRUE(comes_before(text, OTHER, "by comm"));
	text = strstr(text, "by comm");
	ASSERT_NE(NULL, text);
	EXPECT_TRUE(has_line(text, "^ *12000 +most\n +345 +some\n +7 +few$"));
	EXPECT_EQ(end_column(text, "12000"), end_column(text, "345"));
	EXPECT_EQ(end_column(text, "most"), end_column(text, "some"));
}

/* Unicode's Bidi_Control property, and the byte order mark. */
MODULE_TEST(no_direction_control_is_printed)
{
	static const char *const marks[] = {
		"\u061c", "\u200e", "\u200f", "\u202a", "\u202b", "\u202c", "\u202d", "\u202e",
		"\u2066", "\u2067", "\u2068", "\u2069", "\ufeff",
	};
	int session = session_with("count " HIT " by=comm");

	for (int i = 0; i < COUNT_OF(marks); i++) {
		const char *escaped = "";

		for (const char *byte = marks[i]; *byte; byte++)
			escaped = format("%s\\x%02x", escaped, *byte & 0xff);
		set_comm(format("a%sb", marks[i]));
		hit(1);
		EXPECT_TRUE(has(ask(session, "dump"), format(" a%sb\n", escaped)));
		EXPECT_FALSE(has(ask(session, "dump json"), marks[i]));
		EXPECT_EQ(1, count(row(peek(session, HIT), format("a%sb", marks[i]))));
	}
}

MODULE_TEST(a_sum_orders_the_rows)
{
	int session = session_with("count " HIT " by=comm sum=value");
	const char *text;

	set_comm("often");
	run(LOAD_HIT, 50, .value = 3);
	set_comm("heavy");
	run(LOAD_HIT, 2, .value = 401, .step = 20);
	text = final_text(session);
	EXPECT_TRUE(comes_before(text, "heavy", "often"));
	EXPECT_TRUE(has(text, "822") && has(text, "411") && has(text, "401") && has(text, "421"));
	EXPECT_STREQ("heavy", key_text(nth_row(peek(session, HIT), 0)));
}

MODULE_TEST(time_orders_the_rows_of_a_scope)
{
	int session = session_with("scope ctload_call by=comm");
	const json_t *first, *second;
	const char *text;

	set_comm("often");
	run(LOAD_CALL, 20);
	set_comm("lengthy");
	run(LOAD_CALL, 1, .sleep_us = 100000);
	first = nth_row(finish_one(session), 0);
	second = nth_row(peek(session, "ctload_call"), 1);
	EXPECT_GE(number(first, "values/time_ns/sum"), number(second, "values/time_ns/sum"));
	text = final_text(session);
	EXPECT_TRUE(comes_before(text, key_text(first), key_text(second)));
	EXPECT_TRUE(has_line(text, "[0-9] ?ms"));
	EXPECT_TRUE(has_line(text, "p50|P50") && has_line(text, "p99|P99"));
}

MODULE_TEST(histogram_bars_fold_to_powers_of_two)
{
	int session = session_with("count " HIT " hist=value");
	const char *text;

	/* 64 to 127 are four buckets in JSON. */
	run(LOAD_HIT, 64, .value = 64, .step = 1);
	run(LOAD_HIT, 13, .value = 64);
	run(LOAD_HIT, 19, .value = 300);
	text = final_text(session);
	EXPECT_TRUE(has_line(text, "64\\b.*12[78]\\b.* 77\\b"));
	EXPECT_TRUE(has_line(text, "256\\b.*51[12]\\b.* 19\\b"));
	EXPECT_TRUE(has_line(text, " 77\\b.*([#*@=]{20}|(█){20})"));
	EXPECT_FALSE(has_line(text, " 19\\b.*([#*@=]{20}|(█){20})"));
}

MODULE_TEST(a_profile_has_percentages)
{
	int session = session_with("count cpu-clock name=cpu hz=999 by=func");

	for (int i = 0; i < 1000 && count_now(session, "cpu") < 200; i++)
		run(LOAD_BURN, 10, .loops = 200000);
	EXPECT_TRUE(has_line(final_text(session), "[0-9.]+%.* ctload_burn_long \\[ctload\\]"));
}

MODULE_TEST(a_stack_shows_its_frames_leaf_first)
{
	int session = session_with("count " HIT " by=stack");
	const char *text;

	run(LOAD_PATH, 1, .key = 1 | 2 << 2, .depth = 2);
	text = final_text(session);
	EXPECT_TRUE(comes_before(text, "ctload_path_2 [ctload]", "ctload_path_1 [ctload]"));
}

MODULE_TEST(losses_and_open_scopes_are_shown)
{
	int session = session_with("scope " PAIR " name=pair");
	const char *text;

	run(LOAD_END, 31);
	run(LOAD_BEGIN, 18);
	text = final_text(session);
	EXPECT_TRUE(has_line(text, "replaced\\W+17\\b|\\b17\\W+(lost\\W+)?replaced"));
	EXPECT_TRUE(has_line(text, "unmatched\\W+31\\b|\\b31\\W+unmatched"));
	EXPECT_TRUE(has_line(text, "open\\W+1\\b|\\b1\\W+(still )?open"));
	EXPECT_TRUE(has(text, "oldest"));
}

TEST_HARNESS_MAIN
