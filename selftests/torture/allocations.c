// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation of a command fails in turn: it then works whole, or changes nothing.
 * The tables are small, because the kernel logs the failure of a large one.
 */
#include "harness.h"

#define FAIL_NTH "/proc/thread-self/fail-nth"

static void allow_failures(void)
{
	skip_unless(exists(FAIL_NTH), "needs CONFIG_FAULT_INJECTION");
	write_afterwards("/sys/kernel/debug/failslab/ignore-gfp-wait", "Y");
	write_file("/sys/kernel/debug/failslab/ignore-gfp-wait", "N");
	change_setting("/sys/kernel/debug/failslab/verbose", 0);
	/* Every round waits for several grace periods. */
	change_setting("/sys/kernel/rcu_expedited", 1);
}

/* Returns the write's errno. "failed" tells whether it got as far as the nth allocation. */
static int write_failing(int session, const char *line, int nth, bool *failed)
{
	int fd = must(open(FAIL_NTH, O_RDWR), FAIL_NTH), err;
	char left[16] = "";

	must(dprintf(fd, "%d", nth), FAIL_NTH);
	err = write(session, line, strlen(line)) < 0 ? errno : 0;
	/* A failure that is still to come may strike these instead, which disarms it too. */
	*failed = pread(fd, left, sizeof(left) - 1, 0) > 0 && !atoi(left);
	if (write(fd, "0", 1) < 0 && errno != EFAULT)
		must(-1, FAIL_NTH);
	close(fd);
	return err;
}

static void add_failing(const char *line, int events)
{
	int session = open_private();
	long long before = used_bytes();
	bool failed = true;
	int nth;

	allow_failures();
	for (nth = 1; failed; nth++) {
		int err = write_failing(session, line, nth, &failed);
		json_t *snapshot = dump(session, "");

		if (length(snapshot, "events") != (err ? 0 : events) || (err && !failed))
			fail("'%s' gave %s at allocation %d", line, strerror(err), nth);
		json_decref(snapshot);
		command(session, "remove *");
	}
	note("%d allocations", nth - 2);
	if (nth < 5 || settled_bytes() != before)
		fail("'%s' left %lld bytes", line, used_bytes() - before);
}

MODULE_TEST(plain_counts)
{
	add_failing("count syscalls:sys_e*_getppid cpus=0 pid=1", 2);
}

MODULE_TEST(keyed_count_on_the_perf_tap)
{
	add_failing("count " HIT " by=key,stack hist=key rows=4 cgroup=/ if key > 1 && func != x",
		    1);
}

MODULE_TEST(samples)
{
	add_failing("count cpu-clock by=func rows=4", 1);
}

MODULE_TEST(scope)
{
	add_failing("scope " PAIR " by=comm rows=4 counters=cpu-time,cycles", 1);
}

MODULE_TEST(dump_with_reset_loses_nothing)
{
	int session = session_with("count " HIT " by=$arg1,func hist=$arg1 rows=4");
	long long made = 0, seen = 0;
	bool failed = true;

	allow_failures();
	for (int nth = 1; failed; nth++) {
		run(LOAD_HIT, 100, .keys = 10);
		made += 100;
		if (!write_failing(session, "dump json reset", nth, &failed))
			seen += count(event(parse_snapshot(reply(session), true), HIT));
	}
	EXPECT_GT(made, 400);
	EXPECT_EQ(made, seen);
}

TEST_HARNESS_MAIN
