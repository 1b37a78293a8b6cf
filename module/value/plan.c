// SPDX-License-Identifier: GPL-2.0
/* Compiling the keys, sums, filter and match= of a request. */
#include "../lib/memory.h"
#include "plan.h"

static int reserve(struct cpt_exprs *list, unsigned int count)
{
	if (count)
		list->items = cpt_alloc(count * sizeof(*list->items));
	return count && !list->items ? -ENOMEM : 0;
}

/* Adds to a @list that has room. All its values may take @max_words. */
static int compile_list(struct cpt_exprs *list, const struct cpt_item *items, unsigned int count,
			unsigned int max_words, const struct cpt_scope_caps *both_caps,
			enum cpt_use use, struct cpt_error *error)
{
	int err = 0;

	for (unsigned int i = 0; !err && i < count; i++) {
		struct cpt_bound_expr *key = &list->items[list->count++];

		err = cpt_bound_expr_init(key, items[i].text, items[i].name, both_caps, use, error);
		if (err)
			break;
		cpt_key_choose_form(key, use);
		if (both_caps->end && !key->tree.type.at_end && key->tree.type.shape == CPT_STRING)
			key->values->may_reread = cpt_is_pointed_string(key->values) ||
						  (key->tree.type.object == CPT_CAST_STRINGS &&
						   key->values->op != CPT_OP_ENTRY);
		if (cpt_keys_max_words(list) > max_words)
			err = cpt_refuse(error, -E2BIG, items[i].text.text,
					 "the key could pass its limit of %d bytes; drop a stack or a string",
					 max_words * 8);
	}
	return err;
}

static int compile_keys(struct cpt_plan *plan, const struct cpt_request *request,
			const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	/* No text names the member, so it takes the place of another pointer. */
	const struct cpt_item member = { cpt_span_of("$current"), cpt_span_of("") };
	int err = reserve(&plan->keys, plan->is_shared + request->nr_keys) ?:
		  compile_list(&plan->keys, &member, plan->is_shared, 1, both_caps, CPT_USE_KEY,
			       error);

	if (err)
		return err;
	if (plan->is_shared)
		plan->keys.items->values->op = CPT_OP_MEMBER;
	return compile_list(&plan->keys, request->keys, request->nr_keys,
			    request->is_log ? CPT_KEY_WORDS_MAX :
					      CPT_BY_WORDS_MAX + plan->is_shared,
			    both_caps, CPT_USE_KEY, error);
}

/*
 * Gives the value's place among the sums, or CPT_PLAN_SUMS_MAX for what a scope has anyway.
 * The parser has made sure that values of one name are the same.
 */
static int add_sum(struct cpt_exprs *sums, const struct cpt_item *item,
		   const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	if (both_caps->end && cpt_span_is(item->name, "time_ns"))
		return CPT_PLAN_SUMS_MAX;
	cpt_for_each_expr(sum, sums)
		if (cpt_span_is(item->name, sum->name))
			return sum - sums->items;
	return cpt_bound_expr_init(&sums->items[sums->count++], item->text, item->name, both_caps,
				   CPT_USE_NUMBER, error) ?: sums->count - 1;
}

static int compile_sums(struct cpt_plan *plan, const struct cpt_request *request,
			const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	bool has_hist = cpt_request_has(request, CPT_OPT_HIST);
	int place = reserve(&plan->sums, request->nr_sums + has_hist);

	for (unsigned int i = 0; place >= 0 && i < request->nr_sums; i++)
		place = add_sum(&plan->sums, &request->sums[i], both_caps, error);
	if (place >= 0 && has_hist) {
		place = add_sum(&plan->sums, &request->hist, both_caps, error);
		if (place < CPT_PLAN_SUMS_MAX)
			plan->hist = place;
	}
	return min(place, 0);
}

static int check_match(struct cpt_plan *plan, const struct cpt_request *request,
		       struct cpt_error *error)
{
	for (unsigned int i = 0; i < request->nr_match; i++) {
		struct cpt_bound_expr *begin = &plan->match[CPT_BEGIN].items[i];
		struct cpt_bound_expr *end = &plan->match[CPT_END].items[i];

		if (begin->tree.type.shape != end->tree.type.shape)
			return cpt_refuse(error, -EINVAL, request->match[CPT_END][i].text.text,
					  "the sides of match= have different shapes: '%s' is %s and '%s' is %s",
					  begin->text, cpt_shape_name(begin->tree.type.shape),
					  end->text, cpt_shape_name(end->tree.type.shape));
		/* Both must be stored alike, though only one may be unreadable. */
		if (begin->has_header || end->has_header) {
			begin->has_header = true;
			end->has_header = true;
		} else if (!plan->matches_task &&
			   (begin->tree.type.names_task || end->tree.type.names_task)) {
			plan->matches_task = true;
			swap(*begin, plan->match[CPT_BEGIN].items[0]);
			swap(*end, plan->match[CPT_END].items[0]);
		}
	}
	return 0;
}

