// SPDX-License-Identifier: GPL-2.0
/* The x86 frame pointer unwinder, started from the hit's own registers. */
#include <asm/unwind.h>

#include "unwind.h"

int cpt_unwind_init(void)
{
	return 0;
}

void cpt_unwind_exit(void)
{
}

unsigned int cpt_unwind(const struct cpt_hit *hit, bool at_entry, unsigned long *frames,
			unsigned int max)
{
	struct pt_regs regs = { .cs = __KERNEL_CS };
	struct unwind_state state;
	unsigned int depth = 1;

	frames[0] = hit->regs ? hit->regs->ip : hit->ip;
	regs.bp = hit->regs ? hit->regs->bp : READ_ONCE_NOCHECK(hit->frame[0]);
	if (at_entry) {
		/*
		 * The function has made no frame yet, so only the top of the stack names
		 * its caller. The unwinder looks there if ip is 0, as after a call to NULL,
		 * and also undoes a return probe's change to that word.
		 */
		regs.sp = hit->regs->sp;
	} else {
		/* The unwinder skips frames until it is on the stack of sp, at or above sp. */
		regs.ip = frames[0];
		regs.sp = regs.bp;
	}
	for (unwind_start(&state, current, &regs, NULL); depth < max && !unwind_done(&state);
	     unwind_next_frame(&state)) {
		frames[depth] = unwind_get_return_address(&state);
		if (!frames[depth])
			break;
		depth++;
	}
	return depth;
}
