// SPDX-License-Identifier: GPL-2.0
/* The counters of scopes. Those that need a PMU are in pmu.c. */
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <time.h>

#include "harness.h"

#define ALL_COUNTERS	"cycles,instructions,cache-misses,branch-misses,context-switches," \
			"page-faults,cpu-time"

static long long cpu_time_ns(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * SECOND + used.tv_nsec;
}

static long long context_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

MODULE_TEST(a_hundred_sleeps)
{
	int session = session_with("scope syscalls:sys_enter_clock_nanosleep.."
				   "syscalls:sys_exit_clock_nanosleep tid=%d "
				   "counters=context-switches,cpu-time", gettid());
	long long switches = context_switches();
	const json_t *calls;

	for (int i = 0; i < 100; i++)
		sleep_ms(10);
	switches = context_switches() - switches;
	calls = row(finish_one(session), "");
	EXPECT_EQ(100, count(calls));
	EXPECT_GE(number(calls, "values/time_ns/min"), 10 * MS);
	/* A stalled virtual CPU can see its timer expire before it has switched. */
	EXPECT_GE(number(calls, "values/context_switches/sum"), switches < 100 ? switches : 100);
	EXPECT_LE(number(calls, "values/context_switches/sum"), switches);
	EXPECT_GE(number(calls, "switched"), 90);
	EXPECT_GT(number(calls, "values/cpu_time_ns/min"), 0);
	EXPECT_LT(number(calls, "values/cpu_time_ns/sum"), number(calls, "values/time_ns/sum") / 4);
}

MODULE_TEST(a_call_that_stays_on_its_cpu_is_not_switched)
{
	int session = session_with("scope ctload_call counters=context-switches");
	long long switches = context_switches();
	const json_t *calls;

	run(LOAD_CALL, 1000);
	switches = context_switches() - switches;
	calls = row(finish_one(session), "");
	EXPECT_LE(number(calls, "switched"), switches);
	EXPECT_LE(number(calls, "values/context_switches/sum"), switches);
	EXPECT_EQ(0, number(calls, "values/context_switches/min"));
}

MODULE_TEST(page_faults_are_the_tasks_own)
{
	long page = sysconf(_SC_PAGESIZE);
	int session = session_with("scope ctload_call tid=%d counters=page-faults", gettid());
	const json_t *faults;

	pin(0);
	if (!fork_child())
		for (;;)
			munmap(memset(shared_memory(page), 1, page), page);
	run(LOAD_CALL, 1, .memory = (unsigned long)shared_memory(64 * page), .pages = 64,
	    .sleep_us = 20000);
	run(LOAD_CALL, 1, .memory = (unsigned long)shared_memory(16 * page), .pages = 16,
	    .hop = true);
	faults = lookup(finish_one(session), "rows/0/values/page_faults");
	EXPECT_EQ(80, number(faults, "sum"));
	EXPECT_EQ(16, number(faults, "min"));
	EXPECT_EQ(64, number(faults, "max"));
	EXPECT_TRUE(real(faults, "avg") == 40.0);
}

MODULE_TEST(cpu_time_leaves_out_other_tasks)
{
	int session = session_with("scope " PAIR " counters=cpu-time");
	long long outside, inside, measured;

	need_cpus(2);
	start_hog(0, "hog");
	start_hog(1, "hog");
	outside = cpu_time_ns();
	run(LOAD_BEGIN, 1);
	inside = cpu_time_ns();
	for (int cpu = 0; cpu < 2; cpu++) {
		pin(cpu);
		while (cpu_time_ns() - inside < (cpu + 1) * 150 * MS)
			run(LOAD_BURN, 1, .loops = 100000);
		sleep_ms(100);
	}
	inside = cpu_time_ns() - inside;
	run(LOAD_END, 1);
	outside = cpu_time_ns() - outside;
	measured = number(finish_one(session), "rows/0/values/cpu_time_ns/sum");
	EXPECT_GE(measured, inside * 80 / 100);
	EXPECT_LE(measured, outside * 125 / 100);
}

