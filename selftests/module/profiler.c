// SPDX-License-Identifier: GPL-2.0
/* Sampled perf events. Tests wait for samples, not for time: an emulator drops many. */
#include <linux/perf_event.h>

#include "harness.h"

#define LONG_BURNER	"ctload_burn_long [ctload]"
#define SHORT_BURNER	"ctload_burn_short [ctload]"

static void burn_in_kernel(void)
{
	static unsigned int seed = 1;

	/* Uneven turns cannot fall into step with the sampling timer. */
	for (int i = 0; i < 40; i++)
		run(LOAD_BURN, 1, .loops = 100000 + random_below(&seed, 200000));
}

static void __attribute__((noinline, noclone)) burn_in_user_space(void)
{
	for (int i = 0; i < 10000000; i++)
		asm volatile("" : "+r" (i));
}

static void burn_in_both(void)
{
	burn_in_kernel();
	burn_in_user_space();
}

static void burn_in_plug(void)
{
	write_file("/sys/module/ctplug/parameters/burn", "10000000");
}

/* Until the rows of the event "cpu" that hold "part" have so many samples. */
static void sample(int session, void (*burn)(void), const char *part, int samples)
{
	long long since = now_ns();

	do {
		burn();
		keep_waiting(since, "samples");
	} while (count_with(peek(session, "cpu"), part) < samples);
}

MODULE_TEST(three_quarters_and_one_quarter)
{
	int session = session_with("count cpu-clock name=cpu hz=999 by=func\n"
				   "count cpu-clock name=stacks hz=999 by=stack");
	const json_t *snapshot;

	sample(session, burn_in_kernel, "ctload_burn", 1000);
	snapshot = finish(session);
	for (int i = 0; i < 2; i++) {
		const json_t *profile = event(snapshot, i ? "stacks" : "cpu");
		long long more = count_with(profile, LONG_BURNER);
		long long percent = 100 * more / (more + count_with(profile, SHORT_BURNER));

		/* The standard deviation is 1.4. */
		EXPECT_GE(percent, 67);
		EXPECT_LE(percent, 82);
	}
	EXPECT_EQ(1, occurrences(rows(event(snapshot, "cpu")), LONG_BURNER));
}

MODULE_TEST(a_samples_stack_starts_where_it_was_taken)
{
	int session = session_with("count cpu-clock name=cpu hz=999 by=func,stack");
	const json_t *profile;

	sample(session, burn_in_both, LONG_BURNER ",", 30);
	profile = finish_one(session);
	EXPECT_EQ(count_with(profile, LONG_BURNER ","),
		  count_with(profile, LONG_BURNER "," LONG_BURNER ";"));
	EXPECT_GE(count_with(profile, ";run_request [ctload];"), 30);
	EXPECT_EQ(0, count_with(profile, "[user],asm_"));
}

MODULE_TEST(modes)
{
	int session = session_with("count cpu-clock name=cpu hz=999 by=func mode=user\n"
				   "count cpu-clock name=kernel hz=999 by=func mode=kernel");
	const json_t *snapshot;

	sample(session, burn_in_both, "", 50);
	snapshot = finish(session);
	EXPECT_EQ(1, length(event(snapshot, "cpu"), "rows"));
	EXPECT_GE(count(row(event(snapshot, "cpu"), "[user]")), 50);
	EXPECT_EQ(NULL, find_row(event(snapshot, "kernel"), "[user]"));
	EXPECT_GT(count(row(event(snapshot, "kernel"), LONG_BURNER)), 0);
}

MODULE_TEST(pc_and_ustack_of_user_samples)
{
	int session = session_with("count cpu-clock name=cpu hz=999 by=pc,ustack mode=user pid=%d",
				   getpid());
	const json_t *top;
	unsigned long pc;

	sample(session, burn_in_user_space, "", 100);
	top = nth_row(finish_one(session), 0);
	pc = strtoul(string(top, "key/pc"), NULL, 16);
	EXPECT_LT(pc - (unsigned long)burn_in_user_space, 128UL);
	EXPECT_STREQ(string(top, "key/pc"), string(top, "key/ustack/0"));
}

MODULE_TEST(targets_pick_samples)
{
	const json_t *snapshot;
	pid_t hog;
	int session;

	need_cpus(2);
	hog = start_hog(1, "hog");
	pin(0);
	set_comm("burner");
	session = session_with("count cpu-clock name=cpu hz=500 by=comm pid=%d\n"
			       "count cpu-clock name=first hz=500 by=comm cpus=0", hog);
	sample(session, burn_in_kernel, "hog", 50);
	snapshot = finish(session);
	EXPECT_EQ(1, length(event(snapshot, "cpu"), "rows"));
	EXPECT_EQ(0, on_cpu(event(snapshot, "cpu"), 0));
	EXPECT_EQ(NULL, find_row(event(snapshot, "first"), "hog"));
	EXPECT_GT(count(row(event(snapshot, "first"), "burner")), 0);
}

