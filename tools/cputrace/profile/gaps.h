/* SPDX-License-Identifier: GPL-2.0 */
/* Counts the user stacks that are cut short or have frames without names, and says why. */
#ifndef CPUTRACE_PROFILE_GAPS_H
#define CPUTRACE_PROFILE_GAPS_H

#include "symbol/image.h"
#include "unwind/ends.h"

enum gap_reason { GAP_NO_SYMBOL, GAP_NO_JIT_MAP, GAP_NO_MAPPING, NR_GAP_REASONS };

/**
 * struct gaps - all zeros has counted none; every count is weighed by hits
 * @ends: of the stacks
 * @frames: all that were named
 * @reused: those that may have got the name of a later library, or of later generated code
 * @unnamed: those for which no name was found
 * @files: of struct gap_file, which it owns: the files with GAP_NO_SYMBOL
 */
struct gaps {
	struct walk_ends ends;
	uint64_t frames, reused, unnamed[NR_GAP_REASONS];
	struct hash_index files;
};

/* @root is a stack's outermost frame, which may be the mark of a cut. */
void gaps_count_stack(struct gaps *gaps, const char *root, uint64_t hits);
/* @is_reused: another file lay at the frame's address earlier in the interval. */
void gaps_count_frame(struct gaps *gaps, const struct symbol *symbol, uint64_t hits,
		      bool is_reused);
void gaps_warn(const struct gaps *gaps);
/* Only of names that may be wrong. */
void gaps_warn_of_reuse(const struct gaps *gaps);
void gaps_release(struct gaps *gaps);

#endif
