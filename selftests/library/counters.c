// SPDX-License-Identifier: GPL-2.0
/* Context switches, faults and CPU time, which must work whatever perf allows. */
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "check.h"
#include "kselftest_harness.h"

#define NR_PAGES 200

FIXTURE(software) {
	int unused;
};

FIXTURE_VARIANT(software) {
	int perf_error;
	bool switched_off, out_of_descriptors;
};

FIXTURE_VARIANT_ADD(software, as_it_is) {};
FIXTURE_VARIANT_ADD(software, perf_refused) { .perf_error = EACCES };
FIXTURE_VARIANT_ADD(software, perf_switched_off) { .switched_off = true };
FIXTURE_VARIANT_ADD(software, out_of_descriptors) { .out_of_descriptors = true };

FIXTURE_SETUP(software)
{
	const struct rlimit few = { 32, 32 };

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (variant->switched_off)
		setenv("CPUTRACE_PERF_EVENTS", "0", 1);
	if (variant->perf_error || variant->switched_off)
		forbid_system_call(SYS_perf_event_open, variant->perf_error);
	if (variant->out_of_descriptors) {
		ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
		while (dup(STDERR_FILENO) >= 0)
			;
	}
	cputrace_start();
}

FIXTURE_TEARDOWN(software)
{
}

static int64_t switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void touch_fresh_pages(void)
{
	size_t size = NR_PAGES * getpagesize();
	volatile char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (size_t at = 0; at < size; at += getpagesize())
		pages[at] = 1;
}

static void burn(int64_t ns)
{
	int64_t until = clock_now(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_now(CLOCK_THREAD_CPUTIME_ID) < until)
		;
}

TEST_F(software, five_sleeps_are_five_switches)
{
	int64_t before = switches_so_far(), at_most;

	{
		CPUTRACE_SCOPE("sleeps", CPUTRACE_CONTEXT_SWITCHES);

		for (int i = 0; i < 5; i++)
			nap();
	}
	at_most = switches_so_far() - before;
	EXPECT_GE(figure("sleeps", VALUES "context_switches/sum"), 5);
	EXPECT_LE(figure("sleeps", VALUES "context_switches/sum"), at_most);
}

TEST_F(software, calls_with_and_without_a_switch)
{
	int64_t disturbed = 0;

	for (int i = 0; i < 200; i++) {
		int64_t before = switches_so_far();

		{
			CPUTRACE_SCOPE("mixed", SOFTWARE_FLAGS);

			if (i % 20 == 0)
				nap();
		}
		disturbed += switches_so_far() != before;
	}
	EXPECT_GE(figure("mixed", "/rows/0/switched"), 10);
	EXPECT_LE(figure("mixed", "/rows/0/switched"), disturbed);
	EXPECT_EQ(figure("mixed", VALUES "context_switches/min"), 0);
}

TEST_F(software, each_fresh_page_is_a_fault)
{
	for (int i = 0; i < 3; i++) {
		CPUTRACE_SCOPE("faults", CPUTRACE_PAGE_FAULTS);

		touch_fresh_pages();
	}
	EXPECT_GE(figure("faults", VALUES "page_faults/min"), NR_PAGES);
	EXPECT_LE(figure("faults", VALUES "page_faults/min"), NR_PAGES + (SANITIZED ? 100 : 2));
}

TEST_F(software, cpu_time_leaves_out_sleep)
{
	int64_t spent = -clock_now(CLOCK_THREAD_CPUTIME_ID);

	{
		CPUTRACE_SCOPE("burn", CPUTRACE_CPU_TIME);

		burn(20 * MS);
		usleep(50000);
	}
	spent += clock_now(CLOCK_THREAD_CPUTIME_ID);
	/* Either end may be reckoned from a reading that is up to a millisecond old. */
	EXPECT_GE(figure("burn", VALUES "cpu_time_ns/sum"), 19 * MS);
	EXPECT_LE(figure("burn", VALUES "cpu_time_ns/sum"), spent + MS);
}

