/* SPDX-License-Identifier: GPL-2.0 */
/* What tells one call of a user function from another. All of this runs in a uprobe's handler. */
#ifndef CPT_USER_CALL_H
#define CPT_USER_CALL_H

#include "../dispatch/hit.h"

/* Where a call comes back to, and the stack pointer that it then has. */
struct cpt_user_frame {
	unsigned long ip, sp;
};

/**
 * struct cpt_pending_calls - the calls of one function that have not returned yet
 * @keys: hashes of the calls, or 0. A call has a few slots to choose from, which
 *	are taken and cleared without a lock
 * @dropped: calls that never returned, or were pushed out and so cannot be counted
 */
struct cpt_pending_calls {
	u64 keys[2 * CPT_OPEN_DEFAULT];
	atomic64_t dropped;
};

struct cpt_user_frame cpt_user_frame_of(struct pt_regs *regs);
void cpt_user_call_identify(struct cpt_hit *hit, struct cpt_user_frame frame, bool is_go);
void cpt_go_arguments(struct pt_regs *as_c, const struct pt_regs *regs);

void cpt_pending_add(struct cpt_pending_calls *pending, const struct cpt_hit *hit);
bool cpt_pending_take(struct cpt_pending_calls *pending, const struct cpt_hit *hit);

#endif
