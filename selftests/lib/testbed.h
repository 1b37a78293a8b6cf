/* SPDX-License-Identifier: GPL-2.0 */
/* Gives each test the same machine, and puts it back however the test ended. */
#ifndef SELFTESTS_TESTBED_H
#define SELFTESTS_TESTBED_H

#include <stdbool.h>

/* Mounts the kernel's file systems, and loads cputrace and ctload if need be. */
void testbed_prepare(void);
/* Runs in the test's parent. Returns false if the kernel complained meanwhile. */
bool testbed_restore(void);

/* Has testbed_restore() do this write. */
void write_afterwards(const char *path, const char *text);
/* Writes to a file that holds one number, which testbed_restore() puts back. */
void change_setting(const char *path, long long value);
/* Loads cputrace anew, for this test alone. Returns 0 or an errno. */
int try_reload(const char *parameters);
void reload(const char *parameters);
/* What the kernel has logged during this test. */
const char *test_log(void);

#endif
