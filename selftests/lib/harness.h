/* SPDX-License-Identifier: GPL-2.0 */
/* All that a test of the module includes: the kernel's harness, run on the testbed. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include <errno.h>
#include <fcntl.h>
#include <kselftest_harness.h>

#include "child.h"
#include "load.h"
#include "peer.h"
#include "session.h"
#include "snapshot.h"
#include "system.h"
#include "testbed.h"

/* Long enough for an emulated CPU on a busy host. */
#define TIMEOUT_S	240

#define MODULE_TEST(name)	TEST_F_TIMEOUT(module, name, TIMEOUT_S)

FIXTURE(module) {
	long long start_ns;
};

FIXTURE_SETUP(module)
{
	self->start_ns = now_ns();
	skip_into(_metadata->results->reason, sizeof(_metadata->results->reason));
	testbed_prepare();
}

FIXTURE_TEARDOWN_PARENT(module)
{
	long long took;

	if (_metadata->exit_code == KSFT_FAIL)
		print_last_exchange();
	if (!testbed_restore())
		_metadata->exit_code = KSFT_FAIL;
	took = now_ns() - self->start_ns;
	if (took >= 2 * SECOND)
		note("took %lld s", took / SECOND);
}

static inline void need_cpus(int cpus)
{
	skip_unless(cpus_present() >= cpus && cpu_is_online(cpus - 1), "needs more CPUs");
}

static inline bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

#endif