TEST_F(software, short_calls_have_cpu_time_too)
{
	for (int i = 0; i < 200; i++) {
		CPUTRACE_SCOPE("short", CPUTRACE_CPU_TIME);

		burn(MS / 20);
	}
	EXPECT_GE(figure("short", VALUES "cpu_time_ns/sum"), 8 * MS);
	EXPECT_LE(figure("short", VALUES "cpu_time_ns/sum"), figure("short", VALUES "time_ns/sum"));
}

TEST_F(software, a_missing_counter_is_null_with_a_reason)
{
	bool blocked = variant->perf_error || variant->switched_off || variant->out_of_descriptors;

	pass_through("hardware", CPUTRACE_INSTRUCTIONS);
	if (!blocked && figure("hardware", VALUES "instructions/sum") > 0)
		return;
	EXPECT_EQ(figure("hardware", VALUES "instructions"), NULL_FIGURE);
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, "\"note\": \"instructions: "));
	EXPECT_TRUE(dump_holds(CPUTRACE_TEXT, " not supported\n"));
	if (variant->perf_error)
		EXPECT_TRUE(dump_holds(CPUTRACE_TEXT, "perf_event_paranoid"));
}

TEST_F(software, the_low_level_needs_no_start)
{
	struct cputrace_counters *set = cputrace_counters_open(SOFTWARE_FLAGS);
	struct cputrace_sample before, after, spent;

	cputrace_stop();
	ASSERT_EQ(cputrace_counters_read(set, &before), 0);
	touch_fresh_pages();
	burn(5 * MS);
	nap();
	nap();
	ASSERT_EQ(cputrace_counters_read(set, &after), 0);
	EXPECT_EQ(cputrace_sample_subtract(&spent, &before, &after), -ERANGE);
	EXPECT_EQ(spent.valid, 0);
	ASSERT_EQ(cputrace_sample_subtract(&after, &after, &before), 0);
	EXPECT_EQ(after.valid, SOFTWARE_FLAGS);
	EXPECT_GE(after.page_faults, NR_PAGES);
	EXPECT_GE(after.context_switches, 2);
	EXPECT_GE(after.cpu_time_ns, 4 * MS);
	EXPECT_GT(after.time_ns, after.cpu_time_ns);
	EXPECT_EQ(after.instructions, 0);
	cputrace_counters_close(set);
}

static void *read_set(void *set)
{
	struct cputrace_sample sample;

	return (void *)(long)cputrace_counters_read(set, &sample);
}

TEST(a_set_belongs_to_its_thread_and_is_freed_whole)
{
	int descriptors = count_descriptors();
	struct cputrace_counters *set = cputrace_counters_open(~0U);
	void *result;

	pthread_join(start_thread(read_set, set), &result);
	EXPECT_EQ((long)result, -EPERM);
	EXPECT_EQ((long)read_set(NULL), -EINVAL);
	cputrace_counters_close(set);
	cputrace_counters_close(NULL);
	EXPECT_EQ(count_descriptors(), descriptors);
	EXPECT_EQ(count_perf_pages(), 0);
}

/* Programs that are already built rely on every one of these figures. */
TEST(the_abi_stands_and_samples_can_grow)
{
	struct cputrace_counters *set = cputrace_counters_open(SOFTWARE_FLAGS);
	struct {
		struct cputrace_sample known;
		uint64_t newer;
	} sample = { .newer = 1 };

	EXPECT_EQ(sizeof(struct cputrace_call), offsetof(struct cputrace_call, reserved) + 23 * 8);
	EXPECT_EQ(offsetof(struct cputrace_sample, time_ns), 16);
	EXPECT_EQ(offsetof(struct cputrace_sample, cpu_time_ns), 80);
	EXPECT_EQ(cputrace_counters_read_sized(set, &sample.known, 88), 0);
	EXPECT_EQ(sample.newer, 1);
	EXPECT_EQ(cputrace_counters_read_sized(set, &sample.known, sizeof(sample)), 0);
	EXPECT_EQ(sample.newer, 0);
	EXPECT_EQ(cputrace_counters_read_sized(set, &sample.known, 80), -EINVAL);
	cputrace_counters_close(set);
}

TEST_HARNESS_MAIN
