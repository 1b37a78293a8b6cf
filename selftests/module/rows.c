// SPDX-License-Identifier: GPL-2.0
/* Rows, sums and histograms. */
#include <stdint.h>

#include "harness.h"

MODULE_TEST(rows_merge_across_cpus)
{
	const json_t *hits;
	int session;

	need_cpus(2);
	session = session_with("count " HIT " by=key sum=value");
	pin(0);
	run(LOAD_HIT, 4, .key = 1, .keys = 2, .value = 10);
	pin(1);
	run(LOAD_HIT, 6, .key = 2, .keys = 2, .value = -20);
	hits = finish_one(session);
	EXPECT_STREQ("1=2 2=5 3=3", rows(hits));
	EXPECT_EQ(-40, number(row(hits, "2"), "values/value/sum"));
	EXPECT_EQ(-20, number(row(hits, "2"), "values/value/min"));
	EXPECT_EQ(10, number(row(hits, "2"), "values/value/max"));
	EXPECT_TRUE(real(row(hits, "2"), "values/value/avg") == -8.0);
	EXPECT_EQ(NULL, lookup(hits, "note"));
}

MODULE_TEST(what_finds_no_room_goes_to_other)
{
	int session = session_with("count " HIT " by=key sum=value rows=64");
	const json_t *hits, *other;
	const char *text;

	pin(0);
	run(LOAD_HIT, 1000, .keys = 1000, .value = 2);
	hits = finish_one(session);
	other = row(hits, "(other)");
	EXPECT_EQ(1000, count(hits));
	EXPECT_EQ(65, length(hits, "rows"));
	EXPECT_TRUE(json_is_null(lookup(other, "key")));
	EXPECT_EQ(936, count(other));
	EXPECT_EQ(2 * 936, number(other, "values/value/sum"));
	EXPECT_EQ(64, number(hits, "max_rows"));
	EXPECT_TRUE(has(string(hits, "note"), "rows="));
	text = ask(session, "dump");
	EXPECT_TRUE(has_line(text, " 936 .*\\(other\\)") && has(text, "rows="));

	/* A reset makes room again. */
	command(session, "reset\nstart");
	run(LOAD_HIT, 1, .key = 5000);
	EXPECT_STREQ("5000=1", rows(finish_one(session)));
}

MODULE_TEST(the_default_holds_1024_rows_whatever_the_keys)
{
	int session = session_with("count " HIT " name=dense by=$arg1:u64\n"
				   "count " HIT " name=sparse by=value");
	const json_t *snapshot;

	pin(0);
	run(LOAD_HIT, 1024, .keys = 1024, .step = 1LL << 40);
	snapshot = finish(session);
	EXPECT_EQ(1024, length(event(snapshot, "dense"), "rows"));
	EXPECT_EQ(1024, length(event(snapshot, "sparse"), "rows"));
	EXPECT_EQ(NULL, find_row(event(snapshot, "dense"), "(other)"));
	EXPECT_EQ(NULL, find_row(event(snapshot, "sparse"), "(other)"));
}

MODULE_TEST(long_keys_that_fill_the_arena_go_to_other)
{
	int session = session_with("count " RECORD " by=dynamic,relative rows=100");
	const char *padding = repeat("x", 240);
	const json_t *records;

	pin(0);
	for (int i = 0; i < 1000; i++)
		emit_text(format("%s%d", padding, i));
	emit_text(format("%s0", padding));
	records = finish_one(session);
	EXPECT_EQ(1001, count(records));
	EXPECT_GT(count(row(records, "(other)")), 0);
	EXPECT_EQ(2, count(row(records, format("%s0,%s0", padding, padding))));
}

MODULE_TEST(many_rows)
{
	int session = session_with("count " HIT " by=$arg1:u64 rows=20000");
	const json_t *hits;

	pin(0);
	run(LOAD_HIT, 20001, .keys = 20000);
	hits = finish_one(session);
	EXPECT_EQ(20000, length(hits, "rows"));
	EXPECT_STREQ("0", key_text(nth_row(hits, 0)));
	EXPECT_EQ(2, count(nth_row(hits, 0)));
}

MODULE_TEST(an_unkeyed_sum_has_one_row_or_none)
{
	int session = session_with("count " RECORD " sum=u8v,s16v,u64v,s64v");
	const json_t *total;

	EXPECT_EQ(0, length(peek(session, RECORD), "rows"));
	emit(&(struct load_record){ .u8v = 255, .s16v = -3, .u64v = 1ULL << 63, .s64v = -1 });
	emit(&(struct load_record){ .u8v = 254, .s16v = -4, .u64v = 5, .s64v = INT64_MIN + 1 });
	total = row(finish_one(session), "");
	EXPECT_EQ(0, length(total, "key"));
	EXPECT_EQ(509, number(total, "values/u8v/sum"));
	EXPECT_TRUE(real(total, "values/u8v/avg") == 254.5);
	EXPECT_TRUE(real(total, "values/s16v/avg") == -3.5);
	EXPECT_EQ(-3, number(total, "values/s16v/max"));
	EXPECT_STREQ("9223372036854775813", string(total, "values/u64v/sum"));
	EXPECT_STREQ("9223372036854775808", string(total, "values/u64v/max"));
	EXPECT_EQ(5, number(total, "values/u64v/min"));
	EXPECT_EQ(INT64_MIN, number(total, "values/s64v/sum"));
	EXPECT_EQ(NULL, lookup(total, "values/u8v/hist"));
}

