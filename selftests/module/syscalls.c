// SPDX-License-Identifier: GPL-2.0
/* syscalls:*, which ride on the two raw tracepoints. */
#include <glob.h>
#include <limits.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "harness.h"

static int open_mine(const char *line)
{
	return session_with("count %s tid=%d", line, gettid());
}

static void open_path(const char *path)
{
	syscall(SYS_openat, AT_FDCWD, path, O_RDONLY);
}

MODULE_TEST(each_call_has_its_own_count)
{
	int session = session_with("count syscalls:sys_*_getppid\n"
				   "count syscalls:sys_enter_getpgid\n"
				   "count syscalls:sys_enter_getppid name=perf tap=perf tid=%d",
				   gettid());
	const json_t *snapshot;

	call_getppid(500);
	snapshot = finish(session);
	EXPECT_EQ(500, count(event(snapshot, "syscalls:sys_enter_getppid")));
	EXPECT_EQ(500, count(event(snapshot, "syscalls:sys_exit_getppid")));
	EXPECT_EQ(500, count(event(snapshot, "perf")));
	EXPECT_EQ(0, count(event(snapshot, "syscalls:sys_enter_getpgid")));
}

MODULE_TEST(the_glob_finds_what_tracefs_lists)
{
	int session = open_mine("syscalls:*");
	const json_t *snapshot;
	glob_t found;

	call_getppid(9);
	snapshot = finish(session);
	ASSERT_EQ(0, glob(TRACEFS "events/syscalls/sys_*", GLOB_NOSORT, NULL, &found));
	EXPECT_EQ((int)found.gl_pathc, length(snapshot, "events"));
	EXPECT_EQ(9, count(event(snapshot, "syscalls:sys_exit_getppid")));
	globfree(&found);
}

static void call_odd_numbers(void)
{
	static const long numbers[] = {
		-1, -2, -4096, 1000, 1023, 1024, 4096, 65536 + SYS_getppid, INT_MAX, INT_MIN,
		LONG_MAX, LONG_MIN | 1000, 0x40000000 | SYS_getppid, 1L << 32 | SYS_getppid,
		-(1L << 32) | SYS_getppid, SYS_getppid,
	};

	for (int i = 0; i < COUNT_OF(numbers); i++)
		syscall(numbers[i], 0, 0, 0, 0, 0, 0);
}

/* In the 32-bit table, 39 is mkdir and 64 getppid; in ours they are getpid and semget. */
static void call_through_the_32_bit_entry(void)
{
#ifdef __x86_64__
	for (long number = 39; number <= 64; number += 25) {
		long result = number;

		asm volatile("int $0x80" : "+a" (result) : "b" (0), "c" (0)
			     : "r8", "r9", "r10", "r11", "memory");
	}
#endif
}

MODULE_TEST(any_number_is_safe_and_perf_agrees)
{
	static const char *const names[] = {
		"syscalls:sys_enter_getppid", "syscalls:sys_exit_getppid",
		"syscalls:sys_enter_getpid", "syscalls:sys_exit_semget",
	};
	int session = session_with("count syscalls:*\ncount raw_syscalls:sys_enter by=id");
	int mine = open_private(), counters[COUNT_OF(names)];

	for (int i = 0; i < COUNT_OF(counters); i++) {
		command(mine, "count %s tid=%d", names[i], gettid());
		counters[i] = open_tracepoint_counter(names[i]);
	}
	call_odd_numbers();
	call_through_the_32_bit_entry();
	for (int i = 0; i < COUNT_OF(counters); i++) {
		EXPECT_EQ(read_counter(counters[i]), count_now(mine, names[i]))
			TH_LOG("%s", names[i]);
	}
	EXPECT_GE(count_now(mine, names[0]), 1);
	EXPECT_EQ(count_now(mine, names[0]), count_now(session, names[0]));
	EXPECT_GE(count(row(peek(session, "raw_syscalls:sys_enter"), "1000")), 1);
}

