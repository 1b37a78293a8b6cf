// SPDX-License-Identifier: GPL-2.0
/* The module reads tracefs, and leaves it as it was. */
#include <sys/mount.h>
#include <sys/stat.h>

#include "harness.h"

static void remount(const char *options)
{
	must(mount(NULL, TRACEFS, NULL, MS_REMOUNT, options), "remounting tracefs");
}

static const char *mount_options(void)
{
	const char *line = strstr(read_file("/proc/self/mounts"), " /sys/kernel/tracing tracefs ");

	if (!line)
		fail("tracefs is not mounted");
	return format("%.*s", (int)strcspn(line, "\n"), line);
}

MODULE_TEST(listing_events_keeps_the_mounts_options)
{
	struct stat root;
	int session;

	skip_unless(machine_is_throwaway(), "would change who owns this machine's tracefs");
	remount("gid=123,mode=750");
	EXPECT_TRUE(has(mount_options(), "gid=123,mode=750"));
	session = session_with("count ctload:ctload_hi*");
	EXPECT_STREQ(HIT, event_names(finish(session)));
	EXPECT_TRUE(has(mount_options(), "gid=123,mode=750"))
		TH_LOG("%s", mount_options());
	must(stat(TRACEFS, &root), TRACEFS);
	EXPECT_EQ(123, root.st_gid);
	EXPECT_EQ(0750, root.st_mode & 0777);
	remount("gid=0,mode=700");
}

TEST_HARNESS_MAIN
