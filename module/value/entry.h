/* SPDX-License-Identifier: GPL-2.0 */
/*
 * entry.VALUE: what a return probe reads of its function's entry. The entry saves each such
 * value in words that last until the return, whose hit points to them. A number takes two:
 * its value, and whether it could be read. A string takes its length, or -1, and its bytes.
 */
#ifndef CPT_ENTRY_H
#define CPT_ENTRY_H

#include "../dispatch/hit.h"
#include "scratch.h"
#include "value.h"

/**
 * struct cpt_entry_value - the leaf that reads it at the return owns it
 * @value: bound to the entry
 * @at: its first word
 * @words: how many it has
 * @next: of the same source, at lower words; or NULL
 */
struct cpt_entry_value {
	struct cpt_value value;
	unsigned int at, words;
	const struct cpt_entry_value *next;
};

int cpt_entry_value_bind(struct cpt_value *leaf, const struct cpt_spec *spec,
			 const struct cpt_scope_caps *both_caps, enum cpt_use use,
			 struct cpt_error *error);
void cpt_entry_value_free(struct cpt_entry_value *entry);

/* Runs in any context, with preemption off. */
void cpt_entry_values_save(const struct cpt_entry_value *first, const struct cpt_hit *hit,
			   struct cpt_scratch *scratch, u64 *saved);

#endif