MODULE_TEST(failing_closes_by_ret)
{
	int session = session_with("stop\n"
				   "count syscalls:sys_exit_close name=all tid=%d by=ret sum=ret\n"
				   "count syscalls:sys_exit_close name=below tid=%d if ret < 0\n"
				   "count syscalls:sys_exit_close name=above tid=%d if ret > 0\n"
				   "start", gettid(), gettid(), gettid());
	const json_t *snapshot;

	fail_to_close(100);
	snapshot = finish(session);
	EXPECT_STREQ("-9=100", rows(event(snapshot, "all")));
	EXPECT_EQ(-900, number(row(event(snapshot, "all"), "-9"), "values/ret/sum"));
	EXPECT_EQ(100, count(event(snapshot, "below")));
	EXPECT_EQ(0, count(event(snapshot, "above")));
	EXPECT_EQ(100, number(event(snapshot, "above"), "filtered"));
}

MODULE_TEST(arguments_by_name_and_by_number)
{
	int named = open_mine("syscalls:sys_enter_splice by=fd_in,fd_out,len,flags,__syscall_nr");
	int numbered = open_mine("syscalls:sys_enter_splice by=$arg1:s32,$arg3:u64,$arg6:u32");

	syscall(SYS_splice, 901L, 0L, 903L, 0L, 905L, 6L);
	EXPECT_STREQ(format("901,903,905,6,%d=1", SYS_splice), rows(finish_one(named)));
	EXPECT_STREQ("901,903,6=1", rows(finish_one(numbered)));
}

MODULE_TEST(arguments_are_the_same_on_the_perf_tap)
{
	int chosen = session_with("count syscalls:sys_enter_read by=fd,count,common_flags "
				  "if fd == 901");
	int forced = open_mine("syscalls:sys_enter_splice tap=perf by=$arg1:s32,$arg5:u64");

	syscall(SYS_read, 901L, 0L, 77L);
	syscall(SYS_splice, 901L, 0L, 903L, 0L, 905L, 6L);
	EXPECT_TRUE(starts_with(rows(finish_one(chosen)), "901,77,"));
	EXPECT_STREQ("901,905=1", rows(finish_one(forced)));
}

MODULE_TEST(a_user_string_is_a_key)
{
	int session = open_mine("syscalls:sys_enter_openat by=filename");
	int forced = open_mine("syscalls:sys_enter_openat by=filename.ustring,filename.hex");
	int filtered = session_with("count syscalls:sys_enter_openat if filename ~ \"/none/*\" && "
				    "filename.ustring != \"/none/a\"");
	char first[] = "/none/a", second[] = "/none/b";

	/* They have seen the later sessions being opened. */
	command(session, "reset");
	command(forced, "reset");
	open_path(first);
	open_path(second);
	open_path(second);
	open_path((char *)16);
	EXPECT_STREQ("(fault)=1 /none/a=1 /none/b=2", rows(finish_one(session)));
	EXPECT_EQ(1, count(row(finish_one(forced), format("/none/a,%p", first))));
	EXPECT_EQ(2, count(finish_one(filtered)));
}

#define OPENAT "syscalls:sys_enter_openat..syscalls:sys_exit_openat"

/* A copy in pages that this process has not touched, as a program's constants are at first. */
static const char *untouched(const void *bytes, size_t size)
{
	int file = must(memfd_create("untouched", 0), "memfd_create");
	const char *copy;

	must(write(file, bytes, size), "write");
	copy = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
	if (copy == MAP_FAILED)
		fail("mmap");
	close(file);
	return copy;
}

static void open_untouched(const char *path)
{
	open_path(untouched(path, strlen(path) + 1));
}

