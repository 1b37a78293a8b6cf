// SPDX-License-Identifier: GPL-2.0
/*
 * User stacks by unwind tables. This program is static and has no frame pointers, and gives the
 * module its own table. The right frames are those of backtrace(), which uses libgcc's unwinder.
 */
#include <execinfo.h>
#include <linux/capability.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "harness.h"
#include "own_table.h"
#include "unwind_code.h"

#define CALLED		__attribute__((noinline, noclone, used))
#define ON_CALL		"count syscalls:sys_enter_getppid by=ustack pid=%d"
#define FRAMES_MAX	127

static void *expected[FRAMES_MAX];
static int nr_expected;

/* The module's first two frames are in syscall() and here, and the rest must be @expected's. */
static CALLED void leaf(void)
{
	nr_expected = backtrace(expected, FRAMES_MAX);
	syscall(SYS_getppid);
}

static CALLED void with_alloca(int size, void (*next)(void))
{
	char *room = alloca(size);

	asm volatile("" : : "r" (room) : "memory");
	next();
}

/* On x86-64 its CFA is an expression, and its caller's registers are found from rbp. */
static CALLED void realigned(int size, int b, int c, int d, int e, int f, int on_stack)
{
	char aligned[64] __attribute__((aligned(64))), *room = alloca(size);

	asm volatile("" : : "r" (aligned), "r" (room), "r" (on_stack) : "memory");
	with_alloca(size, leaf);
}

static int compare(const void *a, const void *b)
{
	realigned(*(const int *)a, 2, 3, 4, 5, 6, 7);
	return 0;
}

static CALLED void through_libc(void)
{
	qsort((int[]){ 100, 200 }, 2, sizeof(int), compare);
}

static CALLED void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		leaf();
}

static unsigned long frame_of(const json_t *row, int index)
{
	return strtoul(string(row, format("key/ustack/%d", index)), NULL, 16);
}

/* A frame that made no call is one past its pc. Gives how many there are of those. */
static int check_frames(const json_t *row, const char *end, int count)
{
	int past_pc = 0;

	if (strcmp(string(row, "ustack_end"), end) || length(row, "key/ustack") != count)
		fail("wanted %d frames and the end %s, but got %s: %s", count, end,
		     string(row, "ustack_end"), key_text(row));
	for (int i = 2; i < count; i++) {
		unsigned long excess = frame_of(row, i) - (unsigned long)expected[i - 1];

		if (excess > 1)
			fail("frame %d is not %p: %s", i, expected[i - 1], key_text(row));
		past_pc += excess;
	}
	return past_pc;
}

static const json_t *only_row(int session)
{
	const json_t *hits = finish_one(session);

	if (length(hits, "rows") != 1)
		fail("wanted one row: %s", rows(hits));
	return nth_row(hits, 0);
}

static const json_t *row_of_call(void (*call)(void))
{
	int session = session_with(ON_CALL, getpid());

	with_alloca(getpid() % 64, call);
	return only_row(session);
}

MODULE_TEST(a_stack_without_frame_pointers_is_whole)
{
	const json_t *row;

	give_tables();
	row = row_of_call(through_libc);
	ASSERT_GT(nr_expected, 10);
	EXPECT_EQ(0, check_frames(row, "complete", nr_expected + 1));
}

static CALLED void again_and_again(void)
{
	/* Were the loop unrolled, each call would have its own return address. */
	for (int i = 0; i < 3 * (getpid() > 0); i++)
		through_libc();
}

/* Only the first walk searches the table for each frame. */
MODULE_TEST(cached_steps_give_the_same_stack)
{
	const json_t *row;

	give_tables();
	row = row_of_call(again_and_again);
	EXPECT_EQ(3, count(row));
	EXPECT_EQ(0, check_frames(row, "complete", nr_expected + 1));
}

static void *in_thread(void *unused)
{
	through_libc();
	return NULL;
}

static void start_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
}

MODULE_TEST(a_threads_stack_is_whole)
{
	const json_t *row;

	give_tables();
	row = row_of_call(start_thread);
	EXPECT_EQ(0, check_frames(row, "complete", nr_expected + 1));
}

static void on_signal(int number)
{
	through_libc();
}

static void take_signal(void)
{
	stack_t other = { .ss_sp = malloc(1 << 18), .ss_size = 1 << 18 };

	sigaltstack(&other, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
		  NULL);
	raise(SIGUSR1);
}

MODULE_TEST(a_stack_passes_through_a_signal_handler_on_another_stack)
{
	const json_t *row;

	give_tables();
	row = row_of_call(take_signal);
	EXPECT_EQ(2, check_frames(row, "complete", nr_expected + 1));
}

static void go_deep(void)
{
	recurse(200);
}

MODULE_TEST(a_deep_stack_is_cut_and_says_so)
{
	give_tables();
	EXPECT_EQ(0, check_frames(row_of_call(go_deep), "too_deep", FRAMES_MAX));
}

