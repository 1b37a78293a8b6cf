// SPDX-License-Identifier: GPL-2.0
/* Tables and pools that grow while they are in use. */
#include <pthread.h>

#include "harness.h"

/* A worker needs time, and an emulated CPU may get none for a while. */
static void await_room(int session, const char *name, const char *room, long long least)
{
	for (long long since = now_ns();; keep_waiting(since, room)) {
		json_t *snapshot = dump(session, "open");
		const json_t *found;

		if (!length(snapshot, "events"))
			snapshot = dump(session, name);
		found = event(snapshot, name);
		if (number(found, room) >= least)
			return;
		json_decref(snapshot);
	}
}

/* Brings keys from 0 on, never more than the table is sure to have room for. */
static void bring_keys(int session, int keys)
{
	int room = 1024;

	for (int done = 0; done < keys; room *= 4) {
		int more = keys - done < room / 4 * 3 ? keys - done : room / 4 * 3;

		await_room(session, HIT, "max_rows", room);
		run(LOAD_HIT, more, .key = done, .keys = more, .value = 7);
		done += more;
	}
}

MODULE_TEST(a_table_grows_and_its_rows_stay_exact)
{
	int session = session_with("count " HIT " by=$arg1:u64 sum=$arg2:s64");
	const json_t *hits, *each;

	pin(0);
	bring_keys(session, 6000);
	/* Most of these have their first row in an older store. */
	run(LOAD_HIT, 6000, .keys = 6000, .value = -1);
	hits = finish_one(session);
	ASSERT_EQ(6000, length(hits, "rows"));
	for (int i = 0; (each = nth_row(hits, i)); i++) {
		ASSERT_EQ(2, count(each));
		ASSERT_EQ(6, number(each, "values/$arg2:s64/sum"));
	}
	EXPECT_EQ(NULL, lookup(hits, "note"));
}

MODULE_TEST(a_reset_gives_the_memory_back)
{
	int session = session_with("count " HIT " by=$arg1:u64");
	long long before = settled_bytes();

	pin(0);
	bring_keys(session, 3000);
	await_room(session, HIT, "max_rows", 16384);
	EXPECT_GT(settled_bytes(), before + 400000);
	command(session, "reset");
	EXPECT_EQ(before, settled_bytes());
}

MODULE_TEST(rows_fixes_the_size)
{
	int session = session_with("count " HIT " by=$arg1:u64 rows=1024");

	pin(0);
	run(LOAD_HIT, 1000, .keys = 1000);
	sleep_ms(200);
	run(LOAD_HIT, 1000, .key = 1000, .keys = 1000);
	EXPECT_EQ(2000 - 1024, count(row(finish_one(session), "(other)")));
}

MODULE_TEST(a_burst_that_outruns_growth_is_shown)
{
	int session = session_with("count " HIT " by=$arg1:u64");
	const json_t *hits;

	/* With the other CPUs gone, no worker runs before this task lets it. */
	for (int cpu = 1; cpu < cpus_present(); cpu++)
		set_cpu(cpu, false);
	must(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }), "sched_setscheduler");
	run(LOAD_HIT, 1500, .keys = 1500);
	must(sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}), "sched_setscheduler");
	hits = finish_one(session);
	EXPECT_EQ(1500 - 1024, count(row(hits, "(other)")));
	EXPECT_TRUE(has(string(hits, "note"), "faster than the table grew"));
}

MODULE_TEST(intervals_add_up_while_it_grows)
{
	enum { KEYS = 5000, ROUNDS = 4 };
	int session = session_with("count " HIT " by=$arg1:u64 hist=$arg2:s64");
	long long total = 0, placed = 0;
	static int seen[KEYS];
	bool is_over = false;
	pid_t child;

	need_cpus(2);
	child = fork_child();
	if (!child) {
		pin(1);
		for (int i = 0; i < ROUNDS * KEYS; i += 100) {
			run(LOAD_HIT, 100, .key = i % KEYS, .keys = 100, .value = i);
			sleep_ms(2);
		}
		_exit(0);
	}
	while (!is_over) {
		const json_t *hits, *each;
		json_t *snapshot;

		sleep_ms(150);
		is_over = try_reap(child);
		snapshot = dump(session, "reset");
		hits = event(snapshot, HIT);
		total += count(hits);
		for (int i = 0; (each = nth_row(hits, i)); i++) {
			if (!strcmp(key_text(each), "(other)"))
				continue;
			seen[atoi(key_text(each))] += count(each);
			placed += count(each);
		}
		json_decref(snapshot);
	}
	EXPECT_EQ(ROUNDS * KEYS, total);
	EXPECT_GT(placed, total / 2);
	for (int key = 0; key < KEYS; key++)
		ASSERT_LE(seen[key], ROUNDS);
}

