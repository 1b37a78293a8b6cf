// SPDX-License-Identifier: GPL-2.0
/* Numbers in snapshots get their names, from formats written as the kernel writes them. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <traceevent/event-parse.h>

#include "names/names.h"
#include "names/tables.h"
#include "names/tracefs.h"
#include "names/types.h"

#include "kselftest_harness.h"

#define TEXT(...) #__VA_ARGS__
#define FIELD(declaration, offset, size, sign) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #sign ";\n"

static const char format[] =
	"name: probe\nID: 1\nformat:\n"
	FIELD("unsigned short common_type", 0, 2, 0)
	"\n"
	FIELD("long state", 8, 8, 1)
	FIELD("int kind", 16, 4, 1)
	FIELD("unsigned int mode", 20, 4, 0)
	FIELD("dev_t dev", 24, 4, 0)
	FIELD("int error", 28, 4, 1)
	FIELD("int sig", 32, 4, 1)
	FIELD("int plain", 36, 4, 1)
	"\nprint fmt: "
	TEXT("%s%s %s %s %d",
	     (REC->state & ((1 << 8) - 1)) ?
		__print_flags(REC->state & ((1 << 8) - 1), "|", { 0x1, "S" }, { 0x2, "D" }) : "R",
	     REC->state & (1 << 8) ? "+" : "",
	     __print_symbolic(REC->kind, { 0, "ZERO" }, { -3, "MINUS" }, { UNRESOLVED, "X" },
			      { TCP_LISTEN, "TCP_LISTEN" }),
	     __print_flags(REC->mode, ",", { 3, "BOTH" }, { 1, "ONE" }, { 1 << 4, "FAR" }),
	     REC->plain)
	"\n";

FIXTURE(naming) {
	struct tep_handle *formats;
	struct names *names;
	struct snapshot *snap;
};

FIXTURE_SETUP(naming)
{
	struct utsname system;

	ASSERT_EQ(0, uname(&system));
	self->formats = tracefs_new_formats();
	ASSERT_EQ(0, tep_parse_event(self->formats, format, strlen(format), "test"));
	self->names = names_new_recorded(self->formats, system.machine);
}

FIXTURE_TEARDOWN(naming)
{
	snapshot_free(self->snap);
	names_free(self->names);
	tep_free(self->formats);
}

static struct snap_event *one_row(FIXTURE_DATA(naming) * self, const char *source, const char *key,
				  long number)
{
	struct snap_event *event;

	snapshot_free(self->snap);
	self->snap = snapshot_new();
	event = snapshot_event(self->snap, "event");
	event->source = source;
	snap_event_add_key(event, key);
	snap_event_row(event, &(struct snap_key){ .number = number }, 0)->count = 1;
	return event;
}

static const char *named(FIXTURE_DATA(naming) * self, const char *source, const char *key,
			 long number)
{
	struct snap_event *event = one_row(self, source, key, number);

	names_apply(self->names, self->snap);
	return event->rows[0]->keys->type == SNAP_KEY_TEXT ? event->rows[0]->keys->text :
							     "a number";
}

TEST_F(naming, flags_with_a_default_and_a_postfix)
{
	EXPECT_STREQ("R", named(self, "test:probe", "state", 0));
	EXPECT_STREQ("R+", named(self, "test:probe", "state", 256));
	EXPECT_STREQ("S|D", named(self, "probe", "state", 3));
}

TEST_F(naming, unknown_bits_are_kept)
{
	EXPECT_STREQ("BOTH,FAR", named(self, "test:probe", "mode", 19));
	EXPECT_STREQ("ONE,0x20", named(self, "test:probe", "mode", 33));
	EXPECT_STREQ("a number", named(self, "test:probe", "mode", 0));
}

TEST_F(naming, symbols)
{
	EXPECT_STREQ("ZERO", named(self, "test:probe", "kind", 0));
	EXPECT_STREQ("MINUS", named(self, "test/probe", "kind", -3));
	EXPECT_STREQ("a number", named(self, "test:probe", "kind", -1));
	EXPECT_STREQ("TCP_LISTEN", named(self, "test:probe", "kind", 10));
}

#define FLAGS_FORMAT(first, second) \
	"name: RED\nprint fmt: \"\\\" RED\", __print_flags(REC->RED, \"|\", " \
	"{ " first ", \"GREEN\" }, { " second ", \"B\" }, { PINK, \"P\" })"

TEST(enums_in_a_format_get_their_values)
{
	struct kernel_types types = {};
	char *resolved;

	setenv("CPUTRACE_BTF", "kernel.btf", 1);
	resolved = format_resolve_enums(FLAGS_FORMAT("1 << GREEN", "BLUE"), &types);
	EXPECT_STREQ(FLAGS_FORMAT("1 << 5", "-2"), resolved);
	free(resolved);
	kernel_types_release(&types);
}

TEST_F(naming, a_user_function_returns_no_error_number)
{
	EXPECT_STREQ("a number", named(self, "uretprobe:/bin/app:0x10", "$retval", -1));
	EXPECT_STREQ("a number", named(self, "uprobe:/bin/../app:0x10", "$retval:s32", -1));
	EXPECT_STREQ("a number", named(self, "probe_libc:close__return", "ret", -1));
	EXPECT_STREQ("EPERM", named(self, "probe_kernel", "$retval", -1));
	EXPECT_STREQ("EPERM", named(self, "uprobe:/app:0x10..kretprobe:f", "$retval", -1));
}

TEST_F(naming, errors_signals_devices_and_system_calls)
{
	EXPECT_STREQ("ENOENT", named(self, "test:probe", "error", -ENOENT));
	EXPECT_STREQ("ERESTARTSYS", named(self, "vfs_read", "$retval", -512));
	EXPECT_STREQ("a number", named(self, "test:probe", "error", ENOENT));
	EXPECT_STREQ("SIGTERM", named(self, "test:probe", "sig", SIGTERM));
	EXPECT_STREQ("259:300", named(self, "test:probe", "dev", 259 << 20 | 300));
	EXPECT_STREQ("openat", named(self, "raw_syscalls:sys_enter", "id", SYS_openat));
	EXPECT_STREQ("a number", named(self, "raw_syscalls:sys_enter", "id", -1));
}

TEST_F(naming, other_numbers_stay)
{
	EXPECT_STREQ("a number", named(self, "test:probe", "plain", -2));
	EXPECT_STREQ("a number", named(self, "test:probe", "error.log2", -2));
	EXPECT_STREQ("a number", named(self, "test:probe", "id", SYS_openat));
	EXPECT_STREQ("a number", named(self, "test:probe", "cgroup", 1));
}

TEST_F(naming, a_pair_has_two_formats)
{
	EXPECT_STREQ("ZERO", named(self, "other:thing..test:probe", "end.kind", 0));
	EXPECT_STREQ("a number", named(self, "other:thing..test:probe", "kind", 0));
}

TEST_F(naming, another_architecture_has_other_system_calls)
{
	names_free(self->names);
	self->names = names_new_recorded(NULL, "vax");
	EXPECT_STREQ("a number", named(self, "raw_syscalls:sys_enter", "id", SYS_openat));
}

TEST_F(naming, rows_that_get_one_name_are_merged)
{
	struct snap_event *event = one_row(self, "test:probe", "state", 1);

	snap_event_row(event, &(struct snap_key){ .number = 1 + 1024 }, 0)->count = 2;
	names_apply(self->names, self->snap);
	ASSERT_EQ(1, event->nr_rows);
	EXPECT_EQ(3, event->rows[0]->count);
}

TEST_HARNESS_MAIN
