// SPDX-License-Identifier: GPL-2.0
/* Values as the words of a key. */
#include "key.h"
#include "read.h"
#include "stack.h"

/* Longer arrays are mostly empty, and cheaper by their length. */
#define PADDED_MAX 32

/* The two sides of match= may be strings of different kinds, so they are never padded. */
void cpt_key_choose_form(struct cpt_bound_expr *key, enum cpt_use use)
{
	const struct cpt_type *type = &key->tree.type;

	if (type->shape == CPT_STRING && use == CPT_USE_KEY) {
		unsigned int size = key->values->op == CPT_OP_COMM ? TASK_COMM_LEN :
								     type->array_size;

		key->padded_size = size >= sizeof(u64) && size <= PADDED_MAX ? size : 0;
	}
	key->has_header = type->shape == CPT_NUMBER ? type->may_fail : !key->padded_size;
}

static unsigned int add_number(const struct cpt_bound_expr *key, const struct cpt_input *input,
			       u64 *words)
{
	u64 number;
	bool is_read = cpt_bound_expr_evaluate(key, input, &number);

	words[0] = sizeof(number) | (is_read ? 0 : CPT_KEY_FAULT);
	words[key->has_header] = is_read ? cpt_key_group(&key->tree.type, number) : 0;
	return 1 + key->has_header;
}

static __always_inline unsigned int store_bytes(struct cpt_span bytes, u64 *words)
{
	size_t len = min_t(size_t, bytes.len, CPT_STRING_MAX);
	unsigned int last = DIV_ROUND_UP(len, sizeof(*words));

	words[last] = 0;
	words[0] = len | (len < bytes.len ? CPT_KEY_CUT : 0);
	memcpy(words + 1, bytes.text, len);
	return 1 + last;
}

/* Store a string, an array or a stack, and give the number of words. */
unsigned long cpt_key_add_bytes(const struct cpt_bound_expr *key, const struct cpt_hit *hit,
				struct cpt_scratch *scratch, u64 *words)
{
	unsigned long *frames = (unsigned long *)(words + 1);
	const struct cpt_value *value = key->values;
	struct cpt_span bytes;

	if (value->type.shape == CPT_STACK) {
		words[0] = cpt_kernel_stack(hit, value->at_entry, scratch, frames);
		return 1 + words[0];
	}
	if (value->type.shape == CPT_USTACK) {
		union cpt_ustack_header header = cpt_user_stack(hit, value, frames);

		header.pid = cpt_task_id(value, current, PIDTYPE_TGID);
		words[0] = header.word;
		return 1 + header.depth;
	}
	if (likely(cpt_fetch_bytes(value, hit, scratch, CPT_STRING_MAX + 1, &bytes))) {
		if (!key->padded_size)
			return store_bytes(bytes, words);
		memcpy_and_pad(words, round_up(key->padded_size, 8), bytes.text, bytes.len, 0);
		return cpt_key_max_words(key);
	}
	words[0] = CPT_KEY_FAULT;
	if (!value->may_reread)
		return 1;
	words[0] |= sizeof(struct cpt_reread);
	scratch->unread |= CPT_UNREAD_KEY;
	cpt_reread_prepare((struct cpt_reread *)(words + 1), value, hit, scratch);
	return 1 + CPT_REREAD_WORDS;
}

/* Store what a :bytes() with these operands reads, and give the number of words. */
unsigned long cpt_key_add_memory(const struct cpt_bound_expr *key, unsigned long address, u64 count,
				 u64 *words)
{
	unsigned int last;
	size_t len;

	/* A call that has failed has moved no bytes. */
	if (key->tree.type.is_signed && (s64)count < 0)
		count = 0;
	len = min_t(u64, count, CPT_STRING_MAX);
	last = DIV_ROUND_UP(len, sizeof(*words));
	words[last] = 0;
	words[0] = len | (len < count ? CPT_KEY_CUT : 0);
	if (!len || cpt_read(words + 1, address, len, key->values->user_reads & 1))
		return 1 + last;
	words[0] = CPT_KEY_FAULT;
	return 1;
}

static unsigned int add_bytes_at(const struct cpt_bound_expr *key, const struct cpt_input *input,
				 u64 *words)
{
	u64 address, count;

	if (cpt_bound_expr_evaluate_bytes(key, input, &address, &count))
		return cpt_key_add_memory(key, address, count, words);
	words[0] = CPT_KEY_FAULT;
	return 1;
}

