// SPDX-License-Identifier: GPL-2.0
/*
 * Hardware counters, in the arm64 guest: there each instruction is one cycle,
 * and the cache and branch events do not exist.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "check.h"
#include "kselftest_harness.h"

#define CORE_FLAGS (CPUTRACE_CYCLES | CPUTRACE_INSTRUCTIONS | CPUTRACE_CONTEXT_SWITCHES)
#define LOOP_LENGTH 400000
#define NOBODY 65534

FIXTURE(pmu) {
	int unused;
};

FIXTURE_VARIANT(pmu) {
	bool user_access, unprivileged;
};

FIXTURE_VARIANT_ADD(pmu, registers) { .user_access = true };
FIXTURE_VARIANT_ADD(pmu, registers_unprivileged) { .user_access = true, .unprivileged = true };
FIXTURE_VARIANT_ADD(pmu, group_read) { .user_access = false };

FIXTURE_SETUP(pmu)
{
	cpu_set_t one;

	/* QEMU has one instruction count for all CPUs, so no other may be busy. */
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
	if (!getenv("CPUTRACE_THROWAWAY"))
		errx(1, "this changes the kernel's settings, so it runs only in a guest");
	write_file("/proc/sys/kernel/perf_user_access", variant->user_access ? "1" : "0");
	write_file("/proc/sys/kernel/perf_event_paranoid", "2");
	if (variant->unprivileged)
		ASSERT_EQ(setuid(NOBODY), 0);
	cputrace_start();
}

FIXTURE_TEARDOWN(pmu)
{
}

static void run_instructions(uint64_t count)
{
#ifdef __aarch64__
	count /= 2;
	asm volatile("1: subs %0, %0, #1\n\tb.ne 1b" : "+r"(count) : : "cc", "memory");
#endif
}

static void known_loop(void)
{
	CPUTRACE_SCOPE("loop", CORE_FLAGS | CPUTRACE_CACHE_MISSES);

	run_instructions(LOOP_LENGTH);
}

static bool within_a_percent(int64_t measured, int64_t known)
{
	if (measured >= known && measured <= known + known / 100)
		return true;
	warnx("%ld is not within 1%% of %ld", measured, known);
	return false;
}

/* A timer tick adds to a few calls, as it should, so the least is judged. */
TEST_F(pmu, a_loop_of_known_length)
{
	for (int i = 0; i < 20; i++)
		known_loop();
	EXPECT_TRUE(within_a_percent(figure("loop", VALUES "instructions/min"), LOOP_LENGTH));
	EXPECT_TRUE(within_a_percent(figure("loop", VALUES "cpu_cycles/min"), LOOP_LENGTH));
	EXPECT_EQ(figure("loop", VALUES "instructions/unmeasured"), NO_FIGURE);
	EXPECT_EQ(figure("loop", VALUES "cache_misses"), NULL_FIGURE);
	EXPECT_EQ(dump_holds(CPUTRACE_JSON, "instructions: user mode only"), variant->unprivileged);
}

TEST_F(pmu, a_call_outlasts_a_32_bit_register)
{
	const int64_t length = (1LL << 32) + LOOP_LENGTH;

	if (!variant->unprivileged)
		SKIP(return, "once is slow enough");
	{
		CPUTRACE_SCOPE("long", CORE_FLAGS);

		run_instructions(length);
	}
	EXPECT_TRUE(within_a_percent(figure("long", VALUES "instructions/sum"), length));
	EXPECT_TRUE(within_a_percent(figure("long", VALUES "cpu_cycles/sum"), length));
}

static void *other_thread(void *unused)
{
	for (int i = 0; i < 100; i++)
		known_loop();
	return NULL;
}

TEST_F(pmu, five_sleeps_among_other_work)
{
	pthread_t other = start_thread(other_thread, NULL);

	{
		CPUTRACE_SCOPE("sleeps", CORE_FLAGS);

		for (int i = 0; i < 5; i++) {
			run_instructions(25 * LOOP_LENGTH);
			usleep(5000);
		}
	}
	pthread_join(other, NULL);
	EXPECT_GE(figure("sleeps", VALUES "context_switches/sum"), 5);
	EXPECT_TRUE(within_a_percent(figure("sleeps", VALUES "instructions/sum"),
				     125 * LOOP_LENGTH));
}

TEST_F(pmu, a_counter_joins_in_mid_scope)
{
	{
		CPUTRACE_SCOPE("outer", CPUTRACE_INSTRUCTIONS);

		run_instructions(200 * LOOP_LENGTH);
		known_loop();
		known_loop();
	}
	EXPECT_GE(figure("outer", VALUES "instructions/sum"), 202 * LOOP_LENGTH);
	EXPECT_LE(figure("outer", VALUES "instructions/sum"), 250 * LOOP_LENGTH);
	EXPECT_TRUE(within_a_percent(figure("loop", VALUES "cpu_cycles/min"), LOOP_LENGTH));
}