static const json_t *histogram_of(long long first, long long step, int values)
{
	int session = session_with("count " HIT " hist=$arg2:s64");

	run(LOAD_HIT, values, .value = first, .step = step);
	return lookup(row(finish_one(session), ""), "values/$arg2:s64");
}

MODULE_TEST(four_buckets_to_a_power_of_two)
{
	const json_t *value = histogram_of(512, 1, 1536);

	ASSERT_EQ(8, length(value, "hist"));
	for (int i = 0; i < 8; i++) {
		const json_t *bucket = json_array_get(lookup(value, "hist"), i);
		long long width = i < 4 ? 128 : 256;

		EXPECT_EQ((4 + i % 4) * width, number(bucket, "min"));
		EXPECT_EQ((5 + i % 4) * width - 1, number(bucket, "max"));
		EXPECT_EQ(width, count(bucket));
	}
	EXPECT_EQ(1536 * (512 + 2047) / 2, number(value, "sum"));
}

MODULE_TEST(buckets_keep_their_sign)
{
	const json_t *value = histogram_of(-300, 1, 601), *bucket;
	size_t i;

	json_array_foreach(lookup(value, "hist"), i, bucket) {
		long long low = number(bucket, "min"), high = number(bucket, "max");

		EXPECT_EQ((high < 300 ? high : 300) - (low > -300 ? low : -300) + 1, count(bucket));
	}
	EXPECT_LE(number(value, "hist/0/min"), -300);
	EXPECT_EQ(0, number(value, "sum"));
	EXPECT_LE(llabs(number(value, "p50")), 1);
}

MODULE_TEST(the_extremes_have_buckets)
{
	const json_t *value = histogram_of(INT64_MAX, 1, 2);
	int session = session_with("count " RECORD " hist=u64v");

	EXPECT_EQ(INT64_MIN, number(value, "hist/0/min"));
	EXPECT_EQ(INT64_MAX, number(value, "hist/1/max"));
	emit(&(struct load_record){ .u64v = UINT64_MAX });
	EXPECT_STREQ("18446744073709551615",
		     string(finish_one(session), "rows/0/values/u64v/hist/0/max"));
}

MODULE_TEST(percentiles_are_within_an_eighth)
{
	static const int percents[] = { 50, 90, 99 };
	int session = session_with("count " HIT " hist=$arg2:s64");
	unsigned int seed = 7;

	/* 100 values that rise steeply, so that the Nth is the Nth percentile. */
	for (int round = 0; round < 20; round++) {
		long long values[100], value = random_below(&seed, 1000);
		const json_t *spread;

		for (int i = 0; i < COUNT_OF(values); i++) {
			value += random_below(&seed, value / 4 + 2);
			values[i] = value;
			run(LOAD_HIT, 1, .value = value);
		}
		spread = lookup(row(event(dump(session, "reset"), HIT), ""), "values/$arg2:s64");
		for (int i = 0; i < COUNT_OF(percents); i++) {
			long long exact = values[percents[i] - 1];

			EXPECT_LE(llabs(number(spread, format("p%d", percents[i])) - exact),
				  exact / 8 + 1);
		}
	}
}

MODULE_TEST(a_hist_trigger_gives_the_same_rows)
{
	int session = session_with("count " RECORD " by=u8v,u32v.log2,u16v.buckets=5000,dynamic "
				   "sum=u64v if u8v != 2");
	static const char *const words[] = { "alpha", "beta" };
	unsigned int seed = 3;
	const json_t *records;
	const char *line;
	int seen = 0;

	add_hist_trigger(RECORD, "hist:keys=u8v,u32v.log2,u16v.buckets=5000:vals=u64v "
			 "if u8v != 2 && dynamic == \"beta\"");
	for (int i = 0; i < 600; i++) {
		struct load_record record = {
			.u8v = random_below(&seed, 4), .u16v = random_below(&seed, 12000),
			.u32v = 1 + random_below(&seed, 40), .u64v = random_below(&seed, 100000),
		};

		snprintf(record.text, sizeof(record.text), "%s", words[random_below(&seed, 2)]);
		emit(&record);
	}
	records = finish_one(session);

	for (line = read_file(event_file(RECORD, "hist")); (line = strstr(line, "\n{ ")); line++) {
		long long small, power, bucket, hits, sum;
		const json_t *ours;

		if (sscanf(line, " { u8v: %lld , u32v: ~ 2^%lld , u16v: ~ %lld-%*d } "
			   "hitcount: %lld u64v: %lld", &small, &power, &bucket, &hits, &sum) != 5)
			fail("the trigger's layout has changed");
		ours = row(records, format("%lld,%d,%lld,beta", small, 1 << power, bucket));
		EXPECT_EQ(hits, count(ours));
		EXPECT_EQ(sum, number(ours, "values/u64v/sum"));
		seen++;
	}
	EXPECT_GT(seen, 20);
	EXPECT_EQ(seen, occurrences(rows(records), "beta"));
}

TEST_HARNESS_MAIN
