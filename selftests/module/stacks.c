// SPDX-License-Identifier: GPL-2.0
/* stack and ustack. */
#include <linux/bpf.h>
#include <linux/vhost.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "harness.h"

/* The four frames under the tracepoint, leaf first. */
static const char *frames_of(int path)
{
	return format("ctload_path_%d [ctload];ctload_path_%d [ctload];ctload_path_%d [ctload];"
		      "ctload_path_%d [ctload];",
		      path >> 6, path >> 4 & 3, path >> 2 & 3, path & 3);
}

static void check_256_paths(struct __test_metadata *_metadata, const char *tap)
{
	int session = session_with("count " HIT " by=stack tap=%s", tap);
	const json_t *hits, *each;

	for (int path = 0; path < 256; path++)
		run(LOAD_PATH, path + 1, .key = path, .depth = 4);
	hits = finish_one(session);
	ASSERT_EQ(256, length(hits, "rows"));
	for (int i = 0; (each = nth_row(hits, i)); i++) {
		ASSERT_EQ(256 - i, count(each));
		ASSERT_TRUE(starts_with(key_text(each), frames_of(255 - i)))
			TH_LOG("%s", key_text(each));
		ASSERT_TRUE(has(key_text(each), ";run_request [ctload];"));
	}
}

MODULE_TEST(known_paths_on_the_direct_tap)
{
	check_256_paths(_metadata, "direct");
}

MODULE_TEST(known_paths_on_the_perf_tap)
{
	check_256_paths(_metadata, "perf");
}

MODULE_TEST(a_deep_stack_keeps_127_frames_from_the_leaf)
{
	int session = session_with("count " HIT " by=stack");
	const json_t *hits;

	run(LOAD_PATH, 1, .depth = LOAD_MAX_PATH);
	hits = finish_one(session);
	EXPECT_GE(occurrences(key_text(nth_row(hits, 0)), "ctload_path_0 [ctload]"), 127);
}

MODULE_TEST(a_probes_stack_starts_at_its_function)
{
	int session = session_with("count kprobe:ctload_call name=probe by=stack\n"
				   "scope ctload_call name=scope by=stack");
	const char *start = "ctload_call [ctload];ctload_act [ctload];";
	const json_t *snapshot;

	run(LOAD_CALL, 3);
	snapshot = finish(session);
	EXPECT_TRUE(starts_with(rows(event(snapshot, "probe")), start));
	EXPECT_TRUE(starts_with(rows(event(snapshot, "scope")), start));
}

/* The last calls come from one place, so that a frame and its caller's look alike. */
MODULE_TEST(a_recursive_function_keeps_every_caller)
{
	int session = session_with("count kprobe:ctload_path_0 name=entry by=stack\n"
				   "count kretprobe:ctload_path_0 name=return by=stack");
	const char *frame = "ctload_path_0 [ctload];";
	const json_t *snapshot;

	run(LOAD_PATH, 1, .depth = 4);
	snapshot = finish(session);
	for (int calls = 1; calls <= 4; calls++) {
		EXPECT_EQ(5 - calls, count_with(event(snapshot, "entry"), repeat(frame, calls)));
		EXPECT_EQ(4 - calls, count_with(event(snapshot, "return"), repeat(frame, calls)));
	}
}

/* At a return the kernel itself says who the caller is, so the entry's stack must agree. */
static void check_entry_and_return(struct __test_metadata *_metadata, const char *function)
{
	int session = session_with("count kprobe:%s name=entry by=stack tid=%d\n"
				   "count kretprobe:%s name=return by=stack tid=%d",
				   function, gettid(), function, gettid());
	const json_t *snapshot;
	const char *callers;

	/* A breakpoint becomes a jump a moment after it is set. */
	sleep_ms(200);
	command(session, "reset");
	must(access("/", F_OK), "access");
	snapshot = finish(session);
	ASSERT_EQ(1, count(event(snapshot, "return")));
	EXPECT_GE(length(event(snapshot, "return"), "rows/0/key/stack"), 3);
	callers = key_text(nth_row(event(snapshot, "return"), 0));
	EXPECT_STREQ(format("%s;%s=1", function, callers), rows(event(snapshot, "entry")));
	close(session);
}

MODULE_TEST(every_kind_of_kprobe_keeps_the_direct_caller)
{
	const char *jumps = "/proc/sys/debug/kprobes-optimization";

	check_entry_and_return(_metadata, "filename_lookup");
	/* Ftrace does not reach this one. */
	check_entry_and_return(_metadata, "strncpy_from_user");
	if (exists(jumps)) {
		change_setting(jumps, 0);
		check_entry_and_return(_metadata, "strncpy_from_user");
	}
}

