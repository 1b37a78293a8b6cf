// SPDX-License-Identifier: GPL-2.0
/* Load parameters. */
#include <sys/sysinfo.h>

#include "harness.h"

MODULE_TEST(the_three_lines)
{
	const json_t *snapshot;
	const char *text;
	long long reads;
	int control, zero;
	char byte;

	reload("tracepoints=sched:sched_switch,irq:*,syscalls:sys_enter_read");
	zero = must(open("/dev/zero", O_RDONLY), "/dev/zero");
	for (int i = 0; i < 5000; i++)
		ASSERT_EQ(1, read(zero, &byte, 1));
	sleep_ms(20);
	text = read_file(DEBUGFS "profile");
	EXPECT_TRUE(has_line(text, "^sched:sched_switch +[1-9]"));
	EXPECT_TRUE(has_line(text, "^irq:softirq_entry +[0-9]"));
	EXPECT_TRUE(has_line(text, "^irq:irq_handler_exit +[0-9]"));
	control = open_shared();
	reads = count_now(control, "syscalls:sys_enter_read");
	EXPECT_GE(reads, 5000);

	write_file(DEBUGFS "control", "reset\n");
	snapshot = parse_snapshot(read_file(DEBUGFS "profile.json"), false);
	EXPECT_LT(count(event(snapshot, "syscalls:sys_enter_read")), reads);
}

MODULE_TEST(no_parameters)
{
	struct sysinfo machine;
	const json_t *snapshot;
	long long eighth;

	reload("");
	snapshot = dump(open_shared(), "");
	EXPECT_STREQ("", event_names(snapshot));
	EXPECT_TRUE(json_is_true(lookup(snapshot, "running")));
	sysinfo(&machine);
	eighth = (long long)machine.totalram * machine.mem_unit / 8 >> 20;
	EXPECT_LE(llabs(read_number(PARAMETERS "max_mb") - eighth), 1);
}

MODULE_TEST(cpus_start_and_max_mb)
{
	const json_t *snapshot;
	int control;

	need_cpus(2);
	reload("tracepoints=ctload:ctload_h*,ctload_other cpus=1 start=0 max_mb=7");
	EXPECT_EQ(7, read_number(PARAMETERS "max_mb"));
	control = open_shared();
	hit_on(1, 1);
	EXPECT_TRUE(starts_with(read_file(DEBUGFS "profile"), "# stopped"));
	command(control, "start");
	hit_on(0, 2);
	hit_on(1, 4);
	snapshot = finish(control);
	EXPECT_STREQ(HIT " " OTHER, event_names(snapshot));
	EXPECT_EQ(4, count(event(snapshot, HIT)));
}

MODULE_TEST(sample_hz)
{
	const json_t *profile;
	int control;

	need_cpus(2);
	reload("sample_hz=500 cpus=1");
	control = open_shared();
	pin(1);
	for (int i = 0; i < 1000 && count_now(control, "cpu") < 100; i++)
		run(LOAD_BURN, 10, .loops = 200000);
	profile = finish_one(control);
	EXPECT_STREQ("cpu", string(profile, "name"));
	EXPECT_STREQ("cpu-clock", string(profile, "source"));
	EXPECT_STREQ("func", string(profile, "by/0"));
	EXPECT_EQ(500, number(profile, "hz"));
	EXPECT_EQ(count(profile), on_cpu(profile, 1));
	EXPECT_GT(count(row(profile, "ctload_burn_long [ctload]")), 0);
}

MODULE_TEST(a_bad_one_fails_the_load_and_leaves_nothing)
{
	static const struct {
		const char *parameters;
		const char *reason;
	} bad[] = {
		{ "tracepoints=" PLUG ",sched:sched_swich", "sched_switch" },
		{ "tracepoints=" PLUG ",zz:*", "zz:" },
		{ "tracepoints=" PLUG " cpus=1-0", "1-0" },
		{ "tracepoints=" PLUG " sample_hz=2000000000", "hz" },
		{ "tracepoints=" PLUG " start=perhaps", "start" },
		{ "max_mb=lots", "max_mb" },
		{ "cpus=x", "cpus" },
	};

	load_module("ctplug", "");
	for (int i = 0; i < COUNT_OF(bad); i++) {
		const char *log;

		EXPECT_NE(0, try_reload(bad[i].parameters))
			TH_LOG("%s", bad[i].parameters);
		log = test_log();
		EXPECT_TRUE(has(log, "cputrace") && has(log, bad[i].reason))
			TH_LOG("%s: %s", bad[i].parameters, log);
		EXPECT_FALSE(exists(DEBUGFS) || exists(DEVICE));
		/* A probe left behind would now run freed code. */
		plug_hits(10);
	}
	EXPECT_EQ(0, try_unload_module("ctplug"));
}

TEST_HARNESS_MAIN
