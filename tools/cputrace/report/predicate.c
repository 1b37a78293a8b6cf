// SPDX-License-Identifier: GPL-2.0
#include "predicate.h"

#include <stdlib.h>

#include "names/line.h"

/* The cgroups of this machine say nothing of a recording's. */
static bool take_named_constant(struct test *test, const struct origin *origin,
				struct catalog *catalog)
{
	const struct cpt_predicate *predicate = test->predicate;
	struct meaning meaning = meaning_of(catalog, origin->event->name, &predicate->value);
	char *name = xstrndup(predicate->operand.text, predicate->operand.len);
	int64_t number = 0;
	bool known = meaning.kind != MEANS_CGROUP && predicate->relation != CPT_MATCHES &&
		     !(meaning.kind == MEANS_SYSCALL && catalog->foreign) &&
		     meaning_number(&meaning, name, &number);

	free(name);
	test->constant = cpt_narrow(number, test->value.size, test->value.is_signed);
	return known;
}

static int compile_number(struct test *test, const struct origin *origin, struct catalog *catalog,
			  struct cpt_error *error)
{
	const struct cpt_predicate *predicate = test->predicate;
	enum cpt_relation relation = predicate->relation;
	u64 constant = 0;
	int err;

	if (predicate->kind == CPT_OPERAND_CPUS) {
		test->kind = TEST_CPUS;
		if (relation != CPT_EQUAL && relation != CPT_UNEQUAL && relation != CPT_SHARES_BITS)
			return cpt_refuse(error, -EINVAL, predicate->relation_at,
					  "type mismatch: CPUS{} goes with &, == or !=");
		return cpu_bits_parse(&test->cpus, predicate->operand, error);
	}
	if (!cpt_predicate_is_numeral(predicate) && take_named_constant(test, origin, catalog))
		return 0;
	err = cpt_predicate_expect_number(predicate, test->value.size, test->value.is_signed,
					  &constant, error);
	test->constant = constant;
	return err;
}

int test_compile(struct test *test, const struct cpt_predicate *predicate,
		 const struct origin *origin, struct catalog *catalog, struct cpt_error *error)
{
	const struct cpt_spec *spec = &predicate->value;
	const struct value *value = &test->value;
	int err = value_compile(&test->value, spec, origin, error);
	bool symbolic;

	test->predicate = predicate;
	if (err)
		return err;
	if (spec->suffix == CPT_SUFFIX_LOG2 || spec->suffix == CPT_SUFFIX_BUCKETS ||
	    spec->suffix == CPT_SUFFIX_IP)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "this suffix shapes keys; leave it out in a filter");
	symbolic = value->style == SHOWN_SYMBOL || value->style == SHOWN_SYMBOL_OFFSET;
	if (value->shape == SHAPE_STRING || (symbolic && !cpt_predicate_is_numeral(predicate))) {
		test->kind = symbolic ? TEST_FUNCTION : TEST_STRING;
		predicate_warn(predicate, spec->text,
			       !symbolic && value->op == VALUE_FIELD ? value->field_size : 0);
		return cpt_predicate_expect_string(predicate, error);
	}
	if (value->shape != SHAPE_NUMBER)
		return value_mismatch(value, "a filter compares numbers and strings", error);
	return compile_number(test, origin, catalog, error);
}

bool test_passes(const struct test *test, const struct hit *hit)
{
	enum cpt_relation relation = test->predicate->relation;
	const struct function *function;
	struct cpt_span text;
	uint64_t number;
	bool listed;

	if (test->kind == TEST_STRING)
		return value_bytes(&test->value, hit, &text) &&
		       cpt_string_relates(text, relation, test->predicate->operand);
	if (!value_number(&test->value, hit, &number))
		return false;
	if (test->kind == TEST_NUMBER)
		return cpt_number_relates(number, relation, test->constant, test->value.is_signed);
	if (test->kind == TEST_FUNCTION) {
		function = value_function(&test->value, hit, number);
		return cpt_string_relates(cpt_span_of(function ? function->name : ""), relation,
					  test->predicate->operand);
	}
	/* A number stands for the set that holds that CPU alone. */
	listed = cpu_bits_has(test->cpus, number);
	if (relation == CPT_SHARES_BITS)
		return listed;
	return (listed && test->cpus->count == 1) == (relation == CPT_EQUAL);
}
