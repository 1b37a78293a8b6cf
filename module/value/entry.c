// SPDX-License-Identifier: GPL-2.0
/* Binding and saving the values that a return probe reads of its function's entry. */
#include "../lib/memory.h"
#include "entry.h"
#include "fetch.h"

/* Of a :bytes(), the address is saved. The memory is read at the return. */
static bool is_number(const struct cpt_value *value)
{
	return value->type.shape == CPT_NUMBER || value->type.object == CPT_CAST_BYTES;
}

static unsigned int words_for(const struct cpt_value *value, bool is_compared)
{
	size_t size = is_compared ? CPT_COMPARE_MAX : CPT_STRING_MAX + 1;

	if (is_number(value))
		return 2;
	return 1 + DIV_ROUND_UP(value->op == CPT_OP_COMM ? TASK_COMM_LEN : size, sizeof(u64));
}

static int bind_at_return(struct cpt_value *leaf, const struct cpt_spec *spec,
			  struct cpt_source_caps *caps, enum cpt_use use, struct cpt_error *error)
{
	struct cpt_source_caps at_entry = *caps;
	struct cpt_entry_value *entry;
	struct cpt_spec plain = *spec;
	int err;

	if (!caps->nr_entry_args)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "entry. is for a kretprobe or a uretprobe, and %s is neither; a scope takes its values at the begin anyway",
				  caps->name);
	entry = cpt_alloc(sizeof(*entry));
	if (!entry)
		return -ENOMEM;
	leaf->entry = entry;
	at_entry.nr_args = caps->nr_entry_args;
	at_entry.retval = CPT_ARGS_NONE;
	at_entry.at_entry = true;
	plain.at_end = false;
	plain.of_entry = false;
	if (spec->base == CPT_BASE_RETVAL || spec->base == CPT_BASE_INSIDE)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "this is known at the return; leave out entry.");
	err = cpt_value_bind(&entry->value, &plain, &(struct cpt_scope_caps){ &at_entry }, use,
			     error);
	if (err)
		return err;
	if (entry->value.type.shape == CPT_STACK || entry->value.type.shape == CPT_USTACK)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "a return has the same callers as its entry; leave out entry.");

	entry->next = caps->entry_values;
	entry->at = entry->next ? entry->next->at + entry->next->words : 0;
	entry->words = words_for(&entry->value, use == CPT_USE_FILTER || spec->is_matched);
	if (entry->at + entry->words > CPT_SAVED_WORDS_MAX)
		return cpt_refuse(error, -E2BIG, spec->text.text,
				  "the entry would keep more than the limit of %d bytes; use fewer strings",
				  CPT_SAVED_WORDS_MAX * 8);
	caps->entry_values = entry;
	caps->args_used = at_entry.args_used;
	leaf->op = CPT_OP_ENTRY;
	leaf->position = entry->at;
	leaf->user_reads = entry->value.user_reads;
	leaf->type = entry->value.type;
	leaf->type.at_end = spec->at_end;
	/* A string is in no array of the hit's. */
	leaf->type.array_size = 0;
	return 0;
}

/* As cpt_value_bind(), for a @spec with "entry.". At an entry, that changes nothing. */
int cpt_entry_value_bind(struct cpt_value *leaf, const struct cpt_spec *spec,
			 const struct cpt_scope_caps *both_caps, enum cpt_use use,
			 struct cpt_error *error)
{
	struct cpt_source_caps *caps = spec->at_end ? both_caps->end : both_caps->begin;

	if (!caps || (caps->at_entry && spec->base != CPT_BASE_RETVAL))
		return cpt_value_bind(leaf, spec, both_caps, use, error);
	return bind_at_return(leaf, spec, caps, use, error);
}

/* Ignores NULL. */
void cpt_entry_value_free(struct cpt_entry_value *entry)
{
	if (entry)
		cpt_value_free(&entry->value);
	cpt_free(entry);
}

void cpt_entry_values_save(const struct cpt_entry_value *first, const struct cpt_hit *hit,
			   struct cpt_scratch *scratch, u64 *saved)
{
	for (const struct cpt_entry_value *each = first; each; each = each->next) {
		u64 *words = saved + each->at;
		struct cpt_span bytes;

		if (is_number(&each->value)) {
			words[1] = cpt_fetch_number(&each->value, hit, scratch, words);
		} else if (cpt_fetch_bytes(&each->value, hit, scratch,
					   min_t(size_t, (each->words - 1) * sizeof(u64),
						 CPT_COMPARE_MAX), &bytes)) {
			words[0] = bytes.len;
			memcpy(words + 1, bytes.text, bytes.len);
		} else {
			words[0] = U64_MAX;
		}
	}
}
