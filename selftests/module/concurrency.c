// SPDX-License-Identifier: GPL-2.0
/* Readers and commands against a running load. */
#include "harness.h"

#define MILLION	1000000

static const char *const names[] = { "plain", "perf", "keyed" };

static int open_three_kinds(const char *first_line)
{
	return session_with("%s\ncount " HIT " name=plain\ncount " HIT " name=perf tap=perf\n"
			    "count " HIT " name=keyed by=$arg1:u64 hist=$arg2:s64", first_line);
}

/* Every hit has the value 1000, so a row that is half updated shows. */
static void check_rows_are_whole(const json_t *keyed)
{
	const json_t *each;

	for (int i = 0; (each = nth_row(keyed, i)); i++)
		if (number(each, "values/$arg2:s64/sum") != 1000 * count(each) ||
		    number(each, "values/$arg2:s64/min") != 1000 ||
		    number(each, "values/$arg2:s64/max") != 1000 ||
		    number(each, "key/$arg1:u64") >= 8)
			fail("half a row: %s", json_dumps(each, 0));
}

/* Makes the hits in slices, on each CPU in turn, and waits for a reset after each slice. */
static pid_t start_slices(int first_cpu, int hits, const int *resets)
{
	int cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pid_t child = fork_child();

	if (child)
		return child;
	for (int slice = 0; slice < 20; slice++) {
		int seen = __atomic_load_n(resets, __ATOMIC_RELAXED);

		pin((first_cpu + slice) % cpus);
		run(LOAD_HIT, hits / 20, .keys = 8, .value = 1000);
		while (__atomic_load_n(resets, __ATOMIC_RELAXED) == seen)
			sleep_ms(1);
	}
	_exit(0);
}

MODULE_TEST(dump_reset_loses_none_of_a_million_hits)
{
	int *resets = shared_memory(sizeof(*resets));
	int session = open_three_kinds("");
	long long totals[COUNT_OF(names)] = {}, of_key_3 = 0;
	pid_t makers[2];
	int left = COUNT_OF(makers);
	bool last;

	for (int i = 0; i < COUNT_OF(makers); i++)
		makers[i] = start_slices(i, MILLION / 2, resets);
	do {
		json_t *snapshot;
		const json_t *third;

		last = !left;
		snapshot = dump(session, "reset");
		__atomic_add_fetch(resets, 1, __ATOMIC_RELAXED);
		for (int i = 0; i < COUNT_OF(names); i++)
			totals[i] += count(event(snapshot, names[i]));
		check_rows_are_whole(event(snapshot, "keyed"));
		third = find_row(event(snapshot, "keyed"), "3");
		of_key_3 += third ? count(third) : 0;
		json_decref(snapshot);
		if (left && try_reap(makers[left - 1]))
			left--;
	} while (!last);
	for (int i = 0; i < COUNT_OF(names); i++) {
		EXPECT_EQ(MILLION, totals[i])
			TH_LOG("%s", names[i]);
	}
	EXPECT_EQ(MILLION / 8, of_key_3);
}

static void flood_two_cpus(void)
{
	struct load_request request = { .count = 1000, .keys = 8, .value = 1000 };

	need_cpus(2);
	start_flood(0, request);
	start_flood(1, request);
}

MODULE_TEST(nothing_is_counted_after_stop_returns)
{
	int session = open_three_kinds("");

	flood_two_cpus();
	for (int round = 0; round < 10; round++) {
		long long before = count_now(session, "keyed"), since = now_ns();
		const json_t *stopped;

		while (count_now(session, "keyed") == before)
			keep_waiting(since, "hits");
		stopped = finish(session);
		sleep_ms(10);
		ASSERT_TRUE(json_equal(stopped, dump(session, "")));
		command(session, "start");
	}
}

static void read_profiles(void)
{
	long long last[COUNT_OF(names)] = {};

	for (int round = 0; round < 40; round++) {
		json_t *snapshot = parse_snapshot(read_file(DEBUGFS "profile.json"), false);

		for (int i = 0; i < COUNT_OF(names); i++) {
			long long counted = count(event(snapshot, names[i]));

			if (counted < last[i])
				fail("%s fell from %lld to %lld", names[i], last[i], counted);
			last[i] = counted;
		}
		check_rows_are_whole(event(snapshot, "keyed"));
		json_decref(snapshot);
	}
}

MODULE_TEST(many_readers_each_get_a_whole_snapshot)
{
	int session = open_three_kinds("session shared");
	pid_t readers[6];

	flood_two_cpus();
	for (int i = 0; i < COUNT_OF(readers); i++) {
		readers[i] = fork_child();
		if (!readers[i]) {
			read_profiles();
			_exit(0);
		}
	}
	for (int i = 0; i < COUNT_OF(readers); i++)
		reap(readers[i]);
	EXPECT_GT(count_now(session, "keyed"), 0);
}

MODULE_TEST(other_events_coming_and_going_cost_no_hit)
{
	int session = open_three_kinds("");
	pid_t meddler = fork_child();
	long long made = 0;

	if (!meddler) {
		for (int round = 0; round < 8; round++) {
			int other = open_three_kinds("count " HIT " name=aimed cpus=0 pid=1");

			command(other, "stop keyed\nremove perf\nstart\nreset");
			close(other);
		}
		_exit(0);
	}
	while (!try_reap(meddler))
		made += run(LOAD_HIT, 1000, .keys = 8, .value = 1000);
	for (int i = 0; i < COUNT_OF(names); i++) {
		const json_t *counted = peek(session, names[i]);

		EXPECT_EQ(made, count(counted) + number(counted, "missed"));
	}
}

TEST_HARNESS_MAIN
