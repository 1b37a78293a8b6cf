// SPDX-License-Identifier: GPL-2.0
/* The grammar of a FILTER, and what its comparisons mean. Builds in user space too. */
#include "filter.h"

/*
 * An exit is one of a predicate's two next[] entries, numbered 2 * index + truth.
 * Until its destination is known it links to the next exit of the same list.
 */
#define NO_EXIT 0xfffd

/* TASK_COMM_LEN, which user space has no header for. */
#define COMM_SIZE 16

struct exits {
	u16 list[2];	/* taken if the expression is false, true */
};

struct parser {
	struct cpt_span rest;
	struct cpt_predicate *predicates;
	unsigned int count;
	struct cpt_error *error;
};

static u16 *exit_entry(struct parser *parser, u16 exit)
{
	return &parser->predicates[exit / 2].next[exit % 2];
}

static void send_exits(struct parser *parser, u16 list, u16 destination)
{
	while (list != NO_EXIT) {
		u16 *entry = exit_entry(parser, list);

		list = *entry;
		*entry = destination;
	}
}

static u16 join_exits(struct parser *parser, u16 list, u16 tail)
{
	u16 *entry = &list;

	while (*entry != NO_EXIT)
		entry = exit_entry(parser, *entry);
	*entry = tail;
	return list;
}

static bool take(struct parser *parser, const char *token)
{
	cpt_span_skip_blanks(&parser->rest);
	return cpt_span_take(&parser->rest, token);
}

static int parse_relation(struct parser *parser, struct cpt_predicate *predicate)
{
	static const struct {
		const char *token;
		enum cpt_relation relation;
	} relations[] = {
		{ "==", CPT_EQUAL }, { "!=", CPT_UNEQUAL }, { "<=", CPT_LESS_EQUAL },
		{ ">=", CPT_GREATER_EQUAL }, { "<", CPT_LESS }, { ">", CPT_GREATER },
		{ "&", CPT_SHARES_BITS }, { "~", CPT_MATCHES }, { NULL, CPT_EQUAL },
	};
	bool is_and;

	cpt_span_skip_blanks(&parser->rest);
	predicate->relation_at = parser->rest.text;
	is_and = take(parser, "&&");
	for (size_t i = 0; !is_and && relations[i].token; i++) {
		if (take(parser, relations[i].token)) {
			predicate->relation = relations[i].relation;
			return 0;
		}
	}
	return cpt_refuse(parser->error, -EINVAL, predicate->relation_at,
			  "the filter needs an operator here: ==, !=, <, <=, >, >=, & or ~");
}

static int parse_enclosed(struct parser *parser, char closer, struct cpt_span *inside)
{
	struct cpt_span *rest = &parser->rest;
	const char *end = memchr(rest->text, closer, rest->len);

	if (!end)
		return cpt_refuse(parser->error, -EINVAL, rest->text - 1,
				  "the filter lacks a closing %c", closer);
	*inside = cpt_span_between(rest->text, end);
	cpt_span_skip(rest, inside->len + 1);
	return 0;
}

static int parse_operand(struct parser *parser, struct cpt_predicate *predicate)
{
	struct cpt_span *rest = &parser->rest;
	const char *start;

	if (take(parser, "\"") || take(parser, "'")) {
		predicate->kind = CPT_OPERAND_QUOTED;
		return parse_enclosed(parser, rest->text[-1], &predicate->operand);
	}
	if (take(parser, "CPUS{")) {
		predicate->kind = CPT_OPERAND_CPUS;
		return parse_enclosed(parser, '}', &predicate->operand);
	}

	start = rest->text;
	while (rest->len && !strchr(" \t()&|=<>\"'", *rest->text))
		cpt_span_skip(rest, 1);
	predicate->kind = CPT_OPERAND_WORD;
	predicate->operand = cpt_span_between(start, rest->text);
	if (!predicate->operand.len)
		return cpt_refuse(parser->error, -EINVAL, start,
				  "the filter needs a number or a string here");
	return 0;
}

static int parse_predicate(struct parser *parser, struct exits *exits)
{
	struct cpt_predicate *predicate = &parser->predicates[parser->count];
	int err;

	cpt_span_skip_blanks(&parser->rest);
	err = cpt_spec_parse(&predicate->value, &parser->rest, parser->error);
	if (!err)
		err = parse_relation(parser, predicate);
	if (!err)
		err = parse_operand(parser, predicate);
	if (err)
		return err;

	for (unsigned int truth = 0; truth < 2; truth++) {
		predicate->next[truth] = NO_EXIT;
		exits->list[truth] = 2 * parser->count + truth;
	}
	parser->count++;
	return 0;
}

