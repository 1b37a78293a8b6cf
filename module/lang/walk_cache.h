/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stacks return to the same addresses again and again, so their rules are cached, a word for each.
 * An address has a key, which no position of another table shares. Builds in user space too.
 */
#ifndef CPT_WALK_CACHE_H
#define CPT_WALK_CACHE_H

#include "unwind_table.h"

#define CPT_STEPS 2048

/**
 * union cpt_step - the rule of one return address, in a cache of CPT_STEPS
 * @word: all of it. Walks that interrupt each other share a cache, so this is copied at once
 * @tag: the address's key, without the bits that choose its place in the cache. 0 if empty
 * @size: the CFA is so many words above the stack pointer; with 0, two above the frame pointer
 * @below: for each enum cpt_saved, how many words below the CFA it is; 0 if still in its register
 */
union cpt_step {
	u64 word;
	struct {
		u32 tag;
		u8 size, below[CPT_NR_SAVED];
	};
};

/* Gives 0 unless @offset is a positive number of words that fits. */
static inline u8 cpt_step_words(s64 offset)
{
	return offset > 0 && offset < 8 * 256 && !(offset % 8) ? offset / 8 : 0;
}

/* Cache a plain @rule, if a step can say the same. @sp and @fp are those registers' numbers. */
static inline void cpt_step_keep(union cpt_step *steps, u64 key, const struct cpt_unwind_rule *rule,
				 unsigned int sp, unsigned int fp)
{
	union cpt_step step = { .word = 0 };

	if (rule->base == sp)
		step.size = cpt_step_words(rule->offset);
	if (!step.size && (rule->base != fp || rule->offset != 16))
		return;
	for (int i = 0; i < CPT_NR_SAVED; i++) {
		if (rule->places[i] == CPT_PLACE_AT_CFA)
			step.below[i] = cpt_step_words(-(s64)rule->offsets[i]);
		if (!step.below[i] && (rule->places[i] != CPT_PLACE_SAME || i == CPT_SAVED_PC))
			return;
	}
	step.tag = key / CPT_STEPS;
	__atomic_store_n(&steps[key % CPT_STEPS].word, step.word, __ATOMIC_RELAXED);
}

static __always_inline bool cpt_step_find(const union cpt_step *steps, u64 key,
					  union cpt_step *step)
{
	step->word = __atomic_load_n(&steps[key % CPT_STEPS].word, __ATOMIC_RELAXED);
	return step->tag == (u32)(key / CPT_STEPS);
}

#endif
