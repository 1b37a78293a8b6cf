// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formula.h"

#define DEPTH_MAX 32

struct parser {
	struct cpt_span rest;
	const struct formula_names *names;
	const char *fault;	/* the first, or NULL */
	unsigned int depth;
};

static double sum(struct parser *parser);

static bool take(struct parser *parser, const char *text)
{
	cpt_span_skip_blanks(&parser->rest);
	return !parser->fault && cpt_span_take(&parser->rest, text);
}

static double refuse(struct parser *parser, const char *at)
{
	parser->fault = parser->fault ?: at;
	return NAN;
}

static double sum_before(struct parser *parser, const char *closer)
{
	double value;

	if (++parser->depth > DEPTH_MAX)
		return refuse(parser, parser->rest.text);
	value = sum(parser);
	parser->depth--;
	return take(parser, closer) ? value : refuse(parser, parser->rest.text);
}

static double number_or_name(struct parser *parser)
{
	const char *start = parser->rest.text;
	auto_string word = NULL;
	double value;
	char *end;

	do
		cpt_span_take_word(&parser->rest);
	while (cpt_span_take(&parser->rest, "."));
	word = xstrndup(start, parser->rest.text - start);
	if (cpt_is_digit(*word)) {
		value = strtod(word, &end);
		return *end ? refuse(parser, start) : value;
	}
	if (parser->fault || !*word ||
	    !parser->names->look_up(parser->names->context, word, &value))
		return refuse(parser, start);
	return value;
}

static double operand(struct parser *parser)
{
	bool is_min = take(parser, "min(");
	double first, second;

	if (!is_min && !take(parser, "max("))
		return take(parser, "(") ? sum_before(parser, ")") : number_or_name(parser);
	first = sum_before(parser, ",");
	second = sum_before(parser, ")");
	if (isnan(first) || isnan(second))
		return NAN;
	return is_min ? MIN(first, second) : MAX(first, second);
}

static double product(struct parser *parser)
{
	double value = operand(parser);

	for (;;) {
		if (take(parser, "*"))
			value *= operand(parser);
		else if (take(parser, "/"))
			value /= operand(parser) ?: NAN;
		else
			return value;
	}
}

static double sum(struct parser *parser)
{
	double value = product(parser);

	for (;;) {
		if (take(parser, "+"))
			value += product(parser);
		else if (take(parser, "-"))
			value -= product(parser);
		else
			return value;
	}
}

const char *formula_evaluate(const char *text, const struct formula_names *names, double *result)
{
	struct parser parser = { .rest = cpt_span_of(text), .names = names };

	*result = sum(&parser);
	return parser.fault ?: parser.rest.len ? parser.rest.text : NULL;
}
