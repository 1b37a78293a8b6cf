// SPDX-License-Identifier: GPL-2.0
#include "expression.h"

#include <stdlib.h>

#include "names/line.h"
#include "names/names.h"

struct binding {
	struct cpt_binder binder;
	struct expression *expression;
	const struct origin *const *origins;
	struct catalog *catalog;
};

static bool is_at_end(const struct origin *const *origins, const struct cpt_spec *spec)
{
	return origins[CPT_END] &&
	       (operand_is_at_end(spec, origins[CPT_BEGIN]->event->name,
				  origins[CPT_END]->event->name) ||
		(spec->base == CPT_BASE_NAME && cpt_span_is(spec->name, "time_ns")));
}

static int bind_leaf(struct cpt_binder *binder, const struct cpt_spec *spec, enum cpt_use use,
		     struct cpt_type *type)
{
	struct binding *binding = (struct binding *)binder;
	struct value *leaf = &binding->expression->leaves[binding->expression->nr_leaves];
	bool at_end = is_at_end(binding->origins, spec);
	int err = value_bind(leaf, spec, use, binding->origins[at_end], binder->error) ?:
		  meaning_check(binding->catalog, spec->text, binder->error);

	leaf->type.at_end = at_end;
	*type = leaf->type;
	return err ?: (int)binding->expression->nr_leaves++;
}

static int bind_test(struct cpt_binder *binder, unsigned int number, const struct cpt_test *test)
{
	struct binding *binding = (struct binding *)binder;
	struct value *leaf = &binding->expression->leaves[number];

	leaf->is_test = true;
	leaf->test = *test;
	test_warn(test, origin_field(binding->origins[leaf->type.at_end], test->operand));
	if (test->kind != CPT_TEST_CPUS)
		return 0;
	if (leaf->type.shape != CPT_NUMBER)
		return cpt_type_refuse(&leaf->type, leaf->spec.text,
				       "a report compares only numbers with CPUS{}", binder->error);
	return cpu_bits_parse(&leaf->cpus, test->operand, binder->error);
}

/* The cgroups of this machine say nothing of a recording's. */
static int bind_constant(struct cpt_binder *binder, unsigned int number, struct cpt_span word,
			 u64 *constant)
{
	struct binding *binding = (struct binding *)binder;
	const struct value *leaf = &binding->expression->leaves[number];
	const char *source = binding->origins[leaf->type.at_end]->event->name;
	struct meaning meaning = meaning_of(binding->catalog, source, &leaf->spec);

	if (!meaning.kind)
		return catalog_constant(binding->catalog, word, constant);
	return meaning.kind != MEANS_CGROUP &&
	       !(meaning.kind == MEANS_SYSCALL && binding->catalog->foreign) &&
	       meaning_number(&meaning, word, constant);
}

int expression_parse(struct expression *expression, struct cpt_span text, enum cpt_use use,
		     const struct origin *const origins[2], struct catalog *catalog,
		     struct cpt_error *error)
{
	struct binding binding = {
		{ bind_leaf, bind_test, bind_constant, error }, expression, origins, catalog,
	};

	*expression = (struct expression){
		.tree.nodes = xcalloc(cpt_expr_capacity(text), sizeof(struct cpt_node)),
		.leaves = xcalloc(cpt_expr_capacity(text) / 2, sizeof(struct value)),
	};
	return cpt_expr_parse(&expression->tree, text, use, &binding.binder) ?:
	       meaning_check(catalog, expression->tree.ending, error);
}

void expression_release(struct expression *expression)
{
	for (size_t i = 0; i < expression->nr_leaves; i++)
		free(expression->leaves[i].cpus);
	free(expression->leaves);
	free(expression->tree.nodes);
}

/* A test of what cannot be read is itself unreadable. */
static bool fetch_test(const struct value *leaves, const struct value *leaf, const struct hit *hit,
		       u64 *holds)
{
	struct cpt_span text, operand = leaf->test.operand;
	enum cpt_operator relation = leaf->test.relation;
	const struct function *function;
	u64 number = 0;
	u32 ipv4;

	if (leaf->test.kind == CPT_TEST_NETWORK) {
		if (!value_address(leaf, hit, &ipv4, &text))
			return false;
		*holds = cpt_network_has(&leaf->test.network, text) == (relation == CPT_EQUAL);
		return true;
	}
	if (leaf->type.shape == CPT_STRING ? !value_bytes(leaf, hit, &text) :
					     !value_number(leaf, hit, &number))
		return false;
	if (leaf->test.kind == CPT_TEST_CPUS) {
		/* A number stands for the set that holds that CPU alone. */
		*holds = cpu_bits_has(leaf->cpus, number);
		if (relation != CPT_BIT_AND)
			*holds = (*holds && leaf->cpus->count == 1) == (relation == CPT_EQUAL);
		return true;
	}
	if (leaf->test.kind == CPT_TEST_STRINGS &&
	    !value_bytes(&leaves[leaf->test.other], hit, &operand))
		return false;
	if (leaf->type.shape != CPT_STRING) {
		function = value_function(leaf, hit, number);
		text = cpt_span_of(function ? function->name : "");
	}
	*holds = cpt_string_relates(text, relation, operand);
	return true;
}

static bool fetch_leaf(void *context, unsigned int nth, u64 *number)
{
	const struct evaluation *evaluation = context;
	const struct value *expected = &evaluation->expressions[CPT_BEGIN]->leaves[nth];
	enum cpt_side side = expected->type.at_end ? CPT_END : CPT_BEGIN;
	const struct value *leaves = evaluation->expressions[side]->leaves, *leaf = &leaves[nth];

	/* A probe that was redefined between two recordings can give the ends different trees. */
	if (leaf->spec.text.text != expected->spec.text.text || leaf->is_test != expected->is_test)
		return false;
	return leaf->is_test ? fetch_test(leaves, leaf, evaluation->hits[side], number) :
			       value_number(leaf, evaluation->hits[side], number);
}

bool evaluate(const struct evaluation *evaluation, u64 *number)
{
	const struct cpt_expr *tree = &evaluation->expressions[CPT_BEGIN]->tree;
	void *context = (void *)evaluation;

	return cpt_expr_is_leaf(tree) ? fetch_leaf(context, 0, number) :
					cpt_expr_evaluate(tree, fetch_leaf, context, number);
}
