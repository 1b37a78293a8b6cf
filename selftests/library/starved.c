// SPDX-License-Identifier: GPL-2.0
/*
 * The linker sends the library's allocations, locks and clock through here, to
 * count them, make them fail, and give it a known load.
 */
#include <sched.h>

#include "check.h"
#include "kselftest_harness.h"

#define MORE_THAN_NEEDED 60

static int allocations, locks, fail_at = -1;
static bool allocator_has_scope;
static int64_t fake_ns;
static void (*interruption)(void);

typeof(malloc) __real_malloc;
typeof(calloc) __real_calloc;
typeof(aligned_alloc) __real_aligned_alloc;
typeof(pthread_mutex_lock) __real_pthread_mutex_lock;
typeof(clock_gettime) __real_clock_gettime;
typeof(sched_getcpu) __real_sched_getcpu;

static bool may_allocate(void)
{
	if (allocator_has_scope)
		pass_through("allocator", SOFTWARE_FLAGS);
	return allocations++ != fail_at;
}

void *__wrap_malloc(size_t size)
{
	return may_allocate() ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size)
{
	return may_allocate() ? __real_calloc(count, size) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size)
{
	return may_allocate() ? __real_aligned_alloc(alignment, size) : NULL;
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
	locks++;
	return __real_pthread_mutex_lock(mutex);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	if (!fake_ns)
		return __real_clock_gettime(clock, now);
	*now = (struct timespec){ fake_ns / (1000 * MS), fake_ns % (1000 * MS) };
	return 0;
}

/* The library asks while it is updating a scope, the worst place for a signal. */
int __wrap_sched_getcpu(void)
{
	void (*handler)(void) = interruption;

	interruption = NULL;
	if (handler)
		handler();
	return __real_sched_getcpu();
}

static void recurse(int depth)
{
	CPUTRACE_SCOPE("constant", EVERY_FLAG);

	pass_through("dynamic", EVERY_FLAG);
	if (depth > 1)
		recurse(depth - 1);
}

TEST(no_lock_and_no_allocation_after_first_use)
{
	cputrace_start();
	recurse(1);
	EXPECT_GT(allocations, 0);
	EXPECT_GT(locks, 0);
	cputrace_stop();
	cputrace_reset();
	cputrace_start();
	allocations = 0;
	locks = 0;
	recurse(1000);
	EXPECT_EQ(allocations, 0);
	EXPECT_EQ(locks, 0);
	EXPECT_EQ(figure("constant", "/count"), 1000);
}

static void take(const char *name, int64_t ns)
{
	CPUTRACE_SCOPE_DYNAMIC(name, 0);

	fake_ns += ns;
}

TEST(known_times_give_exact_figures)
{
	fake_ns = 1;
	cputrace_start();
	for (int ns = 1; ns <= 1000; ns++)
		take("ramp", ns);
	take("edges", 0);
	take("edges", 3);
	take("edges", 1LL << 40);
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON,
			       "{\"sum\": 500500, \"avg\": 500.5, \"min\": 1, \"max\": 1000, "));
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, "{\"min\": 768, \"max\": 895, \"count\": 128}"));
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, "[{\"min\": 0, \"max\": 0, \"count\": 1}, "));
	EXPECT_TRUE(dump_holds(CPUTRACE_TEXT, " 256 .. 511                   256 |"));
	EXPECT_EQ(figure("edges", VALUES "time_ns/hist/2/min"), 1LL << 40);
	EXPECT_LE(labs(figure("ramp", VALUES "time_ns/p50") - 500), 500 / 8);
	EXPECT_LE(labs(figure("ramp", VALUES "time_ns/p90") - 900), 900 / 8);
	EXPECT_LE(labs(figure("ramp", VALUES "time_ns/p99") - 990), 990 / 8);
}

TEST(percentiles_are_exact_where_the_figures_allow)
{
	fake_ns = 1;
	cputrace_start();
	for (int i = 0; i < 99; i++)
		take("cluster", 1024);
	take("cluster", 1279);
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, "\"p50\": 1024, \"p90\": 1024, \"p99\": 1024"));
}

/* Each call is either counted or refused, and a dump that fails has reset nothing. */
static bool survives(void)
{
	struct cputrace_call call;
	bool counted = false;
	char *text;

	for (int i = 0; i < 6; i++) {
		int error = cputrace_begin(&call, (char []){ 'a' + i, '\0' }, SOFTWARE_FLAGS);

		cputrace_end(&call);
		if (error && error != -ENOMEM)
			return false;
		counted = !error;
	}
	cputrace_counters_close(cputrace_counters_open(SOFTWARE_FLAGS));
	text = cputrace_dump_string(CPUTRACE_JSON | CPUTRACE_RESET, NULL, NULL);
	counted = counted && !text;
	free(text);
	fail_at = -1;
	return (figure("f", "/count") == 1) == counted;
}

TEST(every_allocation_may_fail)
{
	int status = 0;

	cputrace_start();
	for (int nth = 0; !status; nth++) {
		pid_t child = fork();

		if (!child) {
			allocations = 0;
			fail_at = nth;
			if (nth == MORE_THAN_NEEDED)
				_exit(survives() && allocations < nth ? 2 : 1);
			_exit(!survives());
		}
		status = wait_for_child(child);
	}
	EXPECT_EQ(status, 2);
}

static void *first_use(void *unused)
{
	pass_through("first", SOFTWARE_FLAGS);
	return NULL;
}

TEST(a_call_without_memory_is_shown_as_lost)
{
	cputrace_start();
	first_use(NULL);
	fail_at = allocations;
	run_thread(first_use, NULL);
	EXPECT_EQ(figure("first", "/lost/memory"), 1);
}

TEST(the_allocator_may_have_a_scope)
{
	cputrace_start();
	allocator_has_scope = true;
	run_thread(first_use, NULL);
	cputrace_counters_close(cputrace_counters_open(0));
	EXPECT_EQ(figure("first", "/count"), 1);
	EXPECT_GE(figure("allocator", "/count"), 1);
}

static void use_again(void)
{
	first_use(NULL);
}

TEST(a_scope_that_interrupts_itself_is_lost_but_shown)
{
	cputrace_start();
	interruption = use_again;
	first_use(NULL);
	EXPECT_EQ(figure("first", "/count"), 1);
	EXPECT_EQ(figure("first", "/lost/nested"), 1);
}

TEST_HARNESS_MAIN
