/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values as the words of a key. A number is one word, and a task's name two.
 * Everything else starts with a header word that says how much follows.
 * In an open scope, a struct cpt_reread follows the header of an unread string.
 */
#ifndef CPT_KEY_H
#define CPT_KEY_H

#include "fetch.h"
#include "symbol.h"

#define CPT_COMM_WORDS (TASK_COMM_LEN / 8)

/* A header: the length in bytes or frames, flags, and for a user stack its process. */
#define CPT_KEY_LEN_MASK	0xffff
#define CPT_KEY_FAULT		BIT_ULL(16)
#define CPT_KEY_CUT		BIT_ULL(17)
#define CPT_KEY_PID_SHIFT	32

/* A key holds the values that are known at the begin, then those of the end. */
struct cpt_keys {
	struct cpt_value *values;
	unsigned int count;
};

unsigned int cpt_key_add(const struct cpt_value *value, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch, u64 *words);

/* Store the values of the begin, or those of the end, and give the number of words. */
static __always_inline unsigned int cpt_key_build(const struct cpt_keys *keys, bool at_end,
						  const struct cpt_hit *hit,
						  struct cpt_scratch *scratch, u64 *words)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < keys->count; i++)
		if (keys->values[i].at_end == at_end)
			count += cpt_key_add(&keys->values[i], hit, scratch, words + count);
	return count;
}

unsigned int cpt_key_reread(const struct cpt_keys *keys, const u64 *begin,
			    struct cpt_scratch *scratch, u64 *words);
unsigned int cpt_key_max_words(const struct cpt_value *value);
unsigned int cpt_key_words(const struct cpt_value *value, const u64 *words);
bool cpt_keys_hold_addresses(const struct cpt_keys *keys);
void cpt_key_forget(const struct cpt_keys *keys, u64 *words, unsigned int nr_words,
		    const struct cpt_leaving *leaving);

static inline bool cpt_key_has_header(const struct cpt_value *value)
{
	if (value->shape == CPT_NUMBER)
		return value->nr_derefs || value->has_header;
	return !value->is_padded_comm;
}

/* Kernel addresses that are named when read. */
static inline bool cpt_holds_addresses(const struct cpt_value *value)
{
	return value->shape == CPT_STACK ||
	       (value->shape == CPT_NUMBER && cpt_value_is_symbol(value));
}

/* The place in by= of the key's @nth value. */
unsigned int cpt_key_column(const struct cpt_keys *keys, unsigned int nth);

#endif
