/* SPDX-License-Identifier: GPL-2.0 */
/* Counts how walks of user stacks ended, and says what share was cut short. */
#ifndef CPUTRACE_UNWIND_ENDS_H
#define CPUTRACE_UNWIND_ENDS_H

#include "base/util.h"
#include "lang/walk_end.h"

/* A stack that was cut short gets one more frame at its root, with the name of the reason. */
#define CUT_MARK_START	"[cut: "
#define CUT_MARK	CUT_MARK_START "%s]"

/**
 * struct walk_ends - all zeros has counted none
 * @counts: of hits, by enum cpt_walk_end
 */
struct walk_ends {
	uint64_t counts[CPT_NR_WALK_ENDS];
};

/* CPT_END_COMPLETE for a frame that is no such mark. */
enum cpt_walk_end walk_end_of_mark(const char *frame);
/* Adds a percentage, which reads as zero only if it is. */
void add_share(struct buffer *text, uint64_t part, uint64_t whole);
/* @recording names the one whose copies of stacks were walked; NULL for the module's walks. */
void walk_ends_warn(const struct walk_ends *ends, const char *recording);

#endif
