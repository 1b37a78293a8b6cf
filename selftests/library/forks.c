// SPDX-License-Identifier: GPL-2.0
/* A child starts from zero with counters of its own, whatever its parent was doing. */
#include <stdatomic.h>

#include "check.h"
#include "kselftest_harness.h"

/* For a busy host. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 250

static bool child_is_on_its_own(struct cputrace_call *inherited)
{
	cputrace_end(inherited);
	for (int i = 0; i < 3; i++) {
		CPUTRACE_SCOPE("work", EVERY_FLAG);

		nap();
	}
	return figure("work", "/hits") == 3 && figure("work", "/rows/0/switched") == 3 &&
	       figure("across", "/count") == 1 && figure("across", "/open") == 0 &&
	       figure("across", VALUES "context_switches") == NULL_FIGURE;
}

TEST(fork_in_mid_scope)
{
	struct cputrace_call call;
	pid_t child;

	cputrace_start();
	pass_through("work", EVERY_FLAG);
	cputrace_begin(&call, "across", EVERY_FLAG);
	child = fork();
	if (!child)
		_exit(!child_is_on_its_own(&call));
	EXPECT_EQ(wait_for_child(child), 0);
	cputrace_end(&call);
	EXPECT_EQ(figure("work", "/count"), 1);
	EXPECT_GE(figure("across", VALUES "context_switches/sum"), 0);
}

static atomic_bool finish;

static void *churn(void *dumps)
{
	while (!finish) {
		pass_through("work", CPUTRACE_CONTEXT_SWITCHES);
		if (dumps)
			cputrace_reset();
		sched_yield();
	}
	return NULL;
}

TEST(fork_while_others_record_and_reset)
{
	pthread_t recorder, resetter;

	cputrace_start();
	recorder = start_thread(churn, NULL);
	resetter = start_thread(churn, &finish);
	for (int i = 0; i < 30; i++) {
		pid_t child = fork();

		if (!child) {
			pass_through("work", CPUTRACE_CONTEXT_SWITCHES);
			_exit(figure("work", "/hits") != 1 || cputrace_stop());
		}
		EXPECT_EQ(wait_for_child(child), 0);
	}
	finish = true;
	pthread_join(recorder, NULL);
	pthread_join(resetter, NULL);
}

TEST(a_set_of_counters_stays_with_the_parent)
{
	int descriptors = count_descriptors();
	struct cputrace_counters *set = cputrace_counters_open(EVERY_FLAG);
	struct cputrace_sample sample;
	pid_t child = fork();

	if (!child) {
		int error = cputrace_counters_read(set, &sample);

		cputrace_counters_close(set);
		_exit(error != -EPERM || sample.valid || count_descriptors() != descriptors);
	}
	EXPECT_EQ(wait_for_child(child), 0);
	EXPECT_EQ(cputrace_counters_read(set, &sample), 0);
	cputrace_counters_close(set);
}

TEST_HARNESS_MAIN
