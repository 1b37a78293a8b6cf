/* SPDX-License-Identifier: GPL-2.0 */
/* What the module relies on in the results of both of its parsers. */
#ifndef SELFTESTS_PARSER_PROMISES_H
#define SELFTESTS_PARSER_PROMISES_H

#include <assert.h>
#include <stdlib.h>

#include "lang/expr.h"

#define CPUS_IN_A_WORD 64

static inline void check_inside(struct cpt_span part, struct cpt_span line)
{
	assert(!part.text ||
	       (part.text >= line.text && part.text + part.len <= line.text + line.len));
}

/* A refusal has a reason, and points into its line if anywhere. */
static inline bool is_refused(int result, struct cpt_error *error, struct cpt_span line)
{
	if (result < 0) {
		assert(*error->reason);
		check_inside((struct cpt_span){ error->at, 0 }, line);
	}
	error->reason[0] = '\0';
	return result < 0;
}

static inline void check_spec(const struct cpt_spec *spec, struct cpt_span line)
{
	const struct cpt_type grouped = {
		.grouping = spec->suffix, .bucket_size = spec->bucket_size, .is_signed = true,
	};

	check_inside(spec->text, line);
	check_inside(spec->steps, line);
	check_inside(spec->name, line);
	check_inside(spec->c_casts, line);
	assert(spec->first_bit + spec->bits <= 8 * spec->size);
	assert(spec->arg < CPT_ARGS_MAX && spec->nr_derefs <= CPT_DEREFS_MAX && spec->size <= 8);
	/* A bucket starts at or below each of its values. */
	if (spec->suffix == CPT_SUFFIX_BUCKETS)
		assert((s64)cpt_key_group(&grouped, -77) <= -77);
}

static inline void check_cpus(struct cpt_span list, struct cpt_span line)
{
	struct cpt_error error = {};
	unsigned long cpus = 0;

	if (!is_refused(cpt_parse_cpus(list, &cpus, CPUS_IN_A_WORD, &error), &error, line))
		assert(cpus);
}

/* A pattern that is called too long for a string matches none that fits. */
static inline void check_warning(const struct cpt_test *test)
{
	struct cpt_span value = test->spec->text, operand = test->operand;
	struct cpt_type type = { .shape = CPT_STRING, .array_size = value.len + 1 };
	struct cpt_test bounded = *test;
	static struct cpt_error warning;

	bounded.type = &type;
	if (cpt_test_has_warning(&bounded, &warning) && !cpt_find_lookalike(operand) &&
	    test->relation == CPT_MATCHES)
		assert(cpt_string_relates(value, CPT_MATCHES, operand) == (*operand.text == '!'));
}

/* A binder for which every name exists, and checks what the parser hands to it. */
struct any_source {
	struct cpt_binder binder;
	struct cpt_span text;
	unsigned int nr_leaves;
};

/* A name's first letter gives its type: a to h are integers, from s8 to u64. */
static inline int bind_any(struct cpt_binder *binder, const struct cpt_spec *spec,
			   enum cpt_use use, struct cpt_type *type)
{
	struct any_source *source = (struct any_source *)binder;
	char first = spec->base == CPT_BASE_NAME ? *spec->name.text : 'h';

	check_spec(spec, source->text);
	if (first >= 'a' && first <= 'h')
		*type = cpt_type_of_field("int", 1 << (first - 'a') / 2, (first - 'a') % 2 == 0);
	else if (first == 's' || first == 'p' || first == 'm')
		*type = cpt_type_of_field(first == 's' ? "char[16]" : first == 'p' ? "char *" :
					  "u8[16]", first == 'p' ? 8 : 16, false);
	type->is_unknown = first == 'u';
	type->at_end = spec->at_end;
	assert(source->nr_leaves < cpt_expr_capacity(source->text) / 2);
	return cpt_spec_expect_plain(spec, binder->error) ?:
	       cpt_type_apply(type, spec, use, binder->error) ?: (int)source->nr_leaves++;
}

static inline int test_any(struct cpt_binder *binder, unsigned int leaf,
			   const struct cpt_test *test)
{
	struct any_source *source = (struct any_source *)binder;

	assert(leaf < source->nr_leaves && test->other < source->nr_leaves);
	check_inside(test->operand, source->text);
	check_warning(test);
	if (test->kind == CPT_TEST_CPUS)
		check_cpus(test->operand, source->text);
	return 0;
}

static inline int name_any(struct cpt_binder *binder, unsigned int leaf, struct cpt_span word,
			   u64 *number)
{
	if (cpt_span_is(word, "ENOENT"))
		*number = -2;
	return cpt_span_is(word, "ENOENT");
}

/* Returns 0, or a negative errno with @error. Either way, expr->nodes is to be freed. */
static inline int parse_any(struct cpt_expr *expr, struct cpt_span text, enum cpt_use use,
			    struct cpt_error *error)
{
	struct any_source source = { { bind_any, test_any, name_any, error }, text, 0 };

	*expr = (struct cpt_expr){ .nodes = calloc(cpt_expr_capacity(text), sizeof(*expr->nodes)) };
	return cpt_expr_parse(expr, text, use, &source.binder);
}

#endif
