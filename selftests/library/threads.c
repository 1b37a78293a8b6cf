// SPDX-License-Identifier: GPL-2.0
/* Many threads: exact figures, no leaks, and races with start, stop, reset and dump. */
#include <malloc.h>
#include <stdatomic.h>

#include "check.h"
#include "kselftest_harness.h"

/* For a busy host. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 250

#define NR_THREADS 1000
#define NR_NAMES 1000
#define AT_ONCE 100
/* A sanitizer makes each first use slow, so there a thread takes every 25th name. */
#define STRIDE (SANITIZED ? 25 : 1)
#define NR_RACERS 4

static char names[NR_NAMES][16];

static void *use_names(void *number)
{
	for (int i = (long)number % STRIDE; i < NR_NAMES; i += STRIDE) {
		pass_through(names[i], EVERY_FLAG & ~CPUTRACE_PAGE_FAULTS);
		if (i % 2)
			pass_through(names[i], 0);
	}
	return NULL;
}

/* As one thread ends, the next begins. */
static void come_and_go(long count)
{
	pthread_t threads[AT_ONCE];

	for (long i = 0; i < count + AT_ONCE; i++) {
		if (i >= AT_ONCE)
			pthread_join(threads[i % AT_ONCE], NULL);
		if (i < count)
			threads[i % AT_ONCE] = start_thread(use_names, (void *)i);
	}
}

static void make_names(void)
{
	for (int i = 0; i < NR_NAMES; i++)
		snprintf(names[i], sizeof(names[i]), "n%d", i);
}

TEST(a_thousand_threads_over_a_thousand_names)
{
	int descriptors = count_descriptors();
	json_object *dump;
	size_t heap;

	mallopt(M_ARENA_MAX, 1);
	make_names();
	cputrace_start();
	come_and_go(AT_ONCE);
	cputrace_reset();
	heap = heap_in_use();
	come_and_go(NR_THREADS);
	/* The smallest leak would be 32 bytes a thread. */
	EXPECT_LT(heap_in_use(), heap + 32 * NR_THREADS);
	EXPECT_EQ(count_descriptors(), descriptors);
	EXPECT_EQ(count_perf_pages(), 0);
	EXPECT_FALSE(leaked());

	dump = take_dump(0, NULL);
	for (int i = 0; i < NR_NAMES; i++) {
		json_object *event = find_event(dump, names[i]);

		ASSERT_EQ(figure_of(event, "/count"), NR_THREADS / STRIDE * (1 + i % 2));
		ASSERT_EQ(figure_of(event, "/hits"), figure_of(event, "/count"));
	}
	json_object_put(dump);
}

TEST(a_thread_and_scope_take_at_most_4_kib)
{
	size_t heap;

	if (SANITIZED)
		SKIP(return, "the sanitizer has a heap of its own");
	make_names();
	cputrace_start();
	run_thread(use_names, NULL);
	heap = heap_in_use();
	use_names(NULL);
	EXPECT_GT(heap_in_use(), heap);
	EXPECT_LE(heap_in_use() - heap, 4096 * NR_NAMES);
}

static atomic_bool finish;
static atomic_long calls_made;

static void *race(void *unused)
{
	long calls = 0;

	while (!atomic_load_explicit(&finish, memory_order_relaxed)) {
		CPUTRACE_SCOPE("raced", CPUTRACE_CONTEXT_SWITCHES);

		/* Lets the dumping thread in often, even with a single CPU. */
		if (++calls % 500 == 0)
			sched_yield();
	}
	calls_made += calls;
	return NULL;
}

static void start_racers(pthread_t *racers)
{
	cputrace_start();
	for (int i = 0; i < NR_RACERS; i++)
		racers[i] = start_thread(race, NULL);
	while (figure("raced", "/count") <= 0)
		sched_yield();
}

