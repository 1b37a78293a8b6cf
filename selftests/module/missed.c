// SPDX-License-Identifier: GPL-2.0
/* Hits that the kernel withholds or that arrive inside other hits: all are shown. */
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "harness.h"

/* While a BPF program on a tracepoint returns 0, no perf user hears of its hits. */
static int hide_from_perf(const char *tracepoint)
{
	static const struct bpf_insn return_zero[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int counter = open_tracepoint_counter(tracepoint);
	union bpf_attr attr;
	int program;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	attr.insn_cnt = COUNT_OF(return_zero);
	attr.insns = (uintptr_t)return_zero;
	attr.license = (uintptr_t)"GPL";
	program = must(syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr)), "bpf");
	must(ioctl(counter, PERF_EVENT_IOC_SET_BPF, program), "attaching the program");
	close(program);
	return counter;
}

MODULE_TEST(what_perf_drops_shows_as_missed)
{
	int session = session_with("count " HIT " name=direct\ncount " HIT " name=perf tap=perf\n"
				   "count " HIT " name=keyed by=key");
	const json_t *snapshot;
	int hider;

	hit(10);
	hider = hide_from_perf(HIT);
	hit(100);
	close(hider);
	hit(1);
	snapshot = dump(session, "reset");
	EXPECT_EQ(111, count(event(snapshot, "direct")));
	EXPECT_EQ(11, count(event(snapshot, "perf")));
	EXPECT_EQ(100, number(event(snapshot, "perf"), "missed"));
	EXPECT_EQ(100, number(event(snapshot, "keyed"), "missed"));
	EXPECT_EQ(0, number(peek(session, "perf"), "missed"));
}

MODULE_TEST(a_kprobe_inside_a_kprobe_shows_as_missed)
{
	static const char *const names[] = { "kretprobe:ctload_call", "ctload_call" };
	long long made = 0, since = now_ns();
	const json_t *snapshot;
	int session;

	/* Only an NMI is sure to get inside a kprobe's handler. */
	skip_unless(HAVE_NMI, "needs NMIs");
	session = session_with("count kretprobe:ctload_call by=stack\nscope ctload_call");
	do {
		made += run(LOAD_CALL, 2000, .noise = LOAD_NMI);
		keep_waiting(since, "a kprobe inside another");
	} while (!number(peek(session, names[0]), "missed"));
	snapshot = finish(session);
	for (int i = 0; i < COUNT_OF(names); i++) {
		const json_t *probed = event(snapshot, names[i]);

		EXPECT_EQ(made, number(probed, "hits") + number(probed, "missed"));
	}
}

MODULE_TEST(an_entry_inside_another_is_counted)
{
	int session = session_with("count ctload_call name=plain\n"
				   "count ctload_call name=stack by=stack");
	long long made = 0, by_task = 0;
	const json_t *snapshot;

	for (; made - by_task < 100; by_task += 2000)
		made += run(LOAD_CALL, 2000, .noise = HAVE_NMI ? LOAD_NMI : LOAD_IRQ);
	snapshot = finish(session);
	EXPECT_EQ(made, count(event(snapshot, "plain")));
	EXPECT_EQ(made, number(event(snapshot, "stack"), "hits"));
}

MODULE_TEST(a_call_by_the_hits_own_handler_shows_as_missed)
{
	const char *unwinder = ON_X86 ? "unwind_next_frame" : "stack_trace_save";
	int session = session_with("count %s name=unwinder by=stack tid=%d\n"
				   "count ctload_call name=calls by=stack", unwinder, gettid());
	const json_t *snapshot;

	run(LOAD_CALL, 5);
	snapshot = finish(session);
	EXPECT_EQ(5, count(event(snapshot, "calls")));
	EXPECT_GE(number(event(snapshot, "unwinder"), "missed"), 5);
}

static void check_nested_hits(struct __test_metadata *_metadata, enum load_context from)
{
	static const char *const names[] = { "direct", "perf", "stack" };
	int session = session_with("count " HIT " name=plain\n"
				   "count " HIT " name=direct by=$arg1:u64 hist=$arg2:s64\n"
				   "count " HIT " name=perf by=key hist=value\n"
				   "count " HIT " name=stack by=stack if $arg1:u64 == 0\n");
	long long made = 0, by_task = 0;
	const json_t *snapshot;

	/* Where probes are preemptible, a change of CPU between two taps counts as a miss. */
	pin(0);
	while (made - by_task < 100) {
		made += run(LOAD_HIT, 2000, .keys = 16, .value = 5, .noise = from);
		by_task += 2000;
	}
	snapshot = finish(session);
	EXPECT_EQ(made, count(event(snapshot, "plain")));
	for (int i = 0; i < COUNT_OF(names); i++) {
		const json_t *counted = event(snapshot, names[i]);

		EXPECT_EQ(made, number(counted, "hits") + number(counted, "missed"));
		EXPECT_EQ(lost_in_all(counted), lost(counted, "nested"));
		EXPECT_LE(lost_in_all(counted), made - by_task);
	}
}

MODULE_TEST(interrupts_inside_hits_are_counted_or_shown)
{
	check_nested_hits(_metadata, LOAD_IRQ);
}

MODULE_TEST(nmis_inside_hits_are_counted_or_shown)
{
	skip_unless(HAVE_NMI, "needs NMIs");
	check_nested_hits(_metadata, LOAD_NMI);
}

TEST_HARNESS_MAIN