/* Recurses once for each parenthesis, so at most CPT_FILTER_DEPTH_MAX times. */
static int parse_expression(struct parser *parser, struct exits *exits, unsigned int depth)
{
	u16 accepted = NO_EXIT, chain_failed = NO_EXIT;

	if (depth > CPT_FILTER_DEPTH_MAX)
		return cpt_refuse(parser->error, -E2BIG, parser->rest.text - 1,
				  "the filter nests deeper than the limit of %d levels",
				  CPT_FILTER_DEPTH_MAX);
	for (;;) {
		bool negated = false, enclosed;
		struct exits term;
		int err;

		while (take(parser, "!"))
			negated = !negated;
		enclosed = take(parser, "(");
		err = enclosed ? parse_expression(parser, &term, depth + 1) :
				 parse_predicate(parser, &term);
		if (err)
			return err;
		if (enclosed && !take(parser, ")"))
			return cpt_refuse(parser->error, -EINVAL, parser->rest.text,
					  "the filter needs ')', && or || here");

		chain_failed = join_exits(parser, term.list[negated], chain_failed);
		if (take(parser, "&&")) {
			send_exits(parser, term.list[!negated], parser->count);
			continue;
		}
		accepted = join_exits(parser, term.list[!negated], accepted);
		if (!take(parser, "||"))
			break;
		send_exits(parser, chain_failed, parser->count);
		chain_failed = NO_EXIT;
	}
	*exits = (struct exits){ { chain_failed, accepted } };
	return 0;
}

/* Enough predicates for cpt_filter_parse(): each but the first follows a && or a ||. */
size_t cpt_filter_capacity(struct cpt_span text)
{
	size_t joiners = 0;

	for (size_t i = 0; i < text.len; i++)
		joiners += text.text[i] == '&' || text.text[i] == '|';
	return 1 + joiners / 2;
}

/* For a refusal whose cause may be hard to see in @text. Gives @err. */
static int blame_lookalike(struct cpt_span text, int err, struct cpt_error *error)
{
	const char *lookalike = cpt_find_lookalike(text);

	if (lookalike)
		cpt_error_add(error, "; the filter has %s, so type it again in plain ASCII",
			      lookalike);
	return err;
}

/* Gives the number of predicates or a negative errno. @text is part of one command line. */
int cpt_filter_parse(struct cpt_span text, struct cpt_predicate *predicates,
		     struct cpt_error *error)
{
	struct parser parser = { .rest = text, .predicates = predicates, .error = error };
	struct exits exits;
	int err = parse_expression(&parser, &exits, 0);

	if (!err && parser.rest.len && *parser.rest.text != '#')
		err = cpt_refuse(error, -EINVAL, parser.rest.text,
				 "the filter needs && or || here; options go before 'if'");
	if (err)
		return blame_lookalike(text, err, error);
	send_exits(&parser, exits.list[false], CPT_FILTER_REJECT);
	send_exits(&parser, exits.list[true], CPT_FILTER_ACCEPT);
	return parser.count;
}

/* Whether it compares with a number, which settles what a char pointer or a symbol means. */
bool cpt_predicate_is_numeral(const struct cpt_predicate *predicate)
{
	struct cpt_span digits = predicate->operand;
	u64 number;

	cpt_span_take(&digits, "-");
	return predicate->kind == CPT_OPERAND_WORD && predicate->relation != CPT_MATCHES &&
	       cpt_parse_number(digits, 0, &number);
}

