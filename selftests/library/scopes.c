// SPDX-License-Identifier: GPL-2.0
/* Scopes in one thread: what is counted, and what start, stop and reset do to it. */
#include <sched.h>

#include "check.h"
#include "kselftest_harness.h"

static void marked(void)
{
	CPUTRACE_SCOPE("marked", 0);
}

TEST(off_at_first)
{
	marked();
	EXPECT_EQ(cputrace_running(), 0);
	EXPECT_EQ(figure("marked", "/count"), NO_FIGURE);
	EXPECT_TRUE(dump_holds(CPUTRACE_JSON, "\"running\": false, \"elapsed_ns\": 0,"));
}

TEST(stop_keeps_and_start_resumes)
{
	int64_t elapsed;

	for (int round = 1; round <= 3; round++) {
		ASSERT_EQ(cputrace_start(), 0);
		ASSERT_EQ(cputrace_start(), 0);
		EXPECT_EQ(cputrace_running(), 1);
		marked();
		marked();
		ASSERT_EQ(cputrace_stop(), 0);
		ASSERT_EQ(cputrace_stop(), 0);
		elapsed = figure("marked", "/elapsed_ns");
		marked();
		EXPECT_EQ(figure("marked", "/hits"), 2 * round);
		EXPECT_EQ(figure("marked", "/elapsed_ns"), elapsed);
	}
	ASSERT_EQ(cputrace_reset(), 0);
	EXPECT_EQ(figure("marked", "/hits"), 0);
	EXPECT_EQ(figure("marked", "/elapsed_ns"), 0);
}

static int leave_by(int way)
{
	for (int i = 0; i < 1; i++) {
		CPUTRACE_SCOPE(__func__, 0);

		if (way == 0)
			return 0;
		if (way == 1)
			break;
		if (way == 2)
			goto out;
	}
	way++;
out:
	return way;
}

TEST(ends_with_its_block)
{
	cputrace_start();
	for (int way = 0; way < 4; way++)
		leave_by(way);
	EXPECT_EQ(figure("leave_by", "/count"), 4);
	EXPECT_EQ(figure("leave_by", "/open"), 0);
}

TEST(one_name_is_one_scope)
{
	char name[] = "marked";
	struct cputrace_call call;

	cputrace_start();
	marked();
	{
		CPUTRACE_SCOPE("marked", CPUTRACE_PAGE_FAULTS);
	}
	ASSERT_EQ(cputrace_begin(&call, name, 0), 0);
	memset(name, 'x', strlen(name));
	cputrace_end(&call);
	cputrace_end(&call);
	EXPECT_EQ(figure("marked", "/hits"), 3);
	EXPECT_EQ(figure("marked", VALUES "page_faults/unmeasured"), 2);
	EXPECT_EQ(figure("marked", VALUES "context_switches"), NO_FIGURE);
	EXPECT_EQ(figure("marked", "/rows/0/switched"), NULL_FIGURE);
}

TEST(time_lies_between_clocks_outside_and_inside)
{
	int64_t outside = 0, inside = 0;

	cputrace_start();
	for (int i = 0; i < 10; i++) {
		outside -= clock_now(CLOCK_MONOTONIC);
		{
			CPUTRACE_SCOPE("timed", 0);

			inside -= clock_now(CLOCK_MONOTONIC);
			usleep(i ? 1000 : 20000);
			inside += clock_now(CLOCK_MONOTONIC);
		}
		outside += clock_now(CLOCK_MONOTONIC);
	}
	EXPECT_GE(figure("timed", VALUES "time_ns/sum"), inside);
	EXPECT_LE(figure("timed", VALUES "time_ns/sum"), outside);
	EXPECT_GE(figure("timed", VALUES "time_ns/min"), MS);
	EXPECT_GE(figure("timed", VALUES "time_ns/max"), 20 * MS);
}

static int64_t recurse(int depth)
{
	CPUTRACE_SCOPE("recursive", SOFTWARE_FLAGS);

	return depth > 1 ? recurse(depth - 1) : figure("recursive", "/open");
}

