// SPDX-License-Identifier: GPL-2.0
/* Comparisons of strings. Builds in user space too. */
#include "expr.h"

/* TASK_COMM_LEN, which user space has no header for. */
#define COMM_SIZE 16

/* Goes by the field's name, as newer kernels record a task's name as a string of any length. */
static bool is_task_name(struct cpt_span name)
{
	size_t tail = strlen("_comm");

	if (name.len > tail)
		cpt_span_skip(&name, name.len - tail);
	return cpt_span_is(name, "comm") || cpt_span_is(name, "COMM") ||
	       cpt_span_is(name, "_comm") || cpt_span_is(name, "_COMM");
}

/* Whether the word on the right was more likely meant as a second value than as text. */
static bool looks_like_value(const struct cpt_test *test)
{
	struct cpt_span word = test->operand;

	if (!test->is_bare || test->relation == CPT_MATCHES)
		return false;
	return test->names_field || cpt_span_take(&word, "$") || cpt_span_take(&word, "end.") ||
	       cpt_span_take(&word, "task.") || is_task_name(word);
}

static size_t shortest_match(const struct cpt_test *test)
{
	struct cpt_span operand = test->operand;

	if (test->relation != CPT_MATCHES)
		return operand.len;
	cpt_span_take(&operand, "!");
	return operand.len && cpt_is_digit(*operand.text) ? operand.len :
							    cpt_glob_min_length(operand);
}

/* Whether a valid test will hardly match what its author means. If so, @warning says why. */
bool cpt_test_has_warning(const struct cpt_test *test, struct cpt_error *warning)
{
	bool is_comm = !test->spec->nr_derefs && is_task_name(test->spec->name);
	size_t size = test->type->array_size ?: is_comm ? COMM_SIZE : 0;
	struct cpt_span operand = test->operand, name = test->spec->text;
	const char *lookalike = cpt_find_lookalike(operand);

	if (test->kind != CPT_TEST_TEXT)
		return false;
	if (lookalike) {
		cpt_error_set(warning, operand.text,
			      "the string '%.*s' has %s, which matches only itself; if it was pasted, type it again in plain ASCII",
			      CPT_QUOTE(operand), lookalike);
		return true;
	}
	if (looks_like_value(test)) {
		cpt_error_set(warning, operand.text,
			      "'%.*s' is taken as text here; write (%.*s) for the value, or put the text in quotes",
			      CPT_QUOTE(operand), CPT_QUOTE(operand));
		return true;
	}
	if (!size || shortest_match(test) < size)
		return false;
	cpt_error_set(warning, operand.text,
		      "'%.*s' is too long to match: %.*s holds at most %zu bytes",
		      CPT_QUOTE(operand), CPT_QUOTE(name), size - 1);
	operand.len = size - 1;
	if (test->relation == CPT_MATCHES)
		cpt_error_add(warning, "; shorten the pattern");
	else
		cpt_error_add(warning, "; write \"%.*s\"", CPT_QUOTE(operand));
	return true;
}

/* As in tracefs, a pattern's leading ! negates it, and one that starts with a digit is literal. */
bool cpt_string_relates(struct cpt_span value, enum cpt_operator relation, struct cpt_span operand)
{
	bool negated = relation == CPT_UNEQUAL;

	if (relation == CPT_MATCHES) {
		negated = cpt_span_take(&operand, "!");
		if (operand.len && !cpt_is_digit(*operand.text))
			return cpt_glob_matches(operand, value) != negated;
	}
	return cpt_spans_equal(value, operand) != negated;
}
