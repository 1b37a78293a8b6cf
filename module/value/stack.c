// SPDX-License-Identifier: GPL-2.0
/* Kernel stacks without the frames of the tracing itself, and user stacks. */
#include <linux/module.h>

#include "../lib/compat.h"
#include "../unwind/user_stack.h"
#include "stack.h"
#include "symbol.h"
#include "unwind.h"
#include "value.h"

/* A tracepoint with several probes calls them through a function of its own. */
static struct cpt_symbol_test is_iterator;

/* The probe's own frame, and the iterator's. */
#define TRACING_FRAMES_MAX 2

static bool is_tracing(unsigned long address, struct cpt_scratch *scratch)
{
	return within_module_core(address, THIS_MODULE) ||
	       cpt_symbol_passes(&is_iterator, address, scratch);
}

static unsigned int save_frames(const struct cpt_hit *hit, bool at_entry,
				struct cpt_scratch *scratch, unsigned long *frames,
				unsigned int max)
{
	unsigned int depth = cpt_unwind(hit, at_entry, frames, max + TRACING_FRAMES_MAX);
	unsigned int first = 0;

	BUILD_BUG_ON(TRACING_FRAMES_MAX + CPT_UNWINDER_FRAMES > CPT_SPARE_FRAMES);
	while (!hit->regs && first < min_t(unsigned int, depth, TRACING_FRAMES_MAX) &&
	       is_tracing(frames[first], scratch))
		first++;
	depth = min(depth - first, max);
	if (first)
		memmove(frames, frames + first, depth * sizeof(*frames));
	return depth;
}

unsigned long cpt_hit_pc(const struct cpt_hit *hit, struct cpt_scratch *scratch)
{
	if (hit->regs)
		return instruction_pointer(hit->regs);
	if (is_tracing(hit->ip, scratch) && save_frames(hit, false, scratch, scratch->frames, 1))
		return scratch->frames[0];
	return hit->ip;
}

unsigned int cpt_kernel_stack(const struct cpt_hit *hit, bool at_entry,
			      struct cpt_scratch *scratch, unsigned long *frames)
{
	if (hit->regs && user_mode(hit->regs))
		return 0;
	return save_frames(hit, at_entry, scratch, frames, CPT_FRAMES_MAX);
}

union cpt_ustack_header cpt_user_stack(const struct cpt_hit *hit, const struct cpt_value *value,
				       unsigned long *frames)
{
	bool at_entry = value->at_entry && user_mode(hit->regs);
	struct cpt_user_stack stack = cpt_walk_user_stack(value->position, at_entry, (u64 *)frames);

	BUILD_BUG_ON(sizeof(union cpt_ustack_header) != sizeof(u64));
	BUILD_BUG_ON(CPT_NR_WALK_ENDS != BIT(3) || PID_MAX_LIMIT > BIT(22));
	return (union cpt_ustack_header){
		.depth = stack.depth, .end = stack.end, .files = stack.files,
	};
}

int cpt_stacks_init(void)
{
	int err = cpt_unwind_init();

	if (!err)
		cpt_symbol_test_init(&is_iterator, CPT_MATCHES, cpt_span_of("__traceiter_*"));
	return err;
}

void cpt_stacks_exit(void)
{
	cpt_holder_remove(&is_iterator.holder);
	cpt_unwind_exit();
}
