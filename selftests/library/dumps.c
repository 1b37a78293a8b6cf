// SPDX-License-Identifier: GPL-2.0
/* Dumps: their formats and filters, odd names, and streams that fail. */
#include <fnmatch.h>

#include "check.h"
#include "kselftest_harness.h"

static void load(void)
{
	cputrace_start();
	for (int i = 0; i < 3; i++)
		pass_through("db.read", CPUTRACE_PAGE_FAULTS | CPUTRACE_CONTEXT_SWITCHES);
	pass_through("db.write", CPUTRACE_CPU_TIME);
	pass_through("net[0]", 0);
	cputrace_stop();
}

static size_t count_events(const char *glob)
{
	json_object *dump = take_dump(0, glob);
	size_t count = json_object_array_length(json_object_object_get(dump, "events"));

	json_object_put(dump);
	return count;
}

TEST(a_dump_changes_nothing_and_streams_equal_strings)
{
	load();
	for (unsigned int format = CPUTRACE_TEXT; format <= CPUTRACE_JSON; format++) {
		char *first = cputrace_dump_string(format, NULL, NULL), *second;
		size_t length;
		FILE *stream = open_memstream(&second, &length);

		ASSERT_EQ(cputrace_dump(stream, format, NULL, NULL), 0);
		EXPECT_STREQ(first, second);
		fclose(stream);
		free(first);
		free(second);
	}
	EXPECT_FALSE(leaked());
}

TEST(text_has_the_table_and_the_values)
{
	static const char expected[] =
		"# stopped, *.??? s\n"
		"EVENT * COUNT * OPEN * TIME_NS\n"
		"db.read * 3 * 0 *\n"
		"# db.read\n"
		"  calls: ? with a context switch, ? without\n"
		"  VALUE * SUM * AVG * MIN * MAX\n"
		"  time_ns *\n"
		"  context_switches *\n"
		"  page_faults * p99 *|#*|\n\n"
		"# db.write\n*";
	char *text;

	load();
	text = cputrace_dump_string(CPUTRACE_TEXT, NULL, NULL);
	EXPECT_EQ(fnmatch(expected, text, 0), 0)
		TH_LOG("%s", text);
	free(text);
}

TEST(the_hits_show_a_call_that_was_counted_twice)
{
	struct cputrace_call call, copy;
	json_object *dump, *event;
	char *text;

	cputrace_start();
	cputrace_begin(&call, "twice", 0);
	copy = call;
	cputrace_end(&call);
	cputrace_end(&copy);
	text = cputrace_dump_string(CPUTRACE_JSON | CPUTRACE_RESET, NULL, NULL);
	dump = json_tokener_parse(text);
	event = find_event(dump, "twice");
	EXPECT_EQ(figure_of(event, "/hits"), 1);
	EXPECT_EQ(figure_of(event, "/count"), 2);
	EXPECT_FALSE(hits_add_up(event));
	EXPECT_NE(strstr(text, "ended twice"), NULL);
	json_object_put(dump);
	free(text);

	pass_through("twice", 0);
	EXPECT_EQ(figure("twice", "/hits"), 1);
}

TEST(filter_by_scope)
{
	load();
	EXPECT_EQ(count_events(NULL), 3);
	EXPECT_EQ(count_events("db.*"), 2);
	EXPECT_EQ(count_events("db.[r]ea?"), 1);
	EXPECT_EQ(count_events("net[0]"), 1);
	EXPECT_EQ(count_events("db"), 0);
}

TEST(columns_describe_the_values_that_are_shown)
{
	char *text;

	load();
	text = cputrace_dump_string(CPUTRACE_JSON, "db.write", NULL);
	EXPECT_NE(strstr(text, "\"columns\": [{\"name\": \"time_ns\", \"role\": \"value\""), NULL);
	EXPECT_NE(strstr(text, "\"value\": \"cpu_time_ns\", \"type\": \"u64\"}]"), NULL);
	free(text);
}

TEST(filter_by_counter)
{
	static const char *const spellings[] = { "page-faults", "page_faults" };
	static const char *const others[] = {
		"time", "time_ns", "cycles", "cpu-cycles", "cpu_cycles", "instructions",
		"cache-misses", "branch-misses", "context-switches", "cpu-time", "cpu_time_ns",
	};

	load();
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		char *text = cputrace_dump_string(CPUTRACE_JSON, "db.read", spellings[i]);
		json_object *dump = parse_dump(text);

		EXPECT_GE(figure_of(dump, "/events/0" VALUES "page_faults/sum"), 0);
		EXPECT_EQ(figure_of(dump, "/events/0" VALUES "context_switches"), NO_FIGURE);
		json_object_put(dump);
		free(text);
	}
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		char *text = cputrace_dump_string(CPUTRACE_TEXT, NULL, others[i]);

		ASSERT_NE(text, NULL);
		EXPECT_EQ(strstr(text, "page_faults"), NULL);
		free(text);
	}
}