MODULE_TEST(return_probes_leave_no_trace_in_stacks)
{
	static const char *const names[] = { "probe", "asleep" };
	int session = session_with("count kprobe:ctload_call name=probe by=stack\n"
				   "count timer:hrtimer_start name=asleep by=stack tid=%d "
				   "if function.function == hrtimer_wakeup", gettid());
	const json_t *without, *with;
	int prober;

	run(LOAD_CALL, 1, .depth = 2, .sleep_us = 1000);
	without = dump(session, "reset");
	prober = session_with("scope ctload_call by=stack");
	command(session, "reset");
	run(LOAD_CALL, 1, .depth = 2, .sleep_us = 1000);
	with = dump(session, "reset");
	for (int i = 0; i < COUNT_OF(names); i++) {
		EXPECT_GT(count(event(with, names[i])), 0);
		EXPECT_STREQ(rows(event(without, names[i])), rows(event(with, names[i])));
	}
	EXPECT_STREQ(rows(event(without, "probe")), rows(finish_one(prober)));
}

MODULE_TEST(stacks_in_every_context)
{
	for (int context = LOAD_SOFTIRQ; context <= (HAVE_NMI ? LOAD_NMI : LOAD_IRQ); context++) {
		int session = session_with("count " HIT " by=stack,ustack");

		run(LOAD_PATH, 5, .key = 27, .depth = 4, .context = context);
		EXPECT_EQ(5, count_with(finish_one(session), frames_of(27)));
	}
}

/* The names in the instance's one stack, from ctload_act() on, with semicolons between. */
static const char *frames_in_ftrace(void)
{
	const char *line = strstr(read_file(INSTANCE "trace"), " => ctload_act\n");
	const char *frames = "";

	if (!line)
		fail("ftrace recorded no stack");
	for (; starts_with(line, " => "); line = strchr(line, '\n') + 1)
		frames = format("%s;%.*s", frames, (int)strcspn(line + 4, "\n "), line + 4);
	return repeat(frames, 1);
}

static const char *frames_in_row(const json_t *row)
{
	const char *frames = "";
	const json_t *frame;
	size_t i;

	json_array_foreach(lookup(row, "key/stack"), i, frame) {
		const char *name = json_string_value(frame);

		frames = format("%s;%.*s", frames, (int)strcspn(name, " "), name);
	}
	return frames;
}

MODULE_TEST(ftrace_sees_the_same_frames)
{
	int session = session_with("count " HIT " name=direct by=stack\n"
				   "count " HIT " name=perf by=stack tap=perf");

	must(mkdir(INSTANCE, 0700), INSTANCE);
	write_file(INSTANCE "options/stacktrace", "1");
	write_file(INSTANCE "events/ctload/ctload_hit/enable", "1");
	for (int context = LOAD_TASK; context <= (HAVE_NMI ? LOAD_NMI : LOAD_IRQ); context++) {
		const json_t *snapshot;
		const char *expected;

		close(must(open(INSTANCE "trace", O_WRONLY | O_TRUNC), "clearing the trace"));
		run(LOAD_HIT, 1, .context = context);
		expected = frames_in_ftrace();
		snapshot = dump(session, "reset");
		EXPECT_STREQ(expected, frames_in_row(nth_row(event(snapshot, "direct"), 0)));
		EXPECT_STREQ(expected, frames_in_row(nth_row(event(snapshot, "perf"), 0)));
	}
}

#ifdef __x86_64__

/* A program that calls bpf_trace_printk("x", 2), and so hits a tracepoint. */
static int load_printing_program(void)
{
	static const struct bpf_insn code[] = {
		{ BPF_ST | BPF_MEM | BPF_DW, .dst_reg = 10, .off = -8, .imm = 'x' },
		{ BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = 1, .src_reg = 10 },
		{ BPF_ALU64 | BPF_ADD | BPF_K, .dst_reg = 1, .imm = -8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = 2, .imm = 2 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_trace_printk },
		{ BPF_JMP | BPF_EXIT, .imm = 0 },
	};
	union bpf_attr attr = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = COUNT_OF(code),
		.insns = (unsigned long)code,
		.license = (unsigned long)"GPL",
	};

	skip_unless(exists("/proc/sys/net/core/bpf_jit_enable"), "needs BPF");
	write_afterwards(TRACEFS "events/bpf_trace/bpf_trace_printk/enable", "0");
	return must(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)), "loading a BPF program");
}

