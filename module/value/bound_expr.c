// SPDX-License-Identifier: GPL-2.0
/* Parsing an expression against the sources of an event, and evaluating it in C. */
#include <linux/slab.h>

#include "../lib/memory.h"
#include "bound_expr.h"
#include "entry.h"

struct binder {
	struct cpt_binder ops;
	struct cpt_bound_expr *expr;
	const struct cpt_scope_caps *both_caps;
	bool is_address;
};

struct address_expr {
	struct cpt_computed computed;
	struct cpt_bound_expr expr;
};

static int bind_expr(struct cpt_bound_expr *expr, struct cpt_span text, struct cpt_span name,
		     const struct cpt_scope_caps *both_caps, enum cpt_use use,
		     struct cpt_error *error, bool is_address);

static u64 evaluate_address(const struct cpt_computed *computed, const struct cpt_hit *hit,
			    struct cpt_scratch *scratch)
{
	const struct address_expr *address = container_of(computed, struct address_expr, computed);
	const struct cpt_input input = { hit, scratch };
	u64 result;

	return cpt_bound_expr_evaluate(&address->expr, &input, &result) ? result : CPT_NO_ADDRESS;
}

/* Addresses do not nest, which bounds the recursion here and in a hit. */
static int bind_computed(const struct binder *binder, struct cpt_value *value,
			 const struct cpt_spec *spec, enum cpt_use use)
{
	const struct cpt_scope_caps *both_caps = binder->both_caps;
	const struct cpt_scope_caps end_alone = { both_caps->end, NULL, both_caps->finder };
	struct cpt_error *error = binder->ops.error;
	struct cpt_spec outer = *spec;
	struct address_expr *address;
	const struct cpt_value *first;
	int err;

	if (binder->is_address || spec->of_entry)
		return cpt_refuse(error, -EINVAL, spec->text.text, spec->of_entry ?
				  "put entry. before each value of the address" :
				  "an address that is worked out cannot hold another; use +OFFSET(VALUE) within it");
	address = cpt_alloc(sizeof(*address));
	if (!address)
		return -ENOMEM;
	value->computed = &address->computed;
	err = bind_expr(&address->expr, spec->name, cpt_span_of(""),
			spec->at_end && both_caps->end ? &end_alone : both_caps, CPT_USE_NUMBER,
			error, true);
	if (err)
		return err;
	first = address->expr.values;
	for (const struct cpt_value *each = first; each < first + address->expr.nr_values; each++)
		if (each->test || each->op == CPT_OP_TIME ||
		    each->type.at_end != first->type.at_end)
			return cpt_refuse(error, -EINVAL, spec->name.text,
					  "an address is worked out from the numbers of one hit: no strings, no time_ns, and end. on all or none");
	address->computed.expr = &address->expr;
	address->computed.evaluate = evaluate_address;
	address->computed.is_in_kernel = address->expr.nr_values && first->user_reads != U8_MAX;
	outer.at_end |= address->expr.tree.type.at_end;
	return cpt_value_bind(value, &outer, both_caps, use, error);
}

static int bind_leaf(struct cpt_binder *ops, const struct cpt_spec *spec, enum cpt_use use,
		     struct cpt_type *type)
{
	const struct binder *binder = container_of(ops, struct binder, ops);
	struct cpt_value *value = &binder->expr->values[binder->expr->nr_values++];
	int err;

	if (spec->base == CPT_BASE_COMPUTED)
		err = bind_computed(binder, value, spec, use);
	else if (spec->of_entry)
		err = cpt_entry_value_bind(value, spec, binder->both_caps, use, ops->error);
	else
		err = cpt_value_bind(value, spec, binder->both_caps, use, ops->error);
	*type = value->type;
	return err ?: binder->expr->nr_values - 1;
}

static int bind_test(struct cpt_binder *ops, unsigned int leaf, const struct cpt_test *test)
{
	const struct binder *binder = container_of(ops, struct binder, ops);
	const struct cpt_source_caps *caps = binder->both_caps->begin;
	struct cpt_bound_expr *expr = binder->expr;
	struct cpt_test checked = *test;

	for (unsigned int i = 0; i < caps->nr_fields; i++)
		checked.names_field |= cpt_span_is(test->operand, caps->fields[i].name);
	/* The error serves as room to write in, and is left empty. */
	if (!expr->warning && cpt_test_has_warning(&checked, ops->error)) {
		expr->warning = cpt_copy_span(cpt_span_of(ops->error->reason));
		ops->error->reason[0] = '\0';
		ops->error->at = NULL;
		if (!expr->warning)
			return -ENOMEM;
	}
	return cpt_compare_bind(&expr->values[leaf], test, ops->error);
}

