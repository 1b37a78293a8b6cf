// SPDX-License-Identifier: GPL-2.0
/* Running a plan on a hit with the reference evaluator. Any context, with preemption off. */
#include "entry.h"
#include "plan.h"

static bool holds(const struct cpt_bound_expr *filter, const struct cpt_input *input)
{
	u64 result;

	return cpt_bound_expr_evaluate(filter, input, &result) && result;
}

/* Says whether a test waits for a string that may be in memory by the end. */
static bool save_leaves(const struct cpt_bound_expr *expr, const struct cpt_hit *hit,
			struct cpt_scratch *scratch, u64 *saved)
{
	bool waits = false;

	for (unsigned int i = 0; i < expr->tree.count; i++) {
		const struct cpt_value *value = cpt_leaf_at(expr, i);
		struct cpt_reread reread;
		bool failed;
		u64 *word;

		if (!value || value->type.at_end)
			continue;
		word = &saved[value->saved_at];
		if (!value->test) {
			failed = !cpt_fetch_number(value, hit, scratch, word);
			if (cpt_saves_failure(value))
				word[1] = failed;
			continue;
		}
		*word = cpt_compare_run(value, hit, scratch);
		if (*word == CPT_UNREADABLE && value->may_reread &&
		    cpt_reread_prepare(&reread, value, hit, scratch)) {
			memcpy(&saved[value->reread_at], &reread, sizeof(reread));
			*word = CPT_WAITING;
			waits = true;
		}
	}
	return waits;
}

/**
 * cpt_plan_begin() - take the values of a scope's begin
 * @plan: of a scope
 * @hit: the begin
 * @scratch: its @unread says afterwards what cpt_plan_reread() has to try again
 * @saved: gets plan->saved_words, and after those the key
 *
 * Return: the number of words in the key, or -1 if the filter refuses the hit.
 */
long cpt_plan_begin(const struct cpt_plan *plan, const struct cpt_hit *hit,
		    struct cpt_scratch *scratch, u64 *saved)
{
	const struct cpt_bound_expr *filter = &plan->filter;
	const struct cpt_input input = { hit, scratch };
	bool at_end = filter->tree.type.at_end, passes;

	scratch->unread = 0;
	cpt_entry_values_save(plan->entry_values, hit, scratch, saved);
	passes = at_end || !filter->tree.count || holds(filter, &input);
	if (at_end || scratch->unread)
		scratch->unread = save_leaves(filter, hit, scratch, saved) ? CPT_UNREAD_FILTER : 0;
	if (!passes && !scratch->unread)
		return -1;
	cpt_for_each_expr(key, &plan->keys)
		if (key->tree.type.at_end)
			save_leaves(key, hit, scratch, saved);
	cpt_for_each_expr(sum, &plan->sums)
		save_leaves(sum, hit, scratch, saved);
	return cpt_key_build(&plan->keys, false, &input, saved + plan->saved_words);
}

/*
 * At a scope's end, bring @saved and the key to what the begin would have stored, had its
 * @unread strings been in memory. Gives false if the filter would then have refused it.
 */
bool cpt_plan_reread(const struct cpt_plan *plan, unsigned int unread, struct cpt_scratch *scratch,
		     struct cpt_entry *entry, u64 *saved)
{
	const struct cpt_bound_expr *filter = &plan->filter;
	const struct cpt_input input = { .saved = saved };

	if (unread & CPT_UNREAD_KEY) {
		entry->key_words = cpt_key_reread(&plan->keys, entry->key, scratch, scratch->words);
		memcpy(entry->key, scratch->words, entry->key_words * sizeof(u64));
	}
	if (!(unread & CPT_UNREAD_FILTER))
		return true;
	for (unsigned int i = 0; i < filter->nr_values; i++) {
		const struct cpt_value *value = &filter->values[i];
		struct cpt_span string;

		if (value->may_reread && saved[value->saved_at] == CPT_WAITING &&
		    cpt_reread_string((const struct cpt_reread *)&saved[value->reread_at], value,
				      scratch, CPT_COMPARE_MAX, &string))
			saved[value->saved_at] = cpt_string_relates(string, value->test->relation,
								    value->test->operand);
	}
	return filter->tree.type.at_end || holds(filter, &input);
}

/* Without a hit, for a scope that is still open, the sums that need its end are unmeasured. */
void cpt_plan_add_sums(const struct cpt_plan *plan, const struct cpt_input *input,
		       struct cpt_entry *entry)
{
	unsigned int stat = plan->is_scope;

	cpt_for_each_expr(sum, &plan->sums) {
		if ((sum->tree.type.at_end && !input->hit) ||
		    !cpt_bound_expr_evaluate(sum, input, &entry->values[stat]))
			entry->unmeasured |= BIT(stat);
		stat++;
	}
}

/* Complete @entry for a count's hit or a scope's end. Gives false if the filter refuses it. */
bool cpt_plan_finish(const struct cpt_plan *plan, const struct cpt_hit *hit,
		     struct cpt_scratch *scratch, struct cpt_entry *entry)
{
	const struct cpt_input input = { hit, scratch, entry->saved };
	const struct cpt_bound_expr *filter = &plan->filter;

	if (filter->tree.count && filter->tree.type.at_end == plan->is_scope &&
	    !holds(filter, &input))
		return false;
	entry->key_words += cpt_key_build(&plan->keys, plan->is_scope, &input,
					  entry->key + entry->key_words);
	cpt_plan_add_sums(plan, &input, entry);
	return true;
}