MODULE_TEST(the_rate_and_the_off_switch)
{
	long long start = now_ns();
	int session = session_with("count cpu-clock name=cpu by=cpu cpus=0\n"
				   "count cpu-clock name=timed period=2000000 sum=period cpus=0");
	const json_t *snapshot, *timed;

	pin(0);
	sample(session, burn_in_kernel, "", 20);
	snapshot = finish(session);
	timed = event(snapshot, "timed");
	EXPECT_EQ(99, number(event(snapshot, "cpu"), "hz"));
	EXPECT_LE(count(event(snapshot, "cpu")), (now_ns() - start) * 99 / SECOND + 1);
	EXPECT_EQ(2 * MS, number(timed, "period"));
	EXPECT_EQ(2 * MS * count(timed), number(timed, "rows/0/values/period/sum"));
	EXPECT_GT(count(timed), count(event(snapshot, "cpu")));
	burn_in_kernel();
	EXPECT_TRUE(json_equal(snapshot, dump(session, "")));
	command(session, "reset\nstart");
	sample(session, burn_in_kernel, "", 2);
}

MODULE_TEST(page_faults_with_a_period_of_one_are_exact)
{
	long page = sysconf(_SC_PAGESIZE);
	char *memory = shared_memory(100 * page);
	int session = session_with("count page-faults period=1 tid=%d by=comm mode=kernel",
				   gettid());

	hit(1);
	set_comm("toucher");
	run(LOAD_CALL, 1, .memory = (unsigned long)memory, .pages = 100);
	set_comm("done");
	EXPECT_EQ(100, count(row(finish_one(session), "toucher")));
}

MODULE_TEST(hardware_events_need_a_pmu)
{
	static const struct {
		const char *name;
		int config;
	} events[] = {
		{ "cycles", PERF_COUNT_HW_CPU_CYCLES },
		{ "instructions", PERF_COUNT_HW_INSTRUCTIONS },
		{ "cache-misses", PERF_COUNT_HW_CACHE_MISSES },
		{ "branch-misses", PERF_COUNT_HW_BRANCH_MISSES },
	};
	int session = open_private();

	for (int i = 0; i < COUNT_OF(events); i++) {
		const char *line = format("count %s by=func", events[i].name);

		if (have_hardware_counter(events[i].config))
			command(session, "%s\nremove *", line);
		else
			EXPECT_TRUE(refused(session, line, 0, "support|pmu|hardware"));
	}
}

MODULE_TEST(throttling_is_shown)
{
	int session = session_with("count cpu-clock name=cpu hz=2000 by=func");
	long long since = now_ns();

	change_setting("/proc/sys/kernel/perf_cpu_time_max_percent", 25);
	change_setting("/proc/sys/kernel/perf_event_max_sample_rate", 500);
	while (!number(peek(session, "cpu"), "throttled")) {
		burn_in_kernel();
		keep_waiting(since, "throttling");
	}
	EXPECT_TRUE(has(ask(session, "dump"), "throttled"));
	command(session, "stop\nreset");
	EXPECT_EQ(0, number(peek(session, "cpu"), "throttled"));
}

MODULE_TEST(a_later_module_never_lends_its_name)
{
	static const char *const names[] = { "cpu", "stacks", "symbols" };
	const json_t *before, *after;
	int session;

	load_module("ctplug", "");
	session = session_with("count cpu-clock name=cpu hz=999 by=func\n"
			       "count cpu-clock name=stacks hz=999 by=stack\n"
			       "count cpu-clock name=symbols hz=999 by=pc.sym");
	sample(session, burn_in_plug, "ctplug_burn [ctplug]", 50);
	before = dump(session, "");
	unload_module("ctplug");
	load_module("cttwin", "");
	after = finish(session);
	EXPECT_FALSE(has(ask(session, "dump"), "cttwin"));
	for (int i = 0; i < COUNT_OF(names); i++) {
		const json_t *profile = event(after, names[i]);

		EXPECT_EQ(0, count_with(profile, "cttwin"));
		EXPECT_GE(count_with(profile, "[unloaded]") + count_with(profile, "ctplug_burn"),
			  count_with(event(before, names[i]), "ctplug_burn"));
	}
}

MODULE_TEST(a_reloaded_module_gets_its_name_back)
{
	int session = session_with("count cpu-clock name=cpu hz=999 by=func");

	for (int round = 0; round < 2; round++) {
		long long before = count_with(peek(session, "cpu"), "ctplug_burn [ctplug]");

		load_module("ctplug", "");
		sample(session, burn_in_plug, "ctplug_burn [ctplug]", before + 30);
		unload_module("ctplug");
	}
	EXPECT_GE(count(row(finish_one(session), "[unloaded]")), 60);
}

TEST_HARNESS_MAIN
