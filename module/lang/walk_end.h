/* SPDX-License-Identifier: GPL-2.0 */
/* What the walk of a user stack says beside its frames: "ustack_end" and "ustack_files" in JSON. */
#ifndef CPT_WALK_END_H
#define CPT_WALK_END_H

#include "key_hash.h"

#define CPT_FILES_BITS 21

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

/*
 * A process may have several files at one address in turn. So each frame in a file adds this hash
 * to a sum, whose top bits are the stack's "ustack_files". @bias is an address minus its position.
 */
static inline u64 cpt_file_hash(u32 inode, u64 bias)
{
	const u64 words[] = { inode, bias };

	return cpt_hash_words(CPT_HASH_FACTOR, words, 2);
}

static inline u32 cpt_files_of_sum(u64 sum)
{
	return sum >> (64 - CPT_FILES_BITS);
}

#endif
