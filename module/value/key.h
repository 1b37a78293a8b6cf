/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Values as the words of a key. A number is one word, and a short array of characters
 * as many as it fills, padded with zeros. Everything else, a number that may be
 * unreadable too, starts with a header word that says how much follows.
 * In an open scope, a struct cpt_reread follows the header of an unread string.
 */
#ifndef CPT_KEY_H
#define CPT_KEY_H

#include "bound_expr.h"
#include "symbol.h"

/* A header: the length in bytes or frames, and flags. See union cpt_ustack_header too. */
#define CPT_KEY_LEN_MASK	0xffff
#define CPT_KEY_FAULT		BIT_ULL(16)
#define CPT_KEY_CUT		BIT_ULL(17)

/**
 * struct cpt_exprs - the values of by=, sum= or match=; part of a plan
 * @items: in the order typed. A key holds those of the begin, then those of the end
 * @count: how many
 */
struct cpt_exprs {
	struct cpt_bound_expr *items;
	unsigned int count;
};

#define cpt_for_each_expr(expr, list)				\
	for (struct cpt_bound_expr *expr = (list)->items;	\
	     expr < (list)->items + (list)->count; expr++)

void cpt_key_choose_form(struct cpt_bound_expr *key, enum cpt_use use);
unsigned long cpt_key_add_bytes(const struct cpt_bound_expr *key, const struct cpt_hit *hit,
				struct cpt_scratch *scratch, u64 *words);
unsigned long cpt_key_add_memory(const struct cpt_bound_expr *key, unsigned long address, u64 count,
				 u64 *words);
unsigned int cpt_key_build(const struct cpt_exprs *keys, bool at_end, const struct cpt_input *input,
			   u64 *words);
unsigned int cpt_key_reread(const struct cpt_exprs *keys, const u64 *begin,
			    struct cpt_scratch *scratch, u64 *words);
unsigned int cpt_key_max_words(const struct cpt_bound_expr *key);
unsigned int cpt_keys_max_words(const struct cpt_exprs *keys);
unsigned int cpt_key_words(const struct cpt_bound_expr *key, const u64 *words);
unsigned int cpt_key_column(const struct cpt_exprs *keys, unsigned int nth);
void cpt_key_pad(const struct cpt_exprs *keys, u64 *words, unsigned int nr_words);
bool cpt_keys_hold_addresses(const struct cpt_exprs *keys);
void cpt_key_forget(const struct cpt_exprs *keys, u64 *words, unsigned int nr_words,
		    const struct cpt_leaving *leaving);

/* Whether it always takes cpt_key_max_words(). */
static inline bool cpt_key_is_fixed(const struct cpt_bound_expr *key)
{
	return key->tree.type.shape == CPT_NUMBER || key->padded_size;
}

/* Whether it is a string that a scope's end tries again if its begin fails. */
static inline bool cpt_key_may_reread(const struct cpt_bound_expr *key)
{
	return key->tree.type.shape == CPT_STRING && key->values->may_reread;
}

/* Kernel addresses that are named when read. The other word of a .usym never looks like one. */
static inline bool cpt_holds_addresses(const struct cpt_type *type)
{
	return type->shape == CPT_STACK || (type->shape == CPT_NUMBER && cpt_is_symbol(type)) ||
	       type->style == CPT_STYLE_USER_SYMBOL;
}

#endif
