// SPDX-License-Identifier: GPL-2.0
/* Probes on the kernel's functions: those that would do harm, and what a name stands for. */
#include <sys/resource.h>

#include "harness.h"

#define FTRACE_ENABLED	"/proc/sys/kernel/ftrace_enabled"
#define KPROBES_ENABLED	"/sys/kernel/debug/kprobes/enabled"

/* The first symbol that starts with @start and has @part in its line, or NULL. */
static const char *find_symbol(const char *start, const char *part)
{
	static char name[1024];
	FILE *file = fopen("/proc/kallsyms", "r");
	char line[1024];
	bool found = false;

	while (!found && fgets(line, sizeof(line), file))
		found = has(line, part) && sscanf(line, "%*s %*[tT] %s", name) == 1 &&
			starts_with(name, start);
	fclose(file);
	return found ? name : NULL;
}

/* A short sleep can be over before the task has left its CPU. */
static void switch_out(int times)
{
	struct rusage before, now;

	getrusage(RUSAGE_THREAD, &before);
	do {
		sleep_ms(1);
		getrusage(RUSAGE_THREAD, &now);
	} while (now.ru_nvcsw - before.ru_nvcsw < times);
}

MODULE_TEST(a_return_that_comes_as_another_task)
{
	/* Where functions have no landing pads, the kernel's own check works, and comes first. */
	const char *reason = "another task|blacklist";
	int session = open_private();

	if (ON_X86) {
		EXPECT_TRUE(refused(session, "scope __switch_to", EINVAL, reason));
		EXPECT_TRUE(refused(session, "count kretprobe:__switch_to", EINVAL, reason));
		EXPECT_TRUE(refused(session, "scope kprobe:schedule..kretprobe:__switch_to", EINVAL,
				    reason));
	}
	command(session, "count __switch_to name=switches");
	switch_out(5);
	EXPECT_GE(count_now(session, "switches"), 10);
}

MODULE_TEST(code_that_is_jumped_to_has_no_return)
{
	const char *cold = find_symbol("", ".cold");
	int session = open_private();

	/* Not every kernel's compiler splits functions. */
	if (cold)
		EXPECT_TRUE(refused(session, format("scope %s", cold), EINVAL, "cannot be probed"));
	if (ON_X86 && find_symbol("__pfx_vfs_read", ""))
		EXPECT_TRUE(refused(session, "scope __pfx_vfs_read", EINVAL, "cannot be probed"));
	EXPECT_TRUE(refused(session, "scope ret_from_fork", EINVAL, "cannot be probed"));
}

MODULE_TEST(code_that_can_take_no_breakpoint)
{
	int session = open_private();

	EXPECT_TRUE(refused(session, ON_X86 ? "count cr4_init" : "count secondary_start_kernel",
			    EINVAL, "while a cpu starts"));
	if (!ON_X86)
		return;
	EXPECT_TRUE(refused(session, "count ftrace_regs_caller", EINVAL, "copies or patches"));
	EXPECT_TRUE(refused(session, "count __SCT__tp_func_sched_switch", EINVAL, "or patches"));
}

MODULE_TEST(the_modules_own_code)
{
	int session = open_private();

	EXPECT_TRUE(refused(session, "count cpt_buffer_add", EINVAL, "cputrace's own code"));
	EXPECT_TRUE(refused(session, "scope kprobe:cputrace:on_call", EINVAL, "own code"));
}

MODULE_TEST(ftrace_that_is_switched_off)
{
	int session = open_private();

	skip_unless(ON_X86, "needs kprobes through ftrace");
	settled_bytes();
	write_afterwards(FTRACE_ENABLED, "1");
	skip_unless(try_write_file(FTRACE_ENABLED, "0") != EOPNOTSUPP, "ftrace is always on");
	EXPECT_TRUE(refused(session, "count ctload_call", EBUSY, "kernel.ftrace_enabled"));
	write_file(FTRACE_ENABLED, "1");
	command(session, "count ctload_call name=calls");
	EXPECT_EQ(EBUSY, try_write_file(FTRACE_ENABLED, "0"));
	run(LOAD_CALL, 3);
	EXPECT_EQ(3, count_now(session, "calls"));
	command(session, "remove *");
	write_file(FTRACE_ENABLED, "0");
	EXPECT_STREQ("", read_file("/sys/kernel/debug/kprobes/list"));
}

