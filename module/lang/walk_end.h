/* SPDX-License-Identifier: GPL-2.0 */
/* Why the walk of a user stack ended. The names are those of "ustack_end" in JSON. */
#ifndef CPT_WALK_END_H
#define CPT_WALK_END_H

enum cpt_walk_end {
	CPT_END_NONE,		/* it has not, or there was no walk by tables */
	CPT_END_COMPLETE,	/* at the outermost frame; all later ones cut a stack short */
	CPT_END_NO_TABLE,
	CPT_END_NO_RULE,
	CPT_END_UNREADABLE,
	CPT_END_BAD_FRAME,
	CPT_END_BUSY,
	CPT_END_TOO_DEEP,
	CPT_NR_WALK_ENDS
};

/* NULL for CPT_END_NONE. */
static inline const char *cpt_walk_end_name(enum cpt_walk_end end)
{
	static const char *const names[CPT_NR_WALK_ENDS] = {
		[CPT_END_COMPLETE] = "complete",
		[CPT_END_NO_TABLE] = "no_table",
		[CPT_END_NO_RULE] = "no_rule",
		[CPT_END_UNREADABLE] = "unreadable",
		[CPT_END_BAD_FRAME] = "bad_frame",
		[CPT_END_BUSY] = "busy",
		[CPT_END_TOO_DEEP] = "too_deep",
	};

	return names[end];
}

#endif