MODULE_TEST(at_the_cap_the_note_and_the_refusal_say_why)
{
	int session = session_with("count " HIT " by=$arg1:u64 hist=$arg2:s64");
	const json_t *hits;

	set_max_mb((settled_bytes() >> 20) + 1);
	pin(0);
	run(LOAD_HIT, 1000, .keys = 1000);
	sleep_ms(500);
	run(LOAD_HIT, 3000, .keys = 3000);
	hits = peek(session, HIT);
	EXPECT_EQ(4000, count(hits));
	EXPECT_TRUE(has(string(hits, "note"), "max_mb is used up"));
	EXPECT_TRUE(refused(session, "scope " PAIR, ENOMEM,
			    "rows .[0-9]+ kib; the largest table is that of '" HIT "'.*max_mb"));
	EXPECT_FALSE(has(reply(session), "rows="));

	set_max_mb(256);
	await_room(session, HIT, "max_rows", 4096);
}

MODULE_TEST(a_fork_storm_does_not_hide_the_hog)
{
	int session = session_with("count " HIT " by=pid");

	pin(0);
	for (int i = 0; i < 1300; i++) {
		pid_t child = fork_child();

		if (!child) {
			hit(1);
			_exit(0);
		}
		reap(child);
	}
	hit(20000);
	EXPECT_EQ(20000, count(row(event(finish(session), HIT), format("%d", getpid()))));
}

static void *sleep_at_gate(void *unused)
{
	run(LOAD_CALL, 1, .gate = true, .depth = LOAD_MAX_RECURSION);
	return NULL;
}

/* Far more calls sleep than the first pools hold, while others come and go on another CPU. */
static void check_sleepers(const char *scope)
{
	enum { SLEEPERS = 750, CALLS = LOAD_MAX_RECURSION + 1 };
	int session = session_with("scope %s", scope);
	long long *quick = shared_memory(2 * sizeof(*quick));
	pthread_t threads[SLEEPERS];
	const json_t *calls;
	pid_t caller;

	need_cpus(2);
	caller = fork_child();
	if (!caller) {
		pin(1);
		for (; !__atomic_load_n(&quick[1], __ATOMIC_RELAXED); sched_yield())
			quick[0] += run(LOAD_CALL, 20);
		_exit(0);
	}
	for (int i = 0; i < SLEEPERS; i++) {
		pthread_create(&threads[i], NULL, sleep_at_gate, NULL);
		/* After each step of growth, give the kernel's pool the time that it takes. */
		if (i == 1100 / CALLS || i == 4200 / CALLS) {
			await_gate(i + 1);
			await_room(session, "ctload_call", "max_open", 8 * i * CALLS);
			sleep_ms(3000);
		}
	}
	await_gate(SLEEPERS);
	release_gate();
	for (int i = 0; i < SLEEPERS; i++)
		pthread_join(threads[i], NULL);
	__atomic_store_n(&quick[1], 1, __ATOMIC_RELAXED);
	reap(caller);
	calls = event(finish(session), "ctload_call");
	if (count(calls) != SLEEPERS * CALLS + quick[0] || number(calls, "hits") != count(calls))
		fail("%lld calls were made: %s", SLEEPERS * CALLS + quick[0], reply(session));
}

MODULE_TEST(sleepers_lose_no_call)
{
	check_sleepers("ctload_call");
}

MODULE_TEST(nor_do_they_in_a_set)
{
	/* Without fprobes each function has a pool of its own, of a fixed size. */
	check_sleepers(has(read_file("/proc/kallsyms"), " register_fprobe_ips\n") && ON_X86 ?
		       "ctload_cal[l]" : "ctload_call");
}

MODULE_TEST(unmatched_begins_grow_the_pool)
{
	int session = session_with("scope " PAIR " match=$arg1");
	const json_t *pairs;

	run(LOAD_BEGIN, 12000, .keys = 12000);
	await_room(session, PAIR, "max_open", 65536);
	run(LOAD_BEGIN, 28000, .key = 12000, .keys = 28000);
	run(LOAD_END, 39000, .keys = 39000);
	pairs = finish_one(session);
	EXPECT_EQ(39000, count(pairs));
	EXPECT_EQ(1000, number(pairs, "open"));
}

TEST_HARNESS_MAIN