TEST(reset_takes_only_what_it_shows)
{
	json_object *dump;

	load();
	dump = take_dump(CPUTRACE_RESET, "db.read");
	EXPECT_EQ(figure_of(dump, "/events/0/count"), 3);
	EXPECT_EQ(figure("db.read", "/count"), 0);
	EXPECT_EQ(figure("db.read", "/elapsed_ns"), 0);
	EXPECT_EQ(figure("db.write", "/count"), 1);
	EXPECT_GT(figure("db.write", "/elapsed_ns"), 0);
	json_object_put(dump);
}

TEST(bad_arguments_reset_nothing)
{
	load();
	EXPECT_EQ(cputrace_dump(NULL, CPUTRACE_RESET, NULL, NULL), -EINVAL);
	EXPECT_EQ(cputrace_dump(stdout, CPUTRACE_RESET | 2, NULL, NULL), -EINVAL);
	EXPECT_EQ(cputrace_dump(stdin, CPUTRACE_RESET, NULL, NULL), -EBADF);
	EXPECT_EQ(cputrace_dump_string(CPUTRACE_RESET, NULL, "cycle"), NULL);
	EXPECT_EQ(errno, EINVAL);
	EXPECT_EQ(figure("db.read", "/count"), 3);
}

TEST(a_failed_write_raises_no_signal_and_loses_nothing)
{
	FILE *full = fopen("/dev/full", "w"), *broken;
	char *before;
	int ends[2];

	ASSERT_EQ(pipe(ends), 0);
	close(ends[0]);
	broken = fdopen(ends[1], "w");
	signal(SIGPIPE, SIG_DFL);
	load();
	before = cputrace_dump_string(CPUTRACE_JSON, NULL, NULL);
	EXPECT_EQ(cputrace_dump(full, CPUTRACE_RESET, NULL, NULL), -ENOSPC);
	EXPECT_EQ(cputrace_dump(broken, CPUTRACE_RESET, "db.*", NULL), -EPIPE);
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, before));
	free(before);
}

TEST(odd_names_stay_text)
{
	static const char *const names[][3] = {
		/* given, in parsed JSON, in text */
		{ "a\"b\\c", "a\"b\\c", "\na\"b\\c " },
		{ "two\nlines\x1b", "two\nlines\x1b", "\ntwo\\x0alines\\x1b " },
		{ "\xff", "\\xff", "\n\\xff " },
		{ "\\xff", "\\x5cxff", "\n\\x5cxff " },
		{ "caf\xc3\xa9", "caf\xc3\xa9", "\ncaf\xc3\xa9 " },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\n\\xed\\xa0\\x80 " },
		{ "\xe0\x9f\xbf", "\\xe0\\x9f\\xbf", "\n\\xe0\\x9f\\xbf " },
		{ "%s%n", "%s%n", "\n%s%n " },
		{ "", "", "\n   " },
	};
	json_object *dump;

	cputrace_start();
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		pass_through(names[i][0], 0);
	dump = take_dump(0, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		EXPECT_EQ(figure_of(find_event(dump, names[i][1]), "/count"), 1);
		EXPECT_TRUE(dump_holds(CPUTRACE_TEXT, names[i][2]));
	}
	json_object_put(dump);
}

TEST(random_names_give_valid_json_and_stay_apart)
{
	static const char bytes[] = "\\x5c\"\n\x7f\x80\x8f\x9f\xa0\xbf\xc2\xe0\xe2\xed\xf0\xf4\xff";
	json_object *dump, *events, *seen = json_object_new_object();
	unsigned int seed = 7;

	cputrace_start();
	for (int i = 0; i < 500; i++) {
		char name[8] = {};

		for (int at = rand_r(&seed) % 7; at >= 0; at--)
			name[at] = bytes[rand_r(&seed) % strlen(bytes)];
		pass_through(name, 0);
	}
	dump = take_dump(0, NULL);
	events = json_object_object_get(dump, "events");
	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *name = json_object_object_get(json_object_array_get_idx(events, i),
							   "name");

		json_object_object_add(seen, json_object_get_string(name), NULL);
	}
	EXPECT_GT(json_object_object_length(seen), 300);
	EXPECT_EQ((size_t)json_object_object_length(seen), json_object_array_length(events));
	json_object_put(seen);
	json_object_put(dump);
}

TEST_HARNESS_MAIN