/* Other code may take a BPF program's place unannounced, so its frame is never remembered. */
MODULE_TEST(generated_code_is_unwound_afresh_each_time)
{
	char packet[64] = {};
	union bpf_attr attr = { .test = {
		.prog_fd = load_printing_program(),
		.data_size_in = sizeof(packet),
		.data_in = (unsigned long)packet,
		.repeat = 200,
	} };
	int session = session_with("count kprobe:__unwind_start name=walks tid=%d\n"
				   "count bpf_trace:bpf_trace_printk name=printed by=stack\n"
				   "count " HIT " by=stack", gettid());
	const json_t *snapshot;

	hit(200);
	EXPECT_LT(count(event(dump(session, "reset"), "walks")), 100);
	must(syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)), "running a BPF program");
	snapshot = finish(session);
	EXPECT_EQ(200, count_with(event(snapshot, "printed"), ";bpf_prog_test_run_skb;"));
	EXPECT_GE(count(event(snapshot, "walks")), 200);
}

#endif

/* Returns the frame that tells its callers apart. */
static void *__attribute__((noinline, noclone)) hit_from_here(int times)
{
	hit(times);
	return __builtin_return_address(0);
}

MODULE_TEST(user_stacks_are_addresses)
{
	int session = session_with("count " HIT " by=ustack");
	void *first = hit_from_here(3), *second = hit_from_here(5);
	const json_t *hits = finish_one(session);

	EXPECT_EQ(2, length(hits, "rows"));
	EXPECT_EQ(3, count_with(hits, format(";%p;", first)));
	EXPECT_EQ(5, count_with(hits, format(";%p;", second)));
	EXPECT_TRUE(starts_with(string(hits, "rows/0/key/ustack/0"), "0x"));
	EXPECT_EQ(getpid(), number(hits, "rows/0/ustack_pid"));
}

MODULE_TEST(user_stacks_keep_processes_apart)
{
	int session = session_with("count " HIT " by=ustack");
	pid_t child = fork_child();
	const json_t *hits;

	hit_from_here(1 + !child);
	if (!child)
		_exit(0);
	reap(child);
	hits = finish_one(session);
	ASSERT_EQ(2, length(hits, "rows"));
	EXPECT_EQ(child, number(hits, "rows/0/ustack_pid"));
	EXPECT_EQ(getpid(), number(hits, "rows/1/ustack_pid"));
}

/* Programs without frame pointers leave anything in that register. */
static void __attribute__((noinline, noclone)) hit_with_caller_frame(void *false_frame)
{
	void **frame = __builtin_frame_address(0);
	void *saved = *frame;

	__atomic_store_n(frame, false_frame ?: frame, __ATOMIC_SEQ_CST);
	hit(1);
	__atomic_store_n(frame, saved, __ATOMIC_SEQ_CST);
}

MODULE_TEST(a_broken_frame_chain_ends_the_user_stack)
{
	int session = session_with("count " HIT " by=ustack");
	const json_t *hits, *each;

	hit_with_caller_frame(NULL);
	hit_with_caller_frame((void *)0x1001);
	hit_with_caller_frame((void *)-4096L);
	hits = finish_one(session);
	EXPECT_EQ(3, count(hits));
	for (int i = 0; (each = nth_row(hits, i)); i++)
		EXPECT_LE(length(each, "key/ustack"), 5);
}

MODULE_TEST(a_kernel_thread_has_no_user_stack)
{
	long long since = now_ns();
	int session;

	load_module("ctplug", "flood=1");
	session = session_with("count " PLUG " by=ustack");
	while (!count_now(session, PLUG))
		keep_waiting(since, "the flood");
	EXPECT_EQ(0, length(finish_one(session), "rows/0/key/ustack"));
}

/* Since Linux 6.4 it is a thread of its owner, and has a copy of the owner's registers. */
MODULE_TEST(a_vhost_worker_has_no_user_stack)
{
	long long since = now_ns();
	int session, device;

	skip_unless(!system("modprobe -q vhost_net"), "needs vhost_net");
	session = session_with("count sched:sched_switch name=worker by=ustack "
			       "if comm == \"vhost-%d\"", getpid());
	device = must(open("/dev/vhost-net", O_RDWR), "/dev/vhost-net");
	must(ioctl(device, VHOST_SET_OWNER), "starting a vhost worker");
	while (!count_now(session, "worker"))
		keep_waiting(since, "the worker");
	EXPECT_STREQ("", key_text(nth_row(finish_one(session), 0)));
}

TEST_HARNESS_MAIN