/* Check a comparison with a number of @size bytes, and give its constant at that width. */
int cpt_predicate_expect_number(const struct cpt_predicate *predicate, unsigned int size,
				bool is_signed, u64 *constant, struct cpt_error *error)
{
	struct cpt_span name = predicate->value.text, digits = predicate->operand;
	bool negative = cpt_span_take(&digits, "-");
	const char *at = predicate->operand.text - (predicate->kind == CPT_OPERAND_QUOTED);

	if (predicate->relation == CPT_MATCHES)
		return cpt_refuse(error, -EINVAL, predicate->relation_at,
				  "type mismatch: '%.*s' is a number, and ~ is for strings",
				  CPT_QUOTE(name));
	if (predicate->kind != CPT_OPERAND_WORD || !cpt_parse_number(digits, 0, constant) ||
	    (negative && *constant > 1ULL << 63)) {
		cpt_error_set(error, at,
			      "type mismatch: '%.*s' is a number; compare it with a decimal, 0x hex or 0 octal one of up to 64 bits",
			      CPT_QUOTE(name));
		return blame_lookalike(predicate->operand, -EINVAL, error);
	}
	if (negative && !is_signed)
		return cpt_refuse(error, -EINVAL, at,
				  "type mismatch: '%.*s' is unsigned, so never negative; add a type such as :s32 to read it as signed",
				  CPT_QUOTE(name));
	*constant = cpt_narrow(negative ? -*constant : *constant, size, is_signed);
	return 0;
}

int cpt_predicate_expect_string(const struct cpt_predicate *predicate, struct cpt_error *error)
{
	enum cpt_relation relation = predicate->relation;

	if (predicate->kind == CPT_OPERAND_CPUS ||
	    (relation != CPT_EQUAL && relation != CPT_UNEQUAL && relation != CPT_MATCHES))
		return cpt_refuse(error, -EINVAL, predicate->relation_at,
				  "type mismatch: '%.*s' is a string; compare it with a string by ==, != or ~",
				  CPT_QUOTE(predicate->value.text));
	if (predicate->operand.len > CPT_FILTER_TEXT_MAX)
		return cpt_refuse(error, -E2BIG, predicate->operand.text,
				  "the string is longer than the limit of %d bytes in a filter",
				  CPT_FILTER_TEXT_MAX);
	return 0;
}

/* By its name, since newer kernels record a task's name as a string of any length. */
static bool is_task_name(const struct cpt_spec *spec)
{
	struct cpt_span name = spec->name;
	size_t tail = strlen("_comm");

	if (name.len > tail)
		cpt_span_skip(&name, name.len - tail);
	return !spec->nr_derefs && (cpt_span_is(name, "comm") || cpt_span_is(name, "COMM") ||
				    cpt_span_is(name, "_comm") || cpt_span_is(name, "_COMM"));
}

static size_t shortest_match(const struct cpt_predicate *predicate)
{
	struct cpt_span operand = predicate->operand;

	if (predicate->relation != CPT_MATCHES)
		return operand.len;
	cpt_span_take(&operand, "!");
	return operand.len && cpt_is_digit(*operand.text) ? operand.len :
							    cpt_glob_min_length(operand);
}

/*
 * Whether a comparison with a string, though valid, will hardly match what its
 * author means. If so, @warning says why, and calls the value @name. @array_size
 * is that of the char array that holds the value, or 0.
 */
bool cpt_predicate_has_warning(const struct cpt_predicate *predicate, struct cpt_span name,
			       size_t array_size, struct cpt_error *warning)
{
	size_t size = array_size ?: is_task_name(&predicate->value) ? COMM_SIZE : 0;
	struct cpt_span operand = predicate->operand;
	const char *lookalike = cpt_find_lookalike(operand);

	if (lookalike) {
		cpt_error_set(warning, operand.text,
			      "the string '%.*s' has %s, which matches only itself; if it was pasted, type it again in plain ASCII",
			      CPT_QUOTE(operand), lookalike);
		return true;
	}
	if (!size || shortest_match(predicate) < size)
		return false;
	cpt_error_set(warning, operand.text,
		      "'%.*s' is too long to match: %.*s holds at most %zu bytes",
		      CPT_QUOTE(operand), CPT_QUOTE(name), size - 1);
	operand.len = size - 1;
	if (predicate->relation == CPT_MATCHES)
		cpt_error_add(warning, "; shorten the pattern");
	else
		cpt_error_add(warning, "; write \"%.*s\"", CPT_QUOTE(operand));
	return true;
}

/* As in tracefs, a pattern's leading ! negates it, and one that starts with a digit is literal. */
bool cpt_string_relates(struct cpt_span value, enum cpt_relation relation, struct cpt_span operand)
{
	bool negated = relation == CPT_UNEQUAL;

	if (relation == CPT_MATCHES) {
		negated = cpt_span_take(&operand, "!");
		if (operand.len && !cpt_is_digit(*operand.text))
			return cpt_glob_matches(operand, value) != negated;
	}
	if (value.len != operand.len)
		return negated;
	return !memcmp(value.text, operand.text, value.len) != negated;
}