MODULE_TEST(kprobes_that_are_switched_off)
{
	int session = session_with("count kretprobe:ctload_call name=traced\n"
				   "count strnlen name=trapped");

	EXPECT_STREQ("running", string(peek(session, "traced"), "state"));
	EXPECT_STREQ("running", string(peek(session, "trapped"), "state"));
	write_afterwards(KPROBES_ENABLED, "1");
	write_file(KPROBES_ENABLED, "0");
	EXPECT_TRUE(has(string(peek(session, "traced"), "error"), "switched off"));
	EXPECT_TRUE(has(string(peek(session, "trapped"), "error"), "switched off"));
	EXPECT_TRUE(refused(session, "count kretprobe:ctload_call", EBUSY, "kprobes/enabled"));
	EXPECT_TRUE(refused(session, "scope ctload_inspect", EBUSY, "kprobes/enabled"));
	write_file(KPROBES_ENABLED, "1");
	run(LOAD_CALL, 3);
	EXPECT_STREQ("running", string(peek(session, "traced"), "state"));
	EXPECT_EQ(3, count_now(session, "traced"));
}

MODULE_TEST(entries_come_through_ftrace_and_need_no_armed_kprobe)
{
	/* These two have a source each, at one address. */
	int session = session_with("count ctload_call name=plain\n"
				   "count ctload_call name=keyed by=$arg1");

	EXPECT_TRUE(has(read_file(TRACEFS "enabled_functions"), "ctload_call"));
	write_afterwards(KPROBES_ENABLED, "1");
	write_file(KPROBES_ENABLED, "0");
	run(LOAD_CALL, 3);
	EXPECT_EQ(3, count_now(session, "plain"));
	command(session, "remove plain");
	run(LOAD_CALL, 4);
	EXPECT_EQ(7, count_now(session, "keyed"));
	EXPECT_STREQ("running", string(peek(session, "keyed"), "state"));
	command(session, "remove keyed");
	EXPECT_FALSE(has(read_file(TRACEFS "enabled_functions"), "ctload_call"));
}

/* Two of the functions called m_show print a line each of these files. */
MODULE_TEST(all_functions_of_a_name)
{
	int session = session_with("count m_show name=calls tid=%d\nscope m_show name=scope tid=%d",
				   gettid(), gettid());
	const char *modules = read_file("/proc/modules"), *mounts = read_file("/proc/self/mounts");
	int lines = occurrences(modules, "\n") + occurrences(mounts, "\n");
	const json_t *snapshot = finish(session);
	char *rest;
	long root = strtol(read_file("/proc/self/mountinfo"), &rest, 10);

	/* Newer kernels have a mount below the root, which gets a call but no line. */
	lines += strtol(rest, NULL, 10) != root;
	/* A line that no longer fits the page is printed again. */
	ASSERT_LT(strlen(modules) + strlen(mounts), 4096UL);
	EXPECT_EQ(lines, count(event(snapshot, "calls")));
	EXPECT_EQ(lines, count(event(snapshot, "scope")));
	EXPECT_TRUE(has(string(event(snapshot, "calls"), "note"), "have this name"));
	EXPECT_TRUE(has(ask(session, "dump"), "have this name"));
}

MODULE_TEST(a_function_that_the_compiler_has_renamed)
{
	int session = session_with("count kprobe:finish_task_switch name=calls tid=%d", gettid());
	const char *copy = find_symbol("finish_task_switch.", ".isra");

	switch_out(20);
	EXPECT_GE(count_now(session, "calls"), 20);
	ASSERT_NE(NULL, copy);
	EXPECT_TRUE(refused(session, "count finish_task_switch by=$arg1", EINVAL, copy));
	command(session, "count %s by=$arg1", copy);
}

TEST_HARNESS_MAIN