static int compile_match(struct cpt_plan *plan, const struct cpt_request *request,
			 const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	const struct cpt_scope_caps sides[2] = { { both_caps->begin }, { both_caps->end } };
	int err = 0;

	for (int side = CPT_BEGIN; !err && side <= CPT_END; side++)
		err = reserve(&plan->match[side], request->nr_match) ?:
		      compile_list(&plan->match[side], request->match[side], request->nr_match,
				   CPT_BY_WORDS_MAX, &sides[side], CPT_USE_MATCH, error);
	return err ?: check_match(plan, request, error);
}

static bool is_same_string(const struct cpt_value *a, const struct cpt_value *b)
{
	return a->op == b->op && a->position == b->position && a->nr_derefs == b->nr_derefs &&
	       a->user_reads == b->user_reads &&
	       !memcmp(a->offsets, b->offsets, sizeof(a->offsets));
}

/* Let a scope's end read the filter's strings again. Tests on one string share its place. */
static bool place_rereads(struct cpt_plan *plan)
{
	const struct cpt_value *strings[CPT_FILTER_REREADS_MAX];
	unsigned int count = 0;

	for (unsigned int i = 0; i < plan->filter.nr_values; i++) {
		struct cpt_value *value = &plan->filter.values[i];
		unsigned int nth = 0;

		if (!value->test || value->test->kind != CPT_TEST_TEXT || value->type.at_end ||
		    !cpt_is_pointed_string(value))
			continue;
		while (nth < count && !is_same_string(strings[nth], value))
			nth++;
		if (nth == CPT_FILTER_REREADS_MAX)
			continue;
		strings[nth] = value;
		count = max(count, nth + 1);
		value->may_reread = true;
		value->reread_at = nth * CPT_REREAD_WORDS;
	}
	plan->saved_words = count * CPT_REREAD_WORDS;
	return count;
}

static void place_leaves(struct cpt_plan *plan, const struct cpt_bound_expr *expr)
{
	for (unsigned int i = 0; i < expr->tree.count; i++) {
		struct cpt_value *value = cpt_leaf_at(expr, i);

		if (value && !value->type.at_end) {
			value->saved_at = plan->saved_words;
			plan->saved_words += 1 + cpt_saves_failure(value);
		}
	}
}

static int place_saved(struct cpt_plan *plan, struct cpt_error *error)
{
	if (place_rereads(plan) || plan->filter.tree.type.at_end)
		place_leaves(plan, &plan->filter);
	cpt_for_each_expr(key, &plan->keys)
		if (key->tree.type.at_end)
			place_leaves(plan, key);
	cpt_for_each_expr(sum, &plan->sums)
		place_leaves(plan, sum);
	if (plan->saved_words > CPT_SAVED_WORDS_MAX)
		return cpt_refuse(error, -E2BIG, NULL,
				  "the begin would keep more than the limit of %d values for the end; use fewer",
				  CPT_SAVED_WORDS_MAX);
	return 0;
}

static const char *first_warning(const struct cpt_exprs *list)
{
	cpt_for_each_expr(expr, list)
		if (expr->warning)
			return expr->warning;
	return NULL;
}

static int compile_plan(struct cpt_plan *plan, const struct cpt_request *request,
			const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	int err;

	both_caps->begin->entry_values = NULL;
	if (both_caps->end)
		both_caps->end->entry_values = NULL;
	plan->hist = -1;
	plan->is_scope = request->is_scope;
	err = compile_keys(plan, request, both_caps, error) ?:
	      compile_sums(plan, request, both_caps, error) ?:
	      compile_match(plan, request, both_caps, error);
	if (!err && request->filter.text)
		err = cpt_bound_expr_init(&plan->filter, request->filter, cpt_span_of(""),
					  both_caps, CPT_USE_FILTER, error);
	plan->note = plan->filter.warning ?: first_warning(&plan->keys) ?:
		     first_warning(&plan->sums);
	return err || !plan->is_scope ? err : place_saved(plan, error);
}

/* No tap has both arguments and a record. Says whether doing without the record is worth a try. */
static bool try_without_record(struct cpt_source_caps *caps)
{
	if (!caps || !caps->has_request || !caps->record_used_at || !caps->args_used_at)
		return false;
	caps->avoids_record = true;
	caps->record_used_at = NULL;
	return true;
}

/* @plan starts zeroed; free it even after a failure. The caps learn what is used. */
int cpt_plan_compile(struct cpt_plan *plan, const struct cpt_request *request,
		     const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	int err = compile_plan(plan, request, both_caps, error);
	bool again;

	if (err)
		return err;
	again = try_without_record(both_caps->begin);
	again |= try_without_record(both_caps->end);
	if (!again)
		return 0;
	cpt_plan_free(plan);
	*plan = (struct cpt_plan){ .is_shared = plan->is_shared };
	return compile_plan(plan, request, both_caps, error);
}

static void free_list(const struct cpt_exprs *list)
{
	cpt_for_each_expr(expr, list)
		cpt_bound_expr_free(expr);
	cpt_free(list->items);
}

void cpt_plan_free(struct cpt_plan *plan)
{
	cpt_bound_expr_free(&plan->filter);
	free_list(&plan->keys);
	free_list(&plan->sums);
	free_list(&plan->match[CPT_BEGIN]);
	free_list(&plan->match[CPT_END]);
}