MODULE_TEST(nested_scopes_each_have_their_counters)
{
	int session = session_with("scope " PAIR " again=nest by=key "
				   "counters=page-faults,cpu-time");
	long page = sysconf(_SC_PAGESIZE);
	const json_t *scope, *outer, *inner;

	run(LOAD_BEGIN, 1, .key = 1);
	run(LOAD_CALL, 1, .memory = (unsigned long)shared_memory(50 * page), .pages = 50);
	run(LOAD_PAIR, 1, .key = 2, .memory = (unsigned long)shared_memory(7 * page), .pages = 7,
	    .sleep_us = 5000, .loops = 100000);
	run(LOAD_END, 1);
	scope = finish_one(session);
	outer = row(scope, "1");
	inner = row(scope, "2");
	EXPECT_EQ(7, number(inner, "values/page_faults/sum"));
	EXPECT_GE(number(outer, "values/page_faults/sum"), 57);
	EXPECT_GT(number(outer, "values/cpu_time_ns/sum"), number(inner, "values/cpu_time_ns/sum"));
}

MODULE_TEST(a_counter_that_the_machine_lacks_is_null)
{
	static const struct {
		const char *name;
		int config;
	} hardware[] = {
		{ "cpu_cycles", PERF_COUNT_HW_CPU_CYCLES },
		{ "instructions", PERF_COUNT_HW_INSTRUCTIONS },
		{ "cache_misses", PERF_COUNT_HW_CACHE_MISSES },
		{ "branch_misses", PERF_COUNT_HW_BRANCH_MISSES },
	};
	bool present[COUNT_OF(hardware)], all = true;
	const json_t *values;
	int session;

	for (int i = 0; i < COUNT_OF(hardware); i++)
		present[i] = have_hardware_counter(hardware[i].config);
	session = session_with("scope ctload_call counters=" ALL_COUNTERS);
	run(LOAD_CALL, 3, .sleep_us = 20000);
	values = lookup(finish_one(session), "rows/0/values");
	for (int i = 0; i < COUNT_OF(hardware); i++) {
		EXPECT_EQ(!present[i], json_is_null(lookup(values, hardware[i].name)))
			TH_LOG("%s", hardware[i].name);
		all = all && present[i];
	}
	EXPECT_GE(number(values, "context_switches/sum"), 1);
	EXPECT_EQ(0, number(values, "page_faults/sum"));
	EXPECT_GT(number(values, "cpu_time_ns/sum"), 0);
	EXPECT_EQ(!all, has(ask(session, "dump"), "not supported"));
}

MODULE_TEST(dump_picks_one_counter_in_either_spelling)
{
	int session = session_with("scope ctload_call name=call counters=cpu_cycles,cache_misses,"
				   "branch_misses,context_switches,page_faults,cpu_time_ns\n"
				   "scope " PAIR " name=pair counters=page-faults");
	const json_t *snapshot, *values;
	const char *text;

	run(LOAD_CALL, 1);
	for (int i = 0; i < 2; i++) {
		snapshot = dump(session, i ? "c* counter=page-faults" : "c* counter=page_faults");
		EXPECT_STREQ("call", event_names(snapshot));
		values = lookup(snapshot, "events/0/rows/0/values");
		EXPECT_EQ(0, number(values, "page_faults/sum"));
		EXPECT_EQ(NULL, lookup(values, "context_switches"));
		EXPECT_EQ(NULL, lookup(values, "cpu_cycles"));
	}
	text = ask(session, "dump call counter=context-switches");
	EXPECT_TRUE(has_line(text, "context.switches"));
	EXPECT_FALSE(has_line(text, "page.faults"));
}

/* A counter that includes guests would keep KVM from lending the PMU to one. */
MODULE_TEST(counters_leave_guests_out_where_kvm_may_own_the_pmu)
{
	static const char *const lines[] = { "count cycles", "scope " PAIR " counters=cycles" };
	const struct perf_event_attr guests_out = { .exclude_guest = 1 };
	/* The bit fields have no name as a whole, and follow read_format. */
	const size_t flags = offsetof(struct perf_event_attr, read_format) + sizeof(__u64);
	bool mediated = !try_command(open_private(), "count kprobe:perf_create_mediated_pmu");
	unsigned long long bit;

	memcpy(&bit, (const char *)&guests_out + flags, sizeof(bit));
	for (int i = 0; i < COUNT_OF(lines); i++) {
		int watcher = session_with("count kprobe:perf_event_create_kernel_counter "
					   "by=+%zu($arg1) tid=%d", flags, gettid());
		const json_t *attempts;

		/* Without a PMU this may fail, but only after it has asked perf. */
		try_command(open_private(), lines[i]);
		attempts = finish_one(watcher);
		ASSERT_EQ(1, length(attempts, "rows"));
		EXPECT_EQ(mediated, !!(strtoull(key_text(nth_row(attempts, 0)), NULL, 0) & bit));
	}
}

TEST_HARNESS_MAIN
