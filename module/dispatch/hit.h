/* SPDX-License-Identifier: GPL-2.0 */
/* One hit, on its way from a source to the events that it concerns. */
#ifndef CPT_HIT_H
#define CPT_HIT_H

#include <linux/preempt.h>
#include <linux/ptrace.h>

#include "../lang/bounds.h"

/*
 * In hit->call of a user function: the bits that give the call's position on
 * its stack, which is lower for a deeper call. The rest tell call sites apart.
 */
#define CPT_CALL_POSITION GENMASK(47, 0)

/**
 * struct cpt_hit - what a source knows of one hit
 * @regs: the registers at the hit, or NULL
 * @frame: without @regs: the frame record of the function that the tracepoint called
 * @ip: without @regs: that function's return address
 * @args: of a tracepoint, a system call or a probe with operands
 * @record: the trace event's record
 * @record_size: in bytes
 * @period: the hit's weight
 * @subject: the task whose state changes
 * @may_repeat: with @subject: it may be in the new state already
 * @unread_args: a bit for each of @args that could not be read, and holds no valid address
 * @call: identifies a call; the same at a function's entry and at its return
 * @goroutine: with @call, in Go: unique within the process
 * @trapped: with @regs: they come from a breakpoint, which x86 handles as an NMI
 * @wants_return: set by a scope that the hit has opened
 * @time_ns: set by a scope that the hit ends
 * @entry_values: at a return, for an event that reads entry.VALUE; see value/entry.h
 * @member: set by a sink that several events share, to tell their rows apart
 *
 * A hit lives on the probe's stack, and is delivered with preemption off. Every source
 * sets @regs, and of the rest only what its struct cpt_source_caps promises.
 */
struct cpt_hit {
	struct pt_regs *regs;
	const unsigned long *frame;
	unsigned long ip;
	unsigned long args[CPT_ARGS_MAX];
	const void *record;
	unsigned int record_size;
	u64 period;
	struct task_struct *subject;
	bool may_repeat;
	u16 unread_args;
	unsigned long call;
	u32 goroutine;
	bool trapped, wants_return;
	u64 time_ns;
	const u64 *entry_values;
	const void *member;
};

/* An argument that costs no instruction, for generated code that ignores it. */
static __always_inline void *cpt_unused(void)
{
	void *any;

	asm("" : "=r"(any));
	return any;
}

/* Tells a task from each kind of interrupt on top of it. */
static __always_inline unsigned int cpt_context(void)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return (preempt_count() & (NMI_MASK | HARDIRQ_MASK)) | in_serving_softirq();
	return preempt_count() & (NMI_MASK | HARDIRQ_MASK | SOFTIRQ_OFFSET);
}

/* The context of the code that was hit, rather than the probe's own. */
static inline unsigned int cpt_hit_context(const struct cpt_hit *hit)
{
	return cpt_context() - (hit->regs && hit->trapped ? NMI_OFFSET + HARDIRQ_OFFSET : 0);
}

#endif
