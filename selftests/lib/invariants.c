// SPDX-License-Identifier: GPL-2.0
/* What must hold in every snapshot, whatever the load was. */
#include <string.h>

#include "snapshot.h"

/* A difference that wrapped around is at least this large. */
#define IMPLAUSIBLE	(1LL << 56)

static void require(bool condition, const json_t *event, const json_t *part, const char *rule)
{
	json_t *summary;

	if (condition)
		return;
	summary = json_copy((json_t *)event);
	json_object_del(summary, "rows");
	fail("this does not hold: %s\nevent: %s\nin: %.1500s", rule, json_dumps(summary, 0),
	     part ? json_dumps(part, JSON_ENCODE_ANY) : "itself");
}

static long long amount(const json_t *event, const json_t *value)
{
	long long result = json_integer_value(value);

	require(json_is_integer(value) && result >= 0 && result < IMPLAUSIBLE, event, value,
		"an amount is a natural number");
	return result;
}

static long long sum_of_members(const json_t *event, const char *name)
{
	json_t *object = lookup(event, name);
	const json_t *member;
	long long total = 0;
	const char *key;

	require(json_is_object(object), event, NULL, format("%s is an object", name));
	json_object_foreach(object, key, member)
		total += amount(event, member);
	return total;
}

/* Numbers beyond INT64_MAX were parsed as strings, and are not compared. */
static bool in_order(const json_t *low, const json_t *high)
{
	if (json_is_string(low) || json_is_string(high))
		return true;
	return json_is_integer(low) && json_is_integer(high) &&
	       json_integer_value(low) <= json_integer_value(high);
}

static void check_histogram(const json_t *event, const json_t *value, long long calls)
{
	static const char *const rising[] = { "min", "p50", "p90", "p99", "max" };
	const json_t *bucket, *previous = NULL;
	long long total = 0;
	size_t i;

	json_array_foreach(lookup(value, "hist"), i, bucket) {
		require(in_order(lookup(bucket, "min"), lookup(bucket, "max")), event, value,
			"a bucket's min <= max");
		require(!previous || in_order(lookup(previous, "max"), lookup(bucket, "min")),
			event, value, "buckets rise");
		total += amount(event, lookup(bucket, "count"));
		previous = bucket;
	}
	require(total == calls, event, value, "the buckets add up to the row's count");
	for (int j = 1; j < COUNT_OF(rising); j++)
		require(in_order(lookup(value, rising[j - 1]), lookup(value, rising[j])), event,
			value, "min <= p50 <= p90 <= p99 <= max");
}

static void check_value(const json_t *event, const json_t *value, long long calls)
{
	long long min, max, sum;

	/* A counter that the machine lacks, or a value that some calls went without. */
	if (json_is_null(value) || lookup(value, "unmeasured"))
		return;
	require(in_order(lookup(value, "min"), lookup(value, "max")), event, value, "min <= max");
	if (lookup(value, "hist"))
		check_histogram(event, value, calls);
	if (json_is_string(lookup(value, "max")) || json_is_string(lookup(value, "sum")))
		return;
	/* A sum may wrap around, and then says nothing. */
	if (__builtin_mul_overflow(number(value, "min"), calls, &min) ||
	    __builtin_mul_overflow(number(value, "max"), calls, &max))
		return;
	sum = number(value, "sum");
	require(min <= sum && sum <= max, event, value, "count * min <= sum <= count * max");
}

static long long check_row(const json_t *event, const json_t *row)
{
	long long calls = amount(event, lookup(row, "count"));
	const json_t *key = lookup(row, "key");
	const json_t *value;
	const char *name;

	require(calls > 0, event, row, "a row has hits");
	require(json_is_object(key) || json_is_null(key), event, row, "a row has a key");
	require(json_is_object(lookup(row, "values")), event, row, "a row has values");
	json_object_foreach(lookup(row, "values"), name, value)
		check_value(event, value, calls);
	if (!strcmp(string(event, "kind"), "scope")) {
		require(amount(event, lookup(row, "switched")) <= calls, event, row,
			"switched <= count");
		if (lookup(row, "values/time_ns")) {
			amount(event, lookup(row, "values/time_ns/min"));
			amount(event, lookup(row, "values/time_ns/max"));
		}
	}
	return calls;
}

static void check_event(const json_t *event, bool exact)
{
	long long counted = amount(event, lookup(event, "count"));
	long long hits = amount(event, lookup(event, "hits"));
	long long accounted, in_rows = 0;
	const json_t *row;

	require(*string(event, "name") && *string(event, "source"), event, NULL, "it has names");
	amount(event, lookup(event, "elapsed_ns"));
	amount(event, lookup(event, "unmatched"));
	if (!json_is_null(lookup(event, "missed")))
		amount(event, lookup(event, "missed"));

	require(sum_of_members(event, "cpus") == counted, event, NULL, "count = sum(cpus)");
	for (int i = 0; (row = nth_row(event, i)); i++)
		in_rows += check_row(event, row);
	if (length(event, "rows") || lookup(event, "by/0"))
		require(in_rows == counted, event, NULL,
			format("count = sum(rows), which is %lld", in_rows));

	accounted = counted + amount(event, lookup(event, "filtered")) +
		    amount(event, lookup(event, "open")) + sum_of_members(event, "lost");
	/* A running event may lag by the hits in flight. */
	if (exact || !strcmp(string(event, "state"), "stopped"))
		require(hits == accounted, event, NULL, "hits = count + filtered + open + lost");
}

void check_invariants(const json_t *snapshot, bool exact)
{
	int events = length(snapshot, "events");

	if (number(snapshot, "version") != 1 || !json_is_boolean(lookup(snapshot, "running")) ||
	    number(snapshot, "elapsed_ns") < 0)
		fail("the snapshot's head is wrong");
	for (int i = 0; i < events; i++)
		check_event(json_array_get(lookup(snapshot, "events"), i), exact);
}