MODULE_TEST(a_scope_reads_an_untouched_string_at_its_end)
{
	static const struct {
		const char *options, *rows;
	} cases[] = {
		{ "by=filename", "(fault)=2 /none/a=2 /none/b=1" },
		{ "by=flags,end.ret,filename,comm,+6($arg2):string",
		  "0,-14,(fault),opener,(fault)=2 "
		  "0,-2,/none/a,opener,a=2 0,-2,/none/b,opener,b=1" },
		{ "by=filename if filename == /none/a", "/none/a=2" },
		{ "by=filename if !(filename == /none/a)", "(fault)=2 /none/b=1" },
		{ "by=filename if flags == 0 && (filename ~ *c || filename ~ *b) && comm == opener",
		  "/none/b=1" },
		{ "by=filename if end.ret == -2 && +6($arg2):string != b", "/none/a=2" },
		{ "by=filename if filename == /none/a && flags != 0", "" },
	};
	int session = session_with("stop");
	const json_t *snapshot;
	char path[] = "/none/a";

	set_comm("opener");
	for (int i = 0; i < COUNT_OF(cases); i++)
		command(session, "scope " OPENAT " name=%d tid=%d %s", i, gettid(),
			cases[i].options);
	command(session, "count syscalls:sys_enter_openat name=begin tid=%d by=filename\nstart",
		gettid());
	open_path(path);
	open_untouched("/none/a");
	open_untouched("/none/b");
	open_path(NULL);
	open_path((char *)0x10000);
	snapshot = finish(session);
	EXPECT_STREQ("(fault)=4 /none/a=1", rows(event(snapshot, "begin")));
	for (int i = 0; i < COUNT_OF(cases); i++) {
		EXPECT_STREQ(cases[i].rows, rows(event(snapshot, format("%d", i))));
		EXPECT_EQ(5, number(event(snapshot, format("%d", i)), "hits"));
	}
}

MODULE_TEST(a_scope_follows_an_untouched_pointer_at_its_end)
{
	const struct iovec vector = { (void *)untouched("text", 5), 5 };
	int file = must(memfd_create("sink", 0), "memfd_create");
	int session = session_with("scope syscalls:sys_enter_writev..syscalls:sys_exit_writev "
				   "tid=%d by=+0(+0(vec)):string", gettid());

	must(syscall(SYS_writev, file, untouched(&vector, sizeof(vector)), 1), "writev");
	EXPECT_STREQ("text=1", rows(finish_one(session)));
}

MODULE_TEST(an_untouched_string_is_not_looked_for_in_another_process)
{
	const char *first = untouched("/none/a", 8), *second = untouched("/none/b", 8);
	int session = session_with("scope syscalls:sys_enter_chdir.." END " name=both tid=%d "
				   "match=uid again=nest by=filename", gettid());
	pid_t child;

	EXPECT_EQ(-1, chdir(first));
	EXPECT_EQ(-1, chdir(second));
	EXPECT_STREQ("(fault)=2", rows(event(dump(session, "open"), "both")));
	child = fork_child();
	if (!child) {
		open_path(second);
		run(LOAD_END, 1);
		_exit(0);
	}
	reap(child);
	run(LOAD_END, 1);
	EXPECT_STREQ("(fault)=1 /none/a=1", rows(finish_one(session)));
}

MODULE_TEST(a_user_string_may_end_at_the_end_of_a_mapping)
{
	long page = sysconf(_SC_PAGESIZE);
	char *edge = (char *)shared_memory(2 * page) + page;
	int session = open_mine("syscalls:sys_enter_openat by=filename");

	must(munmap(edge, page), "munmap");
	memcpy(edge - 8, "/none/e", 8);
	open_path(edge - 8);
	EXPECT_STREQ("/none/e=1", rows(finish_one(session)));
}

MODULE_TEST(long_paths_that_differ_in_their_last_byte)
{
	int session = open_mine("syscalls:sys_enter_openat by=filename");
	char *path = repeat("/none", 40);
	const json_t *opens;

	open_path(path);
	path[199] = 'x';
	open_path(path);
	open_path(path);
	opens = finish_one(session);
	EXPECT_EQ(2, length(opens, "rows"));
	EXPECT_EQ(2, count(row(opens, path)));
}

TEST_HARNESS_MAIN
