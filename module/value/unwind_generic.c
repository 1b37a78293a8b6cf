// SPDX-License-Identifier: GPL-2.0
/* The only exported walk starts at its caller, so drop what comes before the hit. */
#include <linux/kprobes.h>
#include <linux/stacktrace.h>

#include "unwind.h"

/* Where the call will return, if the function has not put that on the stack yet. */
static unsigned long unsaved_caller(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	unsigned long caller = procedure_link_pointer(regs);
#if defined(CONFIG_KRETPROBES) && !defined(CONFIG_KRETPROBE_ON_RETHOOK)
	const struct kretprobe_instance *call;

	/* Return probes on this very call have put their trampoline there. The oldest knows. */
	llist_for_each_entry(call, current->kretprobe_instances.first, llist) {
		if ((unsigned long)call->fp != frame_pointer(regs))
			break;
		caller = (unsigned long)call->ret_addr;
	}
#endif
	return caller;
#else
	return 0;
#endif
}

unsigned int cpt_unwind(const struct cpt_hit *hit, bool at_entry, unsigned long *frames,
			unsigned int max)
{
	unsigned long ip = hit->regs ? instruction_pointer(hit->regs) : hit->ip;
	unsigned long caller = at_entry ? unsaved_caller(hit->regs) : 0;
	unsigned int depth = stack_trace_save(frames, max + CPT_UNWINDER_FRAMES, 0);
	unsigned int first = 0;

	while (first < depth && frames[first] != ip)
		first++;
	if (first == depth) {
		frames[0] = ip;
		return 1;
	}
	if (caller && first) {
		frames[first--] = caller;
		frames[first] = ip;
	}
	depth = min(depth - first, max);
	memmove(frames, frames + first, depth * sizeof(*frames));
	return depth;
}

int cpt_unwind_init(void)
{
	return 0;
}

void cpt_unwind_exit(void)
{
}
