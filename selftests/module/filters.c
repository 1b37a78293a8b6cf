// SPDX-License-Identifier: GPL-2.0
/* The filter language, against known answers and against the kernel's own filters. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "harness.h"

#define RECORDS	150

static const char *const words[] = { "", "a", "ab", "abc", "bca", "b c", "cab", "1ab", "a*", "B" };

/* Record i has u8v = i, s32v = i - 5 and words[i], so a set of records is a mask. */
static const struct {
	const char *filter;
	int matches;
} known[] = {
	{ "u8v == 3", 0x008 },
	{ "u8v != 3", 0x3f7 },
	{ "u8v<3", 0x007 },
	{ "u8v <= 0x3", 0x00f },
	{ "u8v > 010", 0x200 },
	{ "u8v >= 8", 0x300 },
	{ "u8v & 5", 0x2fa },
	{ "s32v < -3", 0x003 },
	{ "u8v == 1 || u8v == 2 && s32v > 0", 0x002 },
	{ "(u8v == 1 || u8v == 2) && s32v == -3", 0x004 },
	{ "!(u8v > 1) && !!(u8v != 0)", 0x002 },
	{ "dynamic == \"ab\"", 0x004 },
	{ "dynamic == 'b c'", 0x020 },
	{ "dynamic == ab", 0x004 },
	{ "(relative == ab)||fixed==cab", 0x044 },
	{ "dynamic != \"\"", 0x3fe },
	{ "dynamic == \"a*\"", 0x100 },
	{ "dynamic ~ a*", 0x10e },
	{ "fixed ~ \"*ab\"", 0x0c4 },
	{ "dynamic ~ \"?[a-b]?\"", 0x0c8 },
	{ "dynamic ~ \"[!a-z]*\"", 0x280 },
	{ "dynamic ~ \"a\\*\"", 0x100 },
	{ "dynamic ~ \"!a*\"", 0x2f1 },
	{ "label == \"odd\"", 0x2aa },
	{ "comm == filterer && COMM ~ \"filt*\" && task.comm != other", 0x3ff },
	{ "cpu == 0 && CPU < 1 && common_cpu != 1 && common_pid > 0 && uid == 0", 0x3ff },
	{ "common_type > 0 && common_preempt_count < 16 && !(common_flags & 0x58)", 0x3ff },
	{ "cpu & CPUS{0-1}", 0x3ff },
	{ "cpu & CPUS{1}", 0 },
	{ "u8v & CPUS{0-1}", 0x003 },
	{ "site.function == ctload_inspect", 0x3ff },
	{ "site.function != ctload_inspect || site.function == ctload_call", 0 },
};

MODULE_TEST(known_answers)
{
	int session = open_private();
	const json_t *snapshot;

	need_cpus(2);
	for (int i = 0; i < COUNT_OF(known); i++)
		command(session, "count " RECORD " name=%d sum=u32v if %s", i, known[i].filter);
	pin(0);
	set_comm("filterer");
	for (int i = 0; i < COUNT_OF(words); i++) {
		struct load_record record = { .u8v = i, .s32v = i - 5, .u32v = 1 << i };

		snprintf(record.text, sizeof(record.text), "%s", words[i]);
		emit(&record);
	}
	snapshot = finish(session);
	for (int i = 0; i < COUNT_OF(known); i++) {
		const json_t *records = event(snapshot, format("%d", i));

		EXPECT_EQ(COUNT_OF(words), number(records, "hits"));
		EXPECT_EQ(known[i].matches,
			  json_integer_value(lookup(records, "rows/0/values/u32v/sum")))
			TH_LOG("%s", known[i].filter);
	}
}

MODULE_TEST(filters_work_on_the_direct_tap)
{
	int session = session_with("count " HIT " tap=direct "
				   "if $arg1:u64 & 1 && $arg2:s64 < 0 && pid == %d", getpid());
	const json_t *hits;

	run(LOAD_HIT, 20, .keys = 20, .value = -10, .step = 1);
	hits = finish_one(session);
	EXPECT_EQ(5, count(hits));
	EXPECT_EQ(15, number(hits, "filtered"));
}

/* Near the places where widths and signs matter. */
static long long random_number(unsigned int *seed)
{
	static const long long edges[] = { 0, 0, 1 << 7, 1 << 8, 1 << 15, 1LL << 31, 1LL << 40 };
	long long near = PICK(seed, edges) + random_below(seed, 5) - 2;

	return random_below(seed, 3) ? near : -near;
}

static void print_number_test(FILE *out, unsigned int *seed)
{
	static const char *const fields[] = {
		"u8v", "s8v", "u16v", "s16v", "u32v", "s32v", "u64v", "s64v", "odd",
	};
	static const char *const operators[] = { "==", "!=", "<", "<=", ">", ">=", "&" };
	const char *field = PICK(seed, fields), *gap = random_below(seed, 2) ? " " : "";
	long long constant = random_number(seed);
	unsigned int base = random_below(seed, 3);

	fprintf(out, "%s%s%s%s", field, gap, PICK(seed, operators), gap);
	if (field[0] == 's' && constant < 0)
		fprintf(out, "%lld", constant);
	else
		fprintf(out, base == 0 ? "%llu" : base == 1 ? "%#llx" : "%#llo", constant);
}

