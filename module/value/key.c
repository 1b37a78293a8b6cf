// SPDX-License-Identifier: GPL-2.0
/* Values as the words of a key. */
#include "key.h"
#include "stack.h"

static unsigned int add_number(const struct cpt_value *value, const struct cpt_hit *hit,
			       struct cpt_scratch *scratch, u64 *words)
{
	bool has_header = cpt_key_has_header(value);
	u64 number;

	if (!cpt_fetch_number(value, hit, scratch, &number)) {
		words[0] = CPT_KEY_FAULT;
		return 1;
	}
	if (value->grouping)
		number = cpt_key_group(value->grouping, value->bucket_size, number,
				       value->is_signed);
	words[0] = sizeof(number);
	words[has_header] = number;
	return 1 + has_header;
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

static unsigned int add_bytes(const struct cpt_value *value, const struct cpt_hit *hit,
			      struct cpt_scratch *scratch, u64 *words)
{
	struct cpt_span bytes;

	if (value->is_padded_comm) {
		memcpy(words, cpt_task_of(value, hit)->comm, TASK_COMM_LEN);
		return CPT_COMM_WORDS;
	}
	if (likely(cpt_fetch_bytes(value, hit, scratch, CPT_STRING_MAX + 1, &bytes)))
		return store_bytes(bytes, words);
	words[0] = CPT_KEY_FAULT;
	if (!value->may_reread)
		return 1;
	words[0] |= sizeof(struct cpt_reread);
	scratch->unread |= CPT_UNREAD_KEY;
	cpt_reread_prepare((struct cpt_reread *)(words + 1), value, hit, scratch);
	return 1 + CPT_REREAD_WORDS;
}

/* Store one value, and give the number of words. */
unsigned int cpt_key_add(const struct cpt_value *value, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch, u64 *words)
{
	unsigned long *frames = (unsigned long *)(words + 1);
	unsigned int depth;

	switch (value->shape) {
	case CPT_NUMBER:
		return add_number(value, hit, scratch, words);
	case CPT_STACK:
		depth = cpt_kernel_stack(hit, value->at_entry, scratch, frames);
		words[0] = depth;
		return 1 + depth;
	case CPT_USTACK:
		depth = cpt_user_stack(hit, value->at_entry, frames);
		words[0] = depth | (u64)cpt_task_id(value, current, PIDTYPE_TGID) <<
				   CPT_KEY_PID_SHIFT;
		return 1 + depth;
	default:
		return add_bytes(value, hit, scratch, words);
	}
}

/*
 * Copy the values of a scope's @begin to @words, with another try at each string
 * that could not be read then. Gives the number of words.
 */
unsigned int cpt_key_reread(const struct cpt_keys *keys, const u64 *begin,
			    struct cpt_scratch *scratch, u64 *words)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < keys->count; i++) {
		const struct cpt_value *value = &keys->values[i];
		struct cpt_span string;
		unsigned int len;

		if (value->at_end)
			continue;
		len = cpt_key_words(value, begin);
		if (!value->may_reread || !(*begin & CPT_KEY_FAULT)) {
			memcpy(words + count, begin, len * sizeof(*words));
			count += len;
		} else if (cpt_reread_string((const struct cpt_reread *)(begin + 1), value, scratch,
					     CPT_STRING_MAX + 1, &string)) {
			count += store_bytes(string, words + count);
		} else {
			words[count++] = CPT_KEY_FAULT;
		}
		begin += len;
	}
	return count;
}

unsigned int cpt_key_max_words(const struct cpt_value *value)
{
	if (value->shape == CPT_NUMBER)
		return 1 + cpt_key_has_header(value);
	if (cpt_is_stack(value))
		return 1 + CPT_FRAMES_MAX;
	if (value->op == CPT_OP_COMM)
		return CPT_COMM_WORDS + cpt_key_has_header(value);
	if (value->op == CPT_OP_RECORD_ARRAY && value->field_size < CPT_STRING_MAX)
		return 1 + DIV_ROUND_UP(value->field_size, sizeof(u64));
	return CPT_STRING_WORDS;
}

/* How many words the value that starts at @words has. */
unsigned int cpt_key_words(const struct cpt_value *value, const u64 *words)
{
	unsigned int len = words[0] & CPT_KEY_LEN_MASK;

	if (!cpt_key_has_header(value))
		return cpt_key_max_words(value);
	if (cpt_is_stack(value))
		return 1 + len;
	return 1 + DIV_ROUND_UP(len, sizeof(*words));
}

unsigned int cpt_key_column(const struct cpt_keys *keys, unsigned int nth)
{
	for (unsigned int at_end = 0; at_end < 2; at_end++)
		for (unsigned int i = 0; i < keys->count; i++)
			if (keys->values[i].at_end == at_end && !nth--)
				return i;
	return 0;
}

bool cpt_keys_hold_addresses(const struct cpt_keys *keys)
{
	for (unsigned int i = 0; i < keys->count; i++)
		if (cpt_holds_addresses(&keys->values[i]))
			return true;
	return false;
}

/*
 * Replace the leaving addresses in a stored key. The CPU that owns it only
 * compares its words, so this is safe beside it.
 */
void cpt_key_forget(const struct cpt_keys *keys, u64 *words, unsigned int nr_words,
		    const struct cpt_leaving *leaving)
{
	const u64 *end = words + nr_words;

	for (unsigned int nth = 0; words < end; nth++) {
		const struct cpt_value *value = &keys->values[cpt_key_column(keys, nth)];
		unsigned int len = cpt_key_words(value, words);

		for (unsigned int i = cpt_key_has_header(value);
		     cpt_holds_addresses(value) && i < len; i++) {
			if (cpt_is_leaving(leaving, words[i]))
				WRITE_ONCE(words[i], CPT_ADDRESS_UNLOADED);
		}
		words += len;
	}
}
