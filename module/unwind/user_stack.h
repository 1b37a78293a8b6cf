/* SPDX-License-Identifier: GPL-2.0 */
/* The user stack of the running task. Any context, with preemption off. */
#ifndef CPT_USER_STACK_H
#define CPT_USER_STACK_H

#include <linux/types.h>

#include "../lang/walk_end.h"

/**
 * struct cpt_user_stack - what a walk found beside its frames; plain data
 * @depth: how many there are
 * @end: why a walk by tables ended, or CPT_END_NONE
 * @files: see cpt_file_hash(); 0 without such a walk
 */
struct cpt_user_stack {
	unsigned int depth;
	enum cpt_walk_end end;
	u32 files;
};

int cpt_user_stacks_init(void);
void cpt_user_stacks_exit(void);
struct cpt_user_stack cpt_walk_user_stack(pid_t owner, bool at_entry, u64 *frames);

#endif