static void print_string_test(FILE *out, unsigned int *seed)
{
	static const char *const fields[] = { "dynamic", "relative", "label", "fixed" };
	/* The kernel matches the last two against the padding of a fixed string. */
	static const char *const patterns[] = {
		"a*", "*b*", "a?c", "[a-b]*", "[!a]*b", "*a*b*", "?", "!a*", "1*", "a\\*", "abc",
		"o*d", "[ce]*[bn]", "*", "*ab",
	};
	const char *field = PICK(seed, fields);
	char quote = random_below(seed, 2) ? '"' : '\'';
	int usable = COUNT_OF(patterns) - (field[0] == 'f' ? 2 : 0);

	if (random_below(seed, 2))
		fprintf(out, "%s ~ %c%s%c", field, quote, patterns[random_below(seed, usable)],
			quote);
	else
		fprintf(out, "%s %c= %c%s%c", field, random_below(seed, 2) ? '=' : '!', quote,
			PICK(seed, words), quote);
}

static void print_filter(FILE *out, unsigned int *seed, int depth)
{
	for (int terms = 1 + random_below(seed, 3); terms; terms--) {
		unsigned int kind = random_below(seed, depth ? 5 : 3);

		if (kind < 2) {
			print_number_test(out, seed);
		} else if (kind == 2) {
			print_string_test(out, seed);
		} else {
			fputs(kind == 3 ? "(" : "!(", out);
			print_filter(out, seed, depth - 1);
			fputs(")", out);
		}
		if (terms > 1)
			fputs(random_below(seed, 2) ? " && " : " || ", out);
	}
}

static char *random_filter(unsigned int *seed)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	print_filter(out, seed, 2);
	fclose(out);
	return text;
}

static void emit_random_records(void)
{
	unsigned int seed = 11;

	for (int i = 0; i < RECORDS; i++) {
		struct load_record record = {};

		record.u8v = random_number(&seed);
		record.s8v = random_number(&seed);
		record.u16v = random_number(&seed);
		record.s16v = random_number(&seed);
		record.u32v = random_number(&seed);
		record.s32v = random_number(&seed);
		record.u64v = random_number(&seed);
		record.s64v = random_number(&seed);
		snprintf(record.text, sizeof(record.text), "%s", PICK(&seed, words));
		emit(&record);
	}
}

static long long traced_entries(void)
{
	return atoll(read_file(INSTANCE "per_cpu/cpu0/stats") + strlen("entries:"));
}

MODULE_TEST(random_filters_agree_with_tracefs)
{
	int session = session_with("count " RECORD " name=keeper tap=perf");
	unsigned int seed = 1;

	pin(0);
	must(mkdir(INSTANCE, 0700), INSTANCE);
	write_file(INSTANCE "events/ctload/ctload_record/enable", "1");
	for (int i = 0; i < 25; i++) {
		char *filter = random_filter(&seed);
		long long before = traced_entries();

		write_file(INSTANCE "events/ctload/ctload_record/filter", filter);
		command(session, "count " RECORD " name=%d if %s", i, filter);
		emit_random_records();
		EXPECT_EQ(traced_entries() - before, count_now(session, format("%d", i)))
			TH_LOG("%s", filter);
		free(filter);
	}
}

/* perf hands its filters to the code of tracefs, and can hold many at once. */
MODULE_TEST(many_more_agree_through_perf)
{
	int session = open_private(), counters[250], telling = 0;
	char *filters[COUNT_OF(counters)];
	const json_t *snapshot;
	unsigned int seed = 2;

	for (int i = 0; i < COUNT_OF(counters); i++) {
		filters[i] = random_filter(&seed);
		counters[i] = open_tracepoint_counter(RECORD);
		must(ioctl(counters[i], PERF_EVENT_IOC_SET_FILTER, filters[i]), filters[i]);
		command(session, "count " RECORD " name=%d if %s", i, filters[i]);
	}
	emit_random_records();
	snapshot = finish(session);
	for (int i = 0; i < COUNT_OF(counters); i++) {
		long long expected = read_counter(counters[i]);

		EXPECT_EQ(expected, count(event(snapshot, format("%d", i))))
			TH_LOG("%s", filters[i]);
		telling += expected > 0 && expected < RECORDS;
		free(filters[i]);
	}
	EXPECT_GT(telling, COUNT_OF(counters) / 2);
}

MODULE_TEST(a_string_that_can_never_match_gets_a_note)
{
	int session = session_with("count " HIT " name=long if comm == systemd-journald\n"
				   "count " HIT " name=fits if comm == systemd-journal\n"
				   "count " HIT " name=both rows=1 by=$arg1 "
				   "if comm != systemd-journald");
	const json_t *snapshot;

	run(LOAD_HIT, 5, .keys = 5);
	snapshot = finish(session);
	EXPECT_TRUE(has(string(event(snapshot, "long"), "note"), "too long to match"));
	EXPECT_EQ(NULL, json_object_get(event(snapshot, "fits"), "note"));
	EXPECT_TRUE(has_line(string(event(snapshot, "both"), "note"), "too long.*; .*raise rows="));
	EXPECT_TRUE(has(ask(session, "dump long"), "too long to match"));
}

TEST_HARNESS_MAIN
