// SPDX-License-Identifier: GPL-2.0
/*
 * Hardware counters, where they are exact. QEMU counts the instructions of all
 * its CPUs together, so only one CPU is kept busy at a time.
 */
#include <linux/perf_event.h>
#include <sys/syscall.h>

#include "harness.h"

#define LOOPS		20000000LL
#define INSTRUCTIONS	(LOOPS * LOAD_LOOP_INSTRUCTIONS)

static void need_pmu(void)
{
	need_cpus(2);
	skip_unless(have_hardware_counter(PERF_COUNT_HW_INSTRUCTIONS), "needs a PMU");
	pin(0);
	/* The other CPU may still be releasing the events of the last test. */
	settled_bytes();
}

static int measure(const char *source)
{
	int session;

	need_pmu();
	session = session_with("scope %s counters=cycles,instructions,context-switches", source);
	settled_bytes();
	return session;
}

static void expect_instructions(struct __test_metadata *_metadata, const json_t *calls,
				long long each)
{
	EXPECT_GE(number(calls, "values/instructions/min"), each);
	EXPECT_LE(number(calls, "values/instructions/max"), each + each / 100);
	EXPECT_GT(number(calls, "values/cpu_cycles/min"), each / 8);
	EXPECT_EQ(NULL, lookup(calls, "values/instructions/unmeasured"));
}

MODULE_TEST(a_loop_of_known_length)
{
	int call = measure("ctload_call"), anchor = measure("anchor:ctload_region");

	run(LOAD_CALL, 3, .loops = LOOPS);
	run(LOAD_ANCHOR, 3, .loops = LOOPS / 10);
	expect_instructions(_metadata, row(finish_one(call), ""), INSTRUCTIONS);
	expect_instructions(_metadata, row(finish_one(anchor), ""), INSTRUCTIONS / 10);
}

MODULE_TEST(a_loop_that_sleeps_and_changes_cpu)
{
	int session = measure("ctload_call");
	const json_t *calls;

	run(LOAD_CALL, 3, .loops = LOOPS, .sleep_us = 5000, .hop = true);
	calls = row(finish_one(session), "");
	expect_instructions(_metadata, calls, 2 * INSTRUCTIONS);
	EXPECT_GE(number(calls, "values/context_switches/min"), 2);
}

MODULE_TEST(a_loop_that_also_shares_its_cpus_with_a_hog)
{
	int session = measure(PAIR);
	pid_t hogs[2];
	const json_t *calls;

	for (int cpu = 0; cpu < 2; cpu++) {
		hogs[cpu] = start_hog(cpu, "hog");
		kill(hogs[cpu], SIGSTOP);
		await_hold(hogs[cpu]);
	}
	run(LOAD_BEGIN, 1);
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		resume(hogs[cpu]);
		/* In pieces, since the kernel may not be preemptible. */
		run(LOAD_CALL, 20, .loops = LOOPS / 10);
		sleep_ms(5);
		kill(hogs[cpu], SIGSTOP);
		await_hold(hogs[cpu]);
	}
	run(LOAD_END, 1);
	calls = row(finish_one(session), "");
	expect_instructions(_metadata, calls, 4 * INSTRUCTIONS);
	EXPECT_GE(number(calls, "values/context_switches/sum"), 10);
}

static void take_all_counters(int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = PERF_COUNT_HW_INSTRUCTIONS, .pinned = 1,
	};

	for (int i = 0; i < 32; i++)
		must(syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0), "perf_event_open");
}

MODULE_TEST(a_counter_lost_to_another_user_is_flagged)
{
	const json_t *calls, *instructions;
	int session;

	need_pmu();
	/* Counters of earlier tests, while not yet released, would keep their places. */
	reload("");
	take_all_counters(1);
	session = measure("ctload_call");
	run(LOAD_CALL, 2, .loops = LOOPS / 10);
	pin(1);
	run(LOAD_CALL, 3, .loops = LOOPS / 10, .sleep_us = 1000);
	calls = row(finish_one(session), "");
	instructions = lookup(calls, "values/instructions");
	EXPECT_EQ(5, count(calls));
	EXPECT_GE(number(calls, "values/context_switches/sum"), 3);
	if (json_is_null(instructions))
		return;
	EXPECT_EQ(3, number(instructions, "unmeasured"));
	EXPECT_GE(number(instructions, "min"), INSTRUCTIONS / 10);
	EXPECT_GE(real(instructions, "avg"), INSTRUCTIONS / 10.0);
}

MODULE_TEST(sampling_on_instructions_and_cycles)
{
	const json_t *snapshot;
	long long samples;
	int session;

	need_pmu();
	session = session_with("count instructions period=1000000 by=func cpus=0\n"
			       "count cycles hz=999 by=func cpus=0");
	/* An emulated PMU's first interrupts can come late. */
	run(LOAD_BURN, 1, .loops = LOOPS);
	command(session, "reset");
	run(LOAD_BURN, 1, .loops = LOOPS);
	snapshot = finish(session);
	samples = count(row(event(snapshot, "instructions"), "ctload_burn_long [ctload]"));
	EXPECT_GE(samples, 3 * INSTRUCTIONS / 1000000 * 9 / 10);
	EXPECT_LE(samples, 3 * INSTRUCTIONS / 1000000 * 11 / 10);
	EXPECT_GT(count(row(event(snapshot, "cycles"), "ctload_burn_long [ctload]")), 0);
}

TEST_HARNESS_MAIN
