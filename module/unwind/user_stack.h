/* SPDX-License-Identifier: GPL-2.0 */
/* The user stack of the running task. Any context, with preemption off. */
#ifndef CPT_USER_STACK_H
#define CPT_USER_STACK_H

#include <linux/types.h>

#include "../lang/walk_end.h"

unsigned int cpt_walk_user_stack(pid_t owner, bool at_entry, u64 *frames, enum cpt_walk_end *end);

#endif