static void free_address(struct cpt_computed *computed)
{
	struct address_expr *address = container_of(computed, struct address_expr, computed);

	cpt_bound_expr_free(&address->expr);
	cpt_free(address);
}

static void free_values(const struct cpt_bound_expr *expr)
{
	for (unsigned int i = 0; i < expr->nr_values; i++) {
		if (expr->values[i].computed)
			free_address(expr->values[i].computed);
		cpt_compare_free(expr->values[i].test);
		cpt_entry_value_free(expr->values[i].entry);
		cpt_value_free(&expr->values[i]);
	}
}

static void *keep(const void *data, size_t size)
{
	void *copy = cpt_alloc(size);

	return copy ? memcpy(copy, data, size) : NULL;
}

static int bind_expr(struct cpt_bound_expr *expr, struct cpt_span text, struct cpt_span name,
		     const struct cpt_scope_caps *both_caps, enum cpt_use use,
		     struct cpt_error *error, bool is_address)
{
	struct cpt_bound_expr draft = {};
	struct binder binder = {
		{ bind_leaf, bind_test, NULL, error }, &draft, both_caps, is_address,
	};
	size_t capacity = cpt_expr_capacity(text);
	int err = -ENOMEM;

	draft.tree.nodes = kvcalloc(capacity, sizeof(*draft.tree.nodes), CPT_GFP_MODEST);
	draft.values = kvcalloc(capacity / 2 + 1, sizeof(*draft.values), CPT_GFP_MODEST);
	if (draft.tree.nodes && draft.values)
		err = cpt_expr_parse(&draft.tree, text, use, &binder.ops);
	expr->warning = draft.warning;
	if (!err) {
		expr->tree = draft.tree;
		expr->tree.nodes = keep(draft.tree.nodes,
					draft.tree.count * sizeof(struct cpt_node));
		expr->values = keep(draft.values, draft.nr_values * sizeof(*draft.values));
		expr->name = cpt_copy_span(name);
		expr->text = cpt_copy_span(text);
		err = expr->tree.nodes && expr->values && expr->name && expr->text ? 0 : -ENOMEM;
	}
	if (err)
		free_values(&draft);
	else
		expr->nr_values = draft.nr_values;
	kvfree(draft.values);
	kvfree(draft.tree.nodes);
	return err;
}

/* @expr starts zeroed; free it even after a failure. The caps learn what is used. */
int cpt_bound_expr_init(struct cpt_bound_expr *expr, struct cpt_span text, struct cpt_span name,
			const struct cpt_scope_caps *both_caps, enum cpt_use use,
			struct cpt_error *error)
{
	return bind_expr(expr, text, name, both_caps, use, error, false);
}

void cpt_bound_expr_free(struct cpt_bound_expr *expr)
{
	free_values(expr);
	cpt_free(expr->values);
	cpt_free(expr->tree.nodes);
	cpt_free(expr->name);
	cpt_free(expr->text);
	cpt_free(expr->warning);
}

struct evaluation {
	const struct cpt_value *values;
	const struct cpt_input *input;
};

static bool fetch_leaf(void *context, unsigned int leaf, u64 *number)
{
	const struct evaluation *evaluation = context;
	const struct cpt_value *value = &evaluation->values[leaf];
	const struct cpt_input *input = evaluation->input;

	if (input->saved && !value->type.at_end) {
		*number = input->saved[value->saved_at];
		if (cpt_saves_failure(value))
			return !input->saved[value->saved_at + 1];
	} else if (value->test) {
		*number = cpt_compare_run(value, input->hit, input->scratch);
	} else {
		return cpt_fetch_number(value, input->hit, input->scratch, number);
	}
	return !value->test || *number < CPT_UNREADABLE;
}

/* For a number or a filter. Gives false if it is unreadable. */
bool cpt_bound_expr_evaluate(const struct cpt_bound_expr *expr, const struct cpt_input *input,
			     u64 *result)
{
	struct evaluation evaluation = { expr->values, input };

	return cpt_expr_evaluate(&expr->tree, fetch_leaf, &evaluation, result);
}

/* The same for the operands of a :bytes(). */
bool cpt_bound_expr_evaluate_bytes(const struct cpt_bound_expr *expr, const struct cpt_input *input,
				   u64 *address, u64 *count)
{
	struct evaluation evaluation = { expr->values, input };

	return cpt_expr_evaluate_bytes(&expr->tree, fetch_leaf, &evaluation, address, count);
}
