/* SPDX-License-Identifier: GPL-2.0 */
/* Where a hit came from. Any context, with preemption off. Frames are stored leaf first. */
#ifndef CPT_STACK_H
#define CPT_STACK_H

#include "../dispatch/hit.h"
#include "scratch.h"

int cpt_stacks_init(void);
void cpt_stacks_exit(void);

unsigned long cpt_hit_pc(const struct cpt_hit *hit, struct cpt_scratch *scratch);

/* Room for CPT_FRAMES_MAX + CPT_SPARE_FRAMES. @at_entry: of a function. Give the depth. */
unsigned int cpt_kernel_stack(const struct cpt_hit *hit, bool at_entry,
			      struct cpt_scratch *scratch, unsigned long *frames);
unsigned int cpt_user_stack(const struct cpt_hit *hit, bool at_entry, unsigned long *frames);

#endif