TEST(nesting_and_recursion)
{
	cputrace_start();
	{
		CPUTRACE_SCOPE("outer", 0);
		CPUTRACE_SCOPE("inner", 0);

		EXPECT_EQ(recurse(2000), 2000);
	}
	EXPECT_EQ(figure("recursive", "/count"), 2000);
	EXPECT_GE(figure("outer", VALUES "time_ns/sum"), figure("inner", VALUES "time_ns/sum"));
	EXPECT_GE(figure("inner", VALUES "time_ns/sum"), figure("recursive", VALUES "time_ns/max"));
}

TEST(open_calls_show_with_their_age)
{
	struct cputrace_call first, second;
	int64_t began = clock_now(CLOCK_MONOTONIC), age;

	cputrace_start();
	cputrace_begin(&first, "overlap", 0);
	usleep(5000);
	cputrace_begin(&second, "overlap", 0);
	EXPECT_EQ(figure("overlap", "/open"), 2);
	age = figure("overlap", "/oldest_open_ns");
	EXPECT_GE(age, 5 * MS);
	EXPECT_LE(age, clock_now(CLOCK_MONOTONIC) - began);
	cputrace_end(&first);
	EXPECT_EQ(figure("overlap", "/open"), 1);
	cputrace_end(&second);
	EXPECT_EQ(figure("overlap", "/count"), 2);
	EXPECT_EQ(figure("overlap", "/oldest_open_ns"), 0);
}

TEST(start_in_mid_scope)
{
	{
		CPUTRACE_SCOPE("marked", 0);

		cputrace_start();
		marked();
	}
	EXPECT_EQ(figure("marked", "/hits"), 1);
}

TEST(stop_in_mid_scope)
{
	struct cputrace_call while_stopped, after_restart;

	cputrace_start();
	cputrace_begin(&while_stopped, "cut", SOFTWARE_FLAGS);
	cputrace_begin(&after_restart, "cut", SOFTWARE_FLAGS);
	cputrace_stop();
	EXPECT_EQ(figure("cut", "/open"), 2);
	cputrace_end(&while_stopped);
	cputrace_start();
	cputrace_end(&after_restart);
	EXPECT_EQ(figure("cut", "/lost/stopped"), 2);
	EXPECT_EQ(figure("cut", "/hits"), 2);
}

TEST(reset_in_mid_scope)
{
	cputrace_start();
	marked();
	{
		CPUTRACE_SCOPE("marked", 0);

		usleep(3000);
		cputrace_reset();
		EXPECT_EQ(figure("marked", "/hits"), 1);
		EXPECT_EQ(figure("marked", "/open"), 1);
	}
	EXPECT_EQ(figure("marked", "/count"), 1);
	EXPECT_GE(figure("marked", VALUES "time_ns/min"), 3 * MS);
}

TEST(calls_are_booked_to_their_cpu)
{
	cpu_set_t allowed, one;

	ASSERT_EQ(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	cputrace_start();
	for (int cpu = 0; cpu < 8; cpu++) {
		char path[16];

		if (!CPU_ISSET(cpu, &allowed))
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
		for (int i = 0; i <= cpu; i++)
			marked();
		snprintf(path, sizeof(path), "/cpus/%d", cpu);
		EXPECT_EQ(figure("marked", path), cpu + 1);
	}
}

TEST(bad_arguments_and_errno)
{
	struct cputrace_call call;

	cputrace_start();
	memset(&call, 0xff, sizeof(call));
	EXPECT_EQ(cputrace_begin(&call, NULL, 0), -EINVAL);
	cputrace_end(&call);
	EXPECT_EQ(cputrace_enter(NULL, "name", 0), -EINVAL);
	cputrace_leave(NULL);
	pass_through(NULL, 0);

	errno = EDOM;
	pass_through("future flags", ~0U);
	pass_through("future flags", ~0U);
	EXPECT_EQ(errno, EDOM);
	EXPECT_EQ(figure("future flags", "/count"), 2);
}

TEST(names_beyond_the_limit_share_a_scope)
{
	if (SANITIZED)
		SKIP(return, "too much memory to shadow");
	cputrace_start();
	for (int i = 0; i < 65536 + 10; i++) {
		char name[16];

		snprintf(name, sizeof(name), "%d", i);
		pass_through(name, 0);
	}
	pass_through("65535", 0);
	EXPECT_EQ(figure("65535", "/count"), 2);
	EXPECT_EQ(figure("(other)", "/count"), 10);
}

TEST_HARNESS_MAIN
