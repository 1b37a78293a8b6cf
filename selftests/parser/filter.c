// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds any bytes to the filter parser, and runs what it accepts. The parser
 * turns !, &&, || and parentheses into jumps; a plain recursive reading of the
 * same text must reach the same verdicts.
 */
#include <stdlib.h>

#include "lang/filter.h"
#include "promises.h"

#define NR_TRIALS 6

struct reading {
	struct cpt_span rest;
	const struct cpt_predicate *predicate;	/* the next one in the text */
	const bool *holds;			/* whether that one does */
};

static bool take(struct reading *reading, const char *token)
{
	cpt_span_skip_blanks(&reading->rest);
	return cpt_span_take(&reading->rest, token);
}

static bool read_predicate(struct reading *reading)
{
	const struct cpt_predicate *predicate = reading->predicate++;
	const char *end = predicate->operand.text + predicate->operand.len;

	assert(reading->rest.text == predicate->value.text.text);
	end += predicate->kind != CPT_OPERAND_WORD;
	cpt_span_skip(&reading->rest, end - reading->rest.text);
	return *reading->holds++;
}

static bool read_alternatives(struct reading *reading);

static bool read_term(struct reading *reading)
{
	bool negated = false, value;

	while (take(reading, "!"))
		negated = !negated;
	if (!take(reading, "("))
		return read_predicate(reading) != negated;
	value = read_alternatives(reading);
	assert(take(reading, ")"));
	return value != negated;
}

static bool read_alternatives(struct reading *reading)
{
	bool any = false;

	do {
		bool all = read_term(reading);

		while (take(reading, "&&"))
			all &= read_term(reading);
		any |= all;
	} while (take(reading, "||"));
	return any;
}

static void check_verdict(struct cpt_span text, const struct cpt_predicate *predicates, int count,
			  const bool *holds)
{
	struct reading reading = { text, predicates, holds };
	unsigned int i = 0;

	while (i < CPT_FILTER_REJECT)
		i = predicates[i].next[holds[i]];
	assert(read_alternatives(&reading) == (i == CPT_FILTER_ACCEPT));
	assert(reading.predicate == predicates + count);
}

/* The same comparison, in a type that holds signed and unsigned numbers alike. */
static bool relates_widely(__int128 value, enum cpt_relation relation, __int128 constant)
{
	const bool results[] = {
		[CPT_EQUAL] = value == constant, [CPT_UNEQUAL] = value != constant,
		[CPT_LESS] = value < constant, [CPT_LESS_EQUAL] = value <= constant,
		[CPT_GREATER] = constant < value, [CPT_GREATER_EQUAL] = value >= constant,
		[CPT_SHARES_BITS] = value & constant,
	};

	return results[relation];
}

/* Binds the predicate to a number or a string that @dice chooses, and tests that. */
static bool evaluate(const struct cpt_predicate *predicate, struct cpt_span text, u64 dice)
{
	unsigned int size = 1 << (dice >> 62);
	bool is_signed = dice >> 61 & 1, result;
	static struct cpt_error error;
	u64 constant, value;

	if (!cpt_predicate_is_numeral(predicate) &&
	    !is_refused(cpt_predicate_expect_string(predicate, &error), &error, text))
		return cpt_string_relates(is_signed ? predicate->operand : predicate->value.text,
					  predicate->relation, predicate->operand);
	if (is_refused(cpt_predicate_expect_number(predicate, size, is_signed, &constant, &error),
		       &error, text))
		return dice >> 60 & 1;

	value = dice >> 60 & 1 ? dice : constant + (dice >> 32) % 3 - 1;
	value = cpt_narrow(value, size, is_signed);
	result = cpt_number_relates(value, predicate->relation, constant, is_signed);
	if (is_signed)
		assert(result == relates_widely((s64)value, predicate->relation, (s64)constant));
	else
		assert(result == relates_widely(value, predicate->relation, constant));
	return result;
}

static void run_filter(struct cpt_span text, const struct cpt_predicate *predicates, int count)
{
	bool *holds = calloc(count, sizeof(*holds));
	u64 dice = text.len;

	for (int trial = 0; trial < NR_TRIALS; trial++) {
		for (int i = 0; i < count; i++) {
			dice = dice * 6364136223846793005ULL + 1;
			/* Real comparisons seldom hold, so most trials toss a coin. */
			holds[i] = trial < 2 ? evaluate(&predicates[i], text, dice) : dice >> 63;
		}
		check_verdict(text, predicates, count, holds);
	}
	free(holds);
}

/* A pattern that is called too long for a string matches none that fits. */
static void check_warning(const struct cpt_predicate *predicate)
{
	struct cpt_span value = predicate->value.text, operand = predicate->operand;
	static struct cpt_error warning;

	if (cpt_predicate_has_warning(predicate, value, value.len + 1, &warning) &&
	    !cpt_find_lookalike(operand) && predicate->relation == CPT_MATCHES)
		assert(cpt_string_relates(value, CPT_MATCHES, operand) == (*operand.text == '!'));
}

/* Jumps only go forward, so a filter always ends. */
static void check_predicate(const struct cpt_predicate *predicate, int position, int count,
			    struct cpt_span text)
{
	check_spec(&predicate->value, text);
	check_inside(predicate->operand, text);
	check_warning(predicate);
	if (predicate->kind == CPT_OPERAND_CPUS)
		check_cpus(predicate->operand, text);
	for (int truth = 0; truth < 2; truth++)
		assert(predicate->next[truth] >= CPT_FILTER_REJECT ||
		       (predicate->next[truth] > position && predicate->next[truth] < count));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cpt_span text = { (const char *)data, size };
	struct cpt_predicate *predicates;
	static struct cpt_error error;
	int count;

	/* The command parser lets no longer line through. */
	if (size > CPT_LINE_MAX)
		return 0;
	predicates = calloc(cpt_filter_capacity(text), sizeof(*predicates));
	count = cpt_filter_parse(text, predicates, &error);
	if (!is_refused(count, &error, text)) {
		assert(count && count <= CPT_LINE_MAX / 5 + 1);
		for (int i = 0; i < count; i++)
			check_predicate(&predicates[i], i, count, text);
		run_filter(text, predicates, count);
	}
	free(predicates);
	return 0;
}