TEST_F(pmu, no_system_call_or_one_group_read_at_each_end)
{
	if (variant->unprivileged)
		SKIP(return, "a tracer's stops are switches, which cost the unprivileged a call");
	EXPECT_EQ(count_system_calls(known_loop), variant->user_access ? 0 : 2);
}

TEST_F(pmu, the_low_level)
{
	struct cputrace_counters *set = cputrace_counters_open(EVERY_FLAG);
	struct cputrace_sample before, spent;

	cputrace_counters_read(set, &before);
	run_instructions(100 * LOOP_LENGTH);
	cputrace_counters_read(set, &spent);
	ASSERT_EQ(cputrace_sample_subtract(&spent, &spent, &before), 0);
	EXPECT_EQ(spent.valid, CORE_FLAGS | SOFTWARE_FLAGS);
	EXPECT_EQ(!!spent.user_only, variant->unprivileged);
	EXPECT_TRUE(within_a_percent(spent.instructions, 100 * LOOP_LENGTH));
	cputrace_counters_close(set);
}

/* More than the PMU has room for. */
static void open_rivals(int *fds, int count)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_INSTRUCTIONS,
		.exclude_kernel = 1,
	};

	for (int i = 0; i < count; i++) {
		fds[i] = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
		if (fds[i] < 0)
			err(1, "perf_event_open");
	}
}

TEST_F(pmu, multiplexed_calls_are_flagged_and_the_rest_exact)
{
	struct cputrace_counters *set = cputrace_counters_open(CORE_FLAGS);
	struct cputrace_sample before, spent;
	int rivals[10];

	known_loop();
	open_rivals(rivals, ARRAY_SIZE(rivals));
	cputrace_counters_read(set, &before);
	for (int i = 0; i < 250; i++)
		known_loop();
	cputrace_counters_read(set, &spent);
	EXPECT_GT(figure("loop", VALUES "instructions/unmeasured"), 0);
	EXPECT_TRUE(within_a_percent(figure("loop", VALUES "instructions/min"), LOOP_LENGTH));
	EXPECT_LT(figure("loop", VALUES "instructions/max"), 5 * LOOP_LENGTH);
	EXPECT_EQ(figure("loop", VALUES "context_switches/unmeasured"), NO_FIGURE);
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, "instructions: multiplexed"));

	cputrace_sample_subtract(&spent, &spent, &before);
	EXPECT_EQ(spent.valid, CPUTRACE_CONTEXT_SWITCHES);
	EXPECT_EQ(spent.multiplexed, CPUTRACE_CYCLES | CPUTRACE_INSTRUCTIONS);
	EXPECT_GT(spent.off_ns, 0);
	cputrace_counters_close(set);
}

TEST_F(pmu, out_of_descriptors_until_the_next_start)
{
	struct rlimit plenty, none;

	getrlimit(RLIMIT_NOFILE, &plenty);
	none = (struct rlimit){ 0, plenty.rlim_max };
	setrlimit(RLIMIT_NOFILE, &none);
	known_loop();
	setrlimit(RLIMIT_NOFILE, &plenty);
	EXPECT_EQ(figure("loop", VALUES "instructions"), NULL_FIGURE);
	EXPECT_TRUE(dump_holds(CPUTRACE_TEXT, "instructions: out of file descriptors"));
	cputrace_stop();
	cputrace_start();
	known_loop();
	EXPECT_EQ(figure("loop", VALUES "instructions/unmeasured"), 1);
}

TEST_F(pmu, a_quarter_of_the_descriptors_is_left_to_the_program)
{
	const struct rlimit few = { 32, 32 };
	int left = 0;

	ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &few), 0);
	for (int i = 0; i < 40; i++)
		cputrace_counters_open(CORE_FLAGS);
	while (dup(STDERR_FILENO) >= 0)
		left++;
	EXPECT_EQ(left, 8);
}

static void *one_loop(void *unused)
{
	known_loop();
	return NULL;
}

TEST_F(pmu, threads_and_children_leak_no_counter)
{
	int descriptors = count_descriptors();
	pid_t child;

	for (int i = 0; i < 10; i++)
		run_thread(one_loop, NULL);
	EXPECT_EQ(count_descriptors(), descriptors);
	EXPECT_EQ(count_perf_pages(), 0);
	known_loop();
	EXPECT_EQ(count_descriptors(), descriptors + 1);
	child = fork();
	if (!child) {
		bool clean = count_descriptors() == descriptors;

		other_thread(NULL);
		_exit(!clean || !within_a_percent(figure("loop", VALUES "instructions/min"),
						  LOOP_LENGTH));
	}
	EXPECT_EQ(wait_for_child(child), 0);
}

TEST_HARNESS_MAIN