static void finish_racers(const pthread_t *racers)
{
	finish = true;
	for (int i = 0; i < NR_RACERS; i++)
		pthread_join(racers[i], NULL);
}

TEST(dumps_with_reset_lose_no_call)
{
	pthread_t racers[NR_RACERS];
	int64_t dumped = 0;

	start_racers(racers);
	for (int i = 0; i < 100; i++) {
		json_object *dump = take_dump(CPUTRACE_RESET, NULL);

		dumped += figure_of(dump, "/events/0/count");
		EXPECT_LE(figure_of(dump, "/events/0/open"), NR_RACERS);
		json_object_put(dump);
		usleep(100);
	}
	finish_racers(racers);
	EXPECT_EQ(dumped + figure("raced", "/count"), atomic_load(&calls_made));
}

TEST(nothing_is_counted_after_stop_returns)
{
	pthread_t racers[NR_RACERS];

	start_racers(racers);
	for (int i = 0; i < 50; i++) {
		cputrace_stop();
		cputrace_reset();
		usleep(100);
		EXPECT_EQ(figure("raced", "/count"), 0);
		cputrace_start();
		usleep(100);
	}
	finish_racers(racers);
	EXPECT_EQ(figure("raced", "/open"), 0);
}

static struct cputrace_call shared_call;

static void *begin_shared(void *unused)
{
	cputrace_begin(&shared_call, "shared", SOFTWARE_FLAGS);
	return NULL;
}

static void *end_shared(void *unused)
{
	pass_through("shared", 0);
	cputrace_end(&shared_call);
	return NULL;
}

TEST(a_call_that_ends_on_another_thread_has_time_alone)
{
	cputrace_start();
	begin_shared(NULL);
	usleep(2000);
	run_thread(end_shared, NULL);
	EXPECT_EQ(figure("shared", "/count"), 2);
	EXPECT_EQ(figure("shared", "/open"), 0);
	EXPECT_GE(figure("shared", VALUES "time_ns/max"), 2 * MS);
	EXPECT_EQ(figure("shared", VALUES "cpu_time_ns"), NULL_FIGURE);
}

TEST(a_call_is_abandoned_when_its_thread_ends)
{
	cputrace_start();
	run_thread(begin_shared, NULL);
	EXPECT_EQ(figure("shared", "/lost/abandoned"), 1);
	run_thread(end_shared, NULL);
	EXPECT_EQ(figure("shared", "/unmatched"), 1);
	EXPECT_EQ(figure("shared", "/hits"), 2);
}

static pthread_key_t late_key;

static void late_destructor(void *value)
{
	pass_through("late", SOFTWARE_FLAGS);
}

static void *set_late_key(void *unused)
{
	pass_through("late", SOFTWARE_FLAGS);
	pthread_setspecific(late_key, &late_key);
	return NULL;
}

TEST(scopes_in_a_later_destructor_of_the_thread)
{
	cputrace_start();
	pass_through("makes the library's key come first", 0);
	ASSERT_EQ(pthread_key_create(&late_key, late_destructor), 0);
	run_thread(set_late_key, NULL);
	EXPECT_EQ(figure("late", "/count"), 2);
	EXPECT_EQ(count_perf_pages(), 0);
}

static void *work_while_cancelled(void *finished)
{
	pthread_cancel(pthread_self());
	pass_through("cancelled", EVERY_FLAG);
	free(cputrace_dump_string(CPUTRACE_TEXT, NULL, NULL));
	cputrace_counters_close(cputrace_counters_open(EVERY_FLAG));
	cputrace_listen();
	cputrace_unlisten();
	cputrace_stop();
	*(bool *)finished = true;
	return NULL;
}

TEST(the_library_has_no_cancellation_point)
{
	bool finished = false;

	cputrace_start();
	run_thread(work_while_cancelled, &finished);
	EXPECT_TRUE(finished);
	EXPECT_EQ(figure("cancelled", "/count"), 1);
}

TEST_HARNESS_MAIN
