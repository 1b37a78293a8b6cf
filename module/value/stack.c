// SPDX-License-Identifier: GPL-2.0
/* Kernel stacks without the frames of the tracing itself, and user stacks by frame pointer. */
#include <linux/compat.h>
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "../lib/compat.h"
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

#ifdef CONFIG_X86

static size_t user_word_size(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? 8 : 4;
}

static unsigned long plain_address(unsigned long address)
{
	return address;
}

static unsigned long caller_at_entry(struct pt_regs *regs)
{
	unsigned long caller = 0;

	if (copy_from_user_nofault(&caller, (const void __user *)regs->sp, user_word_size(regs)))
		return 0;
	return caller;
}

#else

/* 32-bit Arm code has no one frame layout. */
static size_t user_word_size(struct pt_regs *regs)
{
	return compat_user_mode(regs) ? 0 : 8;
}

/* Without its pointer authentication code. */
static unsigned long plain_address(unsigned long address)
{
	return address & GENMASK_ULL(vabits_actual - 1, 0);
}

static unsigned long caller_at_entry(struct pt_regs *regs)
{
	return procedure_link_pointer(regs);
}

#endif

unsigned int cpt_user_stack(const struct cpt_hit *hit, bool at_entry, unsigned long *frames)
{
	struct pt_regs *regs = task_pt_regs(current);
	unsigned long frame = frame_pointer(regs), below = 0;
	size_t word = user_word_size(regs);
	unsigned int depth = 0;

	if (!current->mm || (current->flags & CPT_PF_KERNEL_ONLY) || !user_mode(regs))
		return 0;
	frames[depth++] = instruction_pointer(regs);
	if (at_entry && user_mode(hit->regs))
		frames[depth++] = plain_address(caller_at_entry(regs));

	/* Callers lie higher up; insisting on that ends the walk in code without frame pointers. */
	while (word && depth < CPT_FRAMES_MAX && frame > below && IS_ALIGNED(frame, word)) {
		unsigned long caller;
		u8 record[16];

		if (copy_from_user_nofault(record, (const void __user *)frame, 2 * word))
			break;
		below = frame;
		frame = cpt_load_field(record, word);
		caller = plain_address(cpt_load_field(record + word, word));
		if (!caller)
			break;
		frames[depth++] = caller;
	}
	return depth;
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
