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

/* A user stack's header word in a key. The depth and the flags are where any header has them. */
union cpt_ustack_header {
	u64 word;
	struct {
		u64 depth : 16;
		u64 flags : 2;
		u64 end : 3;
		u64 pid : 22;
		u64 files : CPT_FILES_BITS;
	};
};

/* @value is a ustack, whose position is the process that added its event. Leaves out the pid. */
union cpt_ustack_header cpt_user_stack(const struct cpt_hit *hit, const struct cpt_value *value,
				       unsigned long *frames);

#endif
