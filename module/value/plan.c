// SPDX-License-Identifier: GPL-2.0
/* Compiling the keys, sums, filter and match= of a request. */
#include "../lib/memory.h"
#include "plan.h"

static int reserve(struct cpt_keys *list, unsigned int count)
{
	if (count)
		list->values = cpt_alloc(count * sizeof(*list->values));
	return count && !list->values ? -ENOMEM : 0;
}

static int compile_list(struct cpt_keys *list, const struct cpt_spec *specs, unsigned int count,
			const struct cpt_scope_caps *both_caps, enum cpt_use use,
			struct cpt_error *error)
{
	unsigned int words = 0;
	int err = reserve(list, count);

	for (unsigned int i = 0; !err && i < count; i++) {
		err = cpt_value_compile(&list->values[list->count++], &specs[i], both_caps, use,
					error);
		words += cpt_key_max_words(&list->values[i]);
		if (!err && words > CPT_KEY_WORDS_MAX)
			err = cpt_refuse(error, -E2BIG, specs[i].text.text,
					 "the key could pass its limit of %d bytes; drop a stack or a string",
					 CPT_KEY_WORDS_MAX * 8);
	}
	return err;
}

/* Gives the value's place among the sums, or CPT_PLAN_SUMS_MAX for what a scope has anyway. */
static int add_sum(struct cpt_keys *sums, const struct cpt_spec *spec,
		   const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	struct cpt_value *value = &sums->values[sums->count];
	int err;

	if (both_caps->end && cpt_span_is(spec->text, "time_ns"))
		return CPT_PLAN_SUMS_MAX;
	for (unsigned int i = 0; i < sums->count; i++)
		if (cpt_span_is(spec->text, sums->values[i].name))
			return i;
	sums->count++;
	err = cpt_value_compile(value, spec, both_caps, CPT_USE_NUMBER, error);
	if (err)
		return err;
	if (value->shape != CPT_NUMBER)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "type mismatch: '%.*s' is %s, and sum= and hist= need a number",
				  CPT_QUOTE(spec->text), cpt_shape_name(value->shape));
	if (spec->suffix != CPT_SUFFIX_NONE)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "suffixes shape keys; leave this one out in sum= and hist=");
	return sums->count - 1;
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
		struct cpt_value *begin = &plan->match[CPT_BEGIN].values[i];
		struct cpt_value *end = &plan->match[CPT_END].values[i];
		const char *at = request->match[CPT_END][i].text.text;

		if (cpt_is_stack(begin))
			return cpt_refuse(error, -EINVAL, request->match[CPT_BEGIN][i].text.text,
					  "match= takes numbers and strings, not stacks");
		if (begin->shape != end->shape)
			return cpt_refuse(error, -EINVAL, at,
					  "the sides of match= have different shapes: '%s' is %s and '%s' is %s",
					  begin->name, cpt_shape_name(begin->shape), end->name,
					  cpt_shape_name(end->shape));
		/* Both must be stored alike, though only one may be unreadable. */
		if (cpt_key_has_header(begin) || cpt_key_has_header(end)) {
			begin->has_header = true;
			end->has_header = true;
		} else if (!plan->matches_task && (begin->names_task || end->names_task)) {
			plan->matches_task = true;
			swap(*begin, plan->match[CPT_BEGIN].values[0]);
			swap(*end, plan->match[CPT_END].values[0]);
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
		err = compile_list(&plan->match[side], request->match[side], request->nr_match,
				   &sides[side], CPT_USE_MATCH, error);
	return err ?: check_match(plan, request, error);
}

static int compile_plan(struct cpt_plan *plan, const struct cpt_request *request,
			const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	int err;

	plan->hist = -1;
	err = compile_list(&plan->keys, request->keys, request->nr_keys, both_caps, CPT_USE_KEY,
			   error) ?:
	      compile_sums(plan, request, both_caps, error) ?:
	      compile_match(plan, request, both_caps, error);
	if (!err && request->filter.text)
		err = cpt_condition_compile(&plan->filter, request->filter, both_caps, error);
	plan->note = plan->filter.warning;
	return err;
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
	*plan = (struct cpt_plan){};
	return compile_plan(plan, request, both_caps, error);
}

static void free_list(struct cpt_keys *list)
{
	for (unsigned int i = 0; i < list->count; i++)
		cpt_value_free(&list->values[i]);
	cpt_free(list->values);
}

void cpt_plan_free(struct cpt_plan *plan)
{
	cpt_condition_free(&plan->filter);
	free_list(&plan->keys);
	free_list(&plan->sums);
	free_list(&plan->match[CPT_BEGIN]);
	free_list(&plan->match[CPT_END]);
}
