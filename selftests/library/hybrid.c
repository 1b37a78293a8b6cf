// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU with two kinds of core. A made-up sysfs describes it, and the linker
 * gives the library this file's perf_event_open() and read().
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include "check.h"
#include "kselftest_harness.h"

#define CORE 4ULL
#define ATOM 10ULL

static struct {
	uint64_t size, enabled_ns, running_ns, cycles;
} group = { .size = 1 };

static uint64_t opened_config = UINT64_MAX;
static bool old_kernel;

long __wrap_syscall(long number, ...)
{
	const struct perf_event_attr *attr;
	va_list arguments;

	va_start(arguments, number);
	if (number == SYS_read) {
		va_arg(arguments, int);
		memcpy(va_arg(arguments, void *), &group, sizeof(group));
		va_end(arguments);
		return sizeof(group);
	}
	attr = va_arg(arguments, void *);
	va_end(arguments);
	errno = ENOENT;
	if (old_kernel && attr->config >> 32)
		return -1;
	opened_config = attr->config;
	return open("/dev/null", O_RDONLY);
}

/* The thread is bound to its CPU, which is of @own kind. Every other CPU is of @other kind. */
static void measure_on(const char *own, const char *other)
{
	char folder[] = P_tmpdir "/cputrace-XXXXXX", *script;
	int cpu = sched_getcpu();
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) || !mkdtemp(folder) ||
	    setenv("SYSFS_PATH", folder, 1) ||
	    asprintf(&script, "d=$SYSFS_PATH/bus/event_source/devices && mkdir -p $d && cd $d &&"
		     "mkdir cpu_core cpu_atom && echo %llu >cpu_core/type &&"
		     "echo %llu >cpu_atom/type && echo 1020,%d >%s/cpus && echo %d-1019 >%s/cpus",
		     CORE, ATOM, cpu, own, cpu + 1, other) < 0 || system(script))
		err(1, "cannot make a sysfs");
	free(script);
	cputrace_start();
	{
		CPUTRACE_SCOPE("work", CPUTRACE_CYCLES);

		group.cycles += 70;
	}
	if (system("rm -r $SYSFS_PATH"))
		errx(1, "cannot remove %s", folder);
}

TEST(a_thread_on_small_cores_gets_their_pmu)
{
	measure_on("cpu_atom", "cpu_core");
	EXPECT_EQ(opened_config, ATOM << 32 | PERF_COUNT_HW_CPU_CYCLES);
	EXPECT_EQ(figure("work", VALUES "cpu_cycles/sum"), 70);
	EXPECT_FALSE(dump_holds(CPUTRACE_JSON, "note"));
}

TEST(a_call_on_the_other_kind_is_unmeasured_and_the_note_says_why)
{
	measure_on("cpu_core", "cpu_atom");
	EXPECT_EQ(opened_config, CORE << 32 | PERF_COUNT_HW_CPU_CYCLES);
	{
		CPUTRACE_SCOPE("work", CPUTRACE_CYCLES);

		group.enabled_ns += 1000;
	}
	EXPECT_EQ(figure("work", VALUES "cpu_cycles/min"), 70);
	EXPECT_EQ(figure("work", VALUES "cpu_cycles/unmeasured"), 1);
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, "several kinds of core"));
}

TEST(a_kernel_that_cannot_be_told_chooses_for_itself)
{
	old_kernel = true;
	measure_on("cpu_atom", "cpu_core");
	EXPECT_EQ(opened_config, (uint64_t)PERF_COUNT_HW_CPU_CYCLES);
	EXPECT_EQ(figure("work", VALUES "cpu_cycles/sum"), 70);
}

TEST_HARNESS_MAIN