/* Store the values of the begin, or those of the end, and give the number of words. */
unsigned int cpt_key_build(const struct cpt_exprs *keys, bool at_end, const struct cpt_input *input,
			   u64 *words)
{
	unsigned int count = 0;

	cpt_for_each_expr(key, keys) {
		if (key->tree.type.at_end != at_end)
			continue;
		if (key->tree.type.shape == CPT_NUMBER)
			count += add_number(key, input, words + count);
		else if (cpt_expr_is_bytes_at(&key->tree))
			count += add_bytes_at(key, input, words + count);
		else
			count += cpt_key_add_bytes(key, input->hit, input->scratch, words + count);
	}
	return count;
}

/*
 * Copy the values of a scope's @begin to @words, with another try at each string
 * that could not be read then. Gives the number of words.
 */
unsigned int cpt_key_reread(const struct cpt_exprs *keys, const u64 *begin,
			    struct cpt_scratch *scratch, u64 *words)
{
	unsigned int count = 0;

	cpt_for_each_expr(key, keys) {
		struct cpt_span string;
		unsigned int len;

		if (key->tree.type.at_end)
			continue;
		len = cpt_key_words(key, begin);
		if (!cpt_key_may_reread(key) || !(*begin & CPT_KEY_FAULT)) {
			memcpy(words + count, begin, len * sizeof(*words));
			count += len;
		} else if (cpt_reread_string((const struct cpt_reread *)(begin + 1), key->values,
					     scratch, CPT_STRING_MAX + 1, &string)) {
			count += store_bytes(string, words + count);
		} else {
			words[count++] = CPT_KEY_FAULT;
		}
		begin += len;
	}
	return count;
}

unsigned int cpt_key_max_words(const struct cpt_bound_expr *key)
{
	const struct cpt_type *type = &key->tree.type;
	unsigned int size = min_not_zero(type->array_size, (unsigned int)CPT_STRING_MAX);

	if (type->shape == CPT_NUMBER)
		size = sizeof(u64);
	else if (cpt_is_stack(type))
		size = CPT_FRAMES_MAX * sizeof(u64);
	else if (key->values->op == CPT_OP_COMM)
		size = TASK_COMM_LEN;
	return key->has_header + DIV_ROUND_UP(size, sizeof(u64));
}

unsigned int cpt_keys_max_words(const struct cpt_exprs *keys)
{
	unsigned int words = 0;

	cpt_for_each_expr(key, keys)
		words += cpt_key_max_words(key);
	return words;
}

/* How many words the value that starts at @words has. */
unsigned int cpt_key_words(const struct cpt_bound_expr *key, const u64 *words)
{
	unsigned int len = words[0] & CPT_KEY_LEN_MASK;

	if (cpt_key_is_fixed(key))
		return cpt_key_max_words(key);
	return 1 + (cpt_is_stack(&key->tree.type) ? len : DIV_ROUND_UP(len, sizeof(*words)));
}

/* The place in by= of the key's @nth value. */
unsigned int cpt_key_column(const struct cpt_exprs *keys, unsigned int nth)
{
	for (unsigned int at_end = 0; at_end < 2; at_end++)
		cpt_for_each_expr(key, keys)
			if (key->tree.type.at_end == at_end && !nth--)
				return key - keys->items;
	return 0;
}

/* Clear what follows the NUL in each padded array. It calls nothing that could be a hit. */
void cpt_key_pad(const struct cpt_exprs *keys, u64 *words, unsigned int nr_words)
{
	const u64 *end = words + nr_words;

	for (unsigned int nth = 0; words < end; nth++) {
		const struct cpt_bound_expr *key = &keys->items[cpt_key_column(keys, nth)];
		char *text = (char *)words;

		for (unsigned int i = 1; i < key->padded_size; i++)
			text[i] = text[i - 1] ? text[i] : '\0';
		words += cpt_key_words(key, words);
	}
}

bool cpt_keys_hold_addresses(const struct cpt_exprs *keys)
{
	cpt_for_each_expr(key, keys)
		if (cpt_holds_addresses(&key->tree.type))
			return true;
	return false;
}

/*
 * Replace the leaving addresses in a stored key. The CPU that owns it only
 * compares its words, so this is safe beside it.
 */
void cpt_key_forget(const struct cpt_exprs *keys, u64 *words, unsigned int nr_words,
		    const struct cpt_leaving *leaving)
{
	const u64 *end = words + nr_words;

	for (unsigned int nth = 0; words < end; nth++) {
		const struct cpt_bound_expr *key = &keys->items[cpt_key_column(keys, nth)];
		unsigned int len = cpt_key_words(key, words);

		for (unsigned int i = key->has_header;
		     cpt_holds_addresses(&key->tree.type) && i < len; i++) {
			if (cpt_is_leaving(leaving, words[i]))
				WRITE_ONCE(words[i], CPT_ADDRESS_UNLOADED);
		}
		words += len;
	}
}