static void (*caller)(void (*function)(void));
static int nr_outer;

/* On arm64, only a frame with a record of its own can follow one that was left by frame pointer. */
static CALLED void call_caller(void)
{
	void *outer[FRAMES_MAX];

	asm volatile("" : : "r" (__builtin_frame_address(0)));
	nr_outer = backtrace(outer, FRAMES_MAX);
	caller(leaf);
	/* backtrace() stops at the code without an FDE. The call above is the frame after that. */
	memcpy(expected + 3, outer + 1, (nr_outer - 1) * sizeof(*outer));
}

static void check_past_framed(const json_t *row)
{
	expected[2] = (void *)frame_of(row, 3);
	if ((uintptr_t)expected[2] - (uintptr_t)call_caller > 256)
		fail("the frame pointer did not lead to its caller: %s", key_text(row));
	check_frames(row, "complete", nr_outer + 3);
}

MODULE_TEST(frame_pointers_bridge_code_without_rules)
{
	size_t size = framed_end - (const char *)framed;
	char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	give_tables();
	caller = framed;
	check_past_framed(row_of_call(call_caller));

	caller = memcpy(copy, framed, size);
	__builtin___clear_cache(copy, copy + size);
	check_past_framed(row_of_call(call_caller));
}

MODULE_TEST(code_with_neither_cuts_the_stack)
{
	give_tables();
	caller = frameless;
	check_frames(row_of_call(call_caller), "no_rule", 3);
}

MODULE_TEST(a_file_without_a_table_is_said_to_have_none)
{
	EXPECT_EQ(NULL, lookup(row_of_call(leaf), "ustack_end"));
	give(must(open("/proc/self/cmdline", O_RDONLY), "another file"), own_table());
	EXPECT_STREQ("no_table", string(row_of_call(leaf), "ustack_end"));
}

MODULE_TEST(the_tables_of_one_process_change_no_others_events)
{
	pid_t holder;

	close(give(open_self(), own_table()));
	holder = fork_child();
	if (!holder) {
		give_tables();
		hold();
	}
	await_hold(holder);
	EXPECT_EQ(NULL, lookup(row_of_call(leaf), "ustack_end"));
	kill_child(holder);
}

static void read_clock(int number)
{
	now_ns();
}

/* Samples fall on every kind of instruction: in prologues, the PLT, the vDSO and trampolines. */
MODULE_TEST(samples_anywhere_reach_the_outermost_frame)
{
	const json_t *hits, *each;
	int session;

	give_tables();
	signal(SIGUSR2, read_clock);
	leaf();
	session = session_with("count cpu-clock hz=997 by=ustack rows=8192 tid=%d", gettid());
	for (long long start = now_ns(); now_ns() < start + SECOND;) {
		through_libc();
		raise(SIGUSR2);
	}
	hits = finish_one(session);
	ASSERT_GT(count(hits), 20);
	EXPECT_GE(ends(hits, "complete"), count(hits) * 97 / 100) TH_LOG("%s", rows(hits));
	for (int i = 0; (each = nth_row(hits, i)); i++)
		if (!strcmp(string(each, "ustack_end"), "complete"))
			ASSERT_EQ((unsigned long)expected[nr_expected - 1],
				  frame_of(each, length(each, "key/ustack") - 1));
}

/* A hit in the middle of a change of mappings must neither wait nor wake anyone. */
static void *change_mappings(void *stop)
{
	while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED))
		munmap(mmap(NULL, 8192, PROT_READ | PROT_EXEC, MAP_PRIVATE, 100, 0), 8192);
	return NULL;
}

MODULE_TEST(walks_survive_threads_that_change_mappings)
{
	pthread_t threads[3];
	const json_t *snapshot;
	bool stop = false;
	int session;

	give_tables();
	dup2(open_self(), 100);
	session = session_with("count cpu-clock name=clock hz=2000 by=ustack pid=%1$d\n"
			       "count sched:sched_switch name=switch by=ustack pid=%1$d\n"
			       "count kmem:kmem_cache_alloc name=alloc by=ustack pid=%1$d",
			       getpid());
	for (int i = 0; i < COUNT_OF(threads); i++)
		pthread_create(&threads[i], NULL, change_mappings, &stop);
	sleep_ms(700);
	__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
	for (int i = 0; i < COUNT_OF(threads); i++)
		pthread_join(threads[i], NULL);
	snapshot = finish(session);
	for (int i = 0; i < 3; i++) {
		const json_t *hits = lookup(snapshot, format("events/%d", i));

		EXPECT_GT(count(hits), 0);
		EXPECT_GE(ends(hits, "complete") + ends(hits, "busy"), count(hits) * 9 / 10)
			TH_LOG("%s", rows(hits));
	}
}

static CALLED void probed(void)
{
	with_alloca(getpid() % 64, leaf);
}

