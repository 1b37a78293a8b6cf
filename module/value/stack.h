/* SPDX-License-Identifier: GPL-2.0 */
/* Where a hit came from. Any context, with preemption off. Frames are stored leaf first. */
#ifndef CPT_STACK_H
#define CPT_STACK_H

#include "../dispatch/hit.h"
#include "../lang/walk_end.h"
#include "scratch.h"

struct cpt_value;

int cpt_stacks_init(void);
void cpt_stacks_exit(void);

unsigned long cpt_hit_pc(const struct cpt_hit *hit, struct cpt_scratch *scratch);

/* Room for CPT_FRAMES_MAX + CPT_SPARE_FRAMES. @at_entry: of a function. Give the depth. */
unsigned int cpt_kernel_stack(const struct cpt_hit *hit, bool at_entry,
			      struct cpt_scratch *scratch, unsigned long *frames);
/* @value is a ustack, whose position is the process that added its event. */
u64 cpt_user_stack(const struct cpt_hit *hit, const struct cpt_value *value, unsigned long *frames);

/* Where the header of a user stack's key has the end of its walk. */
#define CPT_USTACK_END_SHIFT	24

static inline enum cpt_walk_end cpt_ustack_end(u64 header)
{
	return (u8)(header >> CPT_USTACK_END_SHIFT) % CPT_NR_WALK_ENDS;
}

#endif