static CALLED void call_probed(void)
{
	probed();
}

/* The kernel's return probe puts its trampoline in the place of the caller. */
MODULE_TEST(a_stack_passes_through_a_function_under_a_scope)
{
	char *path = realpath("/proc/self/exe", NULL);
	const json_t *rows[2];
	int scope = -1;

	give_tables();
	for (int i = 0; i < 2; i++) {
		asm volatile("" : "+r" (i));
		rows[i] = row_of_call(call_probed);
		if (!i)
			scope = session_with("scope uprobe:%s:%#tx pid=%d", path,
					     (const char *)probed - __executable_start, getpid());
	}
	EXPECT_EQ(1, count(finish_one(scope)));
	EXPECT_STREQ("complete", string(rows[1], "ustack_end"));
	EXPECT_STREQ(key_text(rows[0]), key_text(rows[1]));
}

MODULE_TEST(tables_are_shared_charged_and_freed)
{
	long long before = settled_bytes();
	struct table table = own_table();
	int first, second;

	first = give(open_self(), table);
	EXPECT_GT(settled_bytes(), before + (long long)table.size);
	second = give(open_self(), (struct table){});
	close(give(open_self(), table));
	close(first);
	EXPECT_LT(settled_bytes(), before + (long long)table.size + 1024);
	EXPECT_STREQ("complete", string(row_of_call(leaf), "ustack_end"));
	close(second);
	EXPECT_EQ(-ENOENT, offer(open_self(), (struct table){}));
	EXPECT_EQ(NULL, lookup(row_of_call(leaf), "ustack_end"));
}

MODULE_TEST(a_rewritten_file_loses_its_table)
{
	int fd = must(memfd_create("code", 0), "a file");

	give(fd, own_table());
	close(give(fd, (struct table){}));
	must(write(fd, "new", 3), "writing");
	EXPECT_EQ(-ENOENT, offer(fd, (struct table){}));
}

MODULE_TEST(bad_tables_and_callers_are_refused)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct cpt_unwind_request request = { .fd = open_self() };
	struct __user_cap_data_struct none[2] = {};
	struct table table = own_table();
	struct cpt_unwind_header *start = table.bytes;
	uint32_t *last_row = (uint32_t *)((char *)table.bytes + table.size) - 1;
	int fd = request.fd, device = open_private();
	long long before = settled_bytes();

	close(give(fd, table));
	EXPECT_EQ(-EINVAL, offer(fd, (struct table){ table.bytes, table.size - 4 }));
	EXPECT_EQ(-EFAULT, offer(fd, (struct table){ NULL, table.size }));
	EXPECT_EQ(-EBADF, offer(-1, table));
	EXPECT_EQ(-EBADF, offer(device, table));
	start->machine ^= CPT_X86_64 ^ CPT_ARM64;
	EXPECT_EQ(-EINVAL, offer(fd, table));
	start->machine ^= CPT_X86_64 ^ CPT_ARM64;
	*last_row |= start->nr_rules << CPT_BLOCK_BITS;
	EXPECT_EQ(-EINVAL, offer(fd, table));
	set_max_mb(2);
	EXPECT_EQ(-ENOMEM, offer(fd, (struct table){ calloc(1, 3 << 19), 3 << 19 }));
	EXPECT_EQ(before, settled_bytes());

	must(syscall(SYS_capset, &header, none), "dropping capabilities");
	EXPECT_EQ(-1, ioctl(device, CPT_IOC_UNWIND_TABLE, &request));
	EXPECT_EQ(EPERM, errno);
}

/* The check admits any rule with valid registers, so the walk must survive them all. */
MODULE_TEST(walks_survive_nonsensical_rules)
{
	struct table table = own_table();
	struct cpt_unwind_header *header = table.bytes;
	struct cpt_unwind_rule *rules = (struct cpt_unwind_rule *)(header + 1);
	int session = session_with(ON_CALL, getpid());
	const int offsets[] = { 0, 1, 8, 48, -8, INT32_MAX, INT32_MIN };
	unsigned int seed = 1;

	for (int round = 0; round < 100; round++) {
		int held;

		for (uint32_t i = 1 + round % 2; i < header->nr_rules; i += 1 + round % 3) {
			int which = random_below(&seed, CPT_NR_SAVED);

			rules[i].kind = random_below(&seed, CPT_NR_RULE_KINDS);
			rules[i].base = random_below(&seed, CPT_UNWIND_REGS);
			rules[i].index = random_below(&seed, CPT_UNWIND_REGS);
			rules[i].offset = PICK(&seed, offsets);
			rules[i].places[which] = random_below(&seed, CPT_NR_PLACES);
			rules[i].offsets[which] = random_below(&seed, CPT_UNWIND_REGS);
		}
		held = give(open_self(), table);
		through_libc();
		close(held);
	}
	EXPECT_EQ(100, count(finish_one(session)));
}

TEST_HARNESS_MAIN
