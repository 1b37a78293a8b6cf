// SPDX-License-Identifier: GPL-2.0
/*
 * The parser of expressions. It goes by operator precedence without recursion: an
 * operator waits, at the far end of the nodes, until its last operand is complete.
 * Builds in user space too.
 */
#include "expr.h"

/* A waiting node has one of these as its number. Higher ones bind tighter. */
enum level {
	LEVEL_GROUP,		/* waits for a ')', or a ',' or ':' before that */
	LEVEL_CHOICE,
	LEVEL_OR,
	LEVEL_AND,
	LEVEL_NOT,		/* as in tracefs, !a == b is !(a == b) */
	LEVEL_BIT_OR,
	LEVEL_BIT_XOR,
	LEVEL_BIT_AND,
	LEVEL_EQUALITY,
	LEVEL_ORDER,
	LEVEL_SHIFT,
	LEVEL_SUM,
	LEVEL_PRODUCT,
	LEVEL_PREFIX,
};

struct token {
	const char *text;
	enum cpt_operator op;
	enum level level;
};

/* A token comes before any that it starts with. */
static const struct token infixes[] = {
	{ "||", CPT_OR, LEVEL_OR }, { "&&", CPT_AND, LEVEL_AND },
	{ "<<", CPT_SHIFT_LEFT, LEVEL_SHIFT }, { ">>", CPT_SHIFT_RIGHT, LEVEL_SHIFT },
	{ "==", CPT_EQUAL, LEVEL_EQUALITY }, { "!=", CPT_UNEQUAL, LEVEL_EQUALITY },
	{ "<=", CPT_LESS_EQUAL, LEVEL_ORDER }, { ">=", CPT_GREATER_EQUAL, LEVEL_ORDER },
	{ "<", CPT_LESS, LEVEL_ORDER }, { ">", CPT_GREATER, LEVEL_ORDER },
	{ "~", CPT_MATCHES, LEVEL_EQUALITY }, { "&", CPT_BIT_AND, LEVEL_BIT_AND },
	{ "^", CPT_BIT_XOR, LEVEL_BIT_XOR }, { "|", CPT_BIT_OR, LEVEL_BIT_OR },
	{ "+", CPT_ADD, LEVEL_SUM }, { "-", CPT_SUBTRACT, LEVEL_SUM },
	{ "*", CPT_MULTIPLY, LEVEL_PRODUCT }, { "/", CPT_DIVIDE, LEVEL_PRODUCT },
	{ "%", CPT_REMAINDER, LEVEL_PRODUCT }, { "?", CPT_CHOICE, LEVEL_CHOICE }, {},
};

/* A plain parenthesis waits as a CPT_LEAF, and never becomes a node. */
static const struct token prefixes[] = {
	{ "(", CPT_LEAF, LEVEL_GROUP }, { "min(", CPT_MIN, LEVEL_GROUP },
	{ "max(", CPT_MAX, LEVEL_GROUP }, { "abs(", CPT_ABS, LEVEL_GROUP },
	{ "!", CPT_NOT, LEVEL_PREFIX }, { "~", CPT_COMPLEMENT, LEVEL_PREFIX },
	{ "-", CPT_NEGATE, LEVEL_PREFIX }, {},
};

static const struct token bytes_count = { "(", CPT_BYTES_AT, LEVEL_GROUP };

struct parser {
	struct cpt_expr *expr;
	struct cpt_span rest;
	enum cpt_use use;
	struct cpt_binder *binder;
	struct cpt_error *error;
	struct cpt_node *waiting, *end;	/* the newest comes first */
	unsigned int nr_parentheses;	/* that are open */
	bool may_fail, at_end;		/* any node does or is */
	bool has_suffix;		/* the whole has one */
};

#define refuse(parser, at, ...) cpt_refuse((parser)->error, -EINVAL, at, __VA_ARGS__)

static bool take(struct cpt_span *rest, const char *text)
{
	cpt_span_skip_blanks(rest);
	return cpt_span_take(rest, text);
}

static const struct token *take_token(struct cpt_span *rest, const struct token *token)
{
	while (token->text && !take(rest, token->text))
		token++;
	return token->text ? token : NULL;
}

static bool is_relation(enum cpt_operator op)
{
	return cpt_is_comparison(op) || op == CPT_BIT_AND;
}

static const char *subject(const struct parser *parser)
{
	return parser->use == CPT_USE_FILTER ? "the filter" : "the value";
}

static struct cpt_node *last_node(const struct parser *parser)
{
	return &parser->expr->nodes[parser->expr->count - 1];
}

static struct cpt_node *add_node(struct parser *parser, struct cpt_node node)
{
	node.size = node.size ?: 8;
	parser->expr->nodes[parser->expr->count++] = node;
	return last_node(parser);
}

static enum level waiting_level(const struct parser *parser)
{
	return parser->waiting < parser->end ? parser->waiting->number : LEVEL_GROUP;
}

/* The innermost '(' or '?' that is still open, or NULL. */
static struct cpt_node *open_group(const struct parser *parser)
{
	struct cpt_node *node = parser->waiting;

	while (node < parser->end && node->number != LEVEL_GROUP)
		node++;
	return node < parser->end ? node : NULL;
}

static bool in_choice(const struct parser *parser)
{
	const struct cpt_node *group = open_group(parser);

	return group && group->op == CPT_CHOICE;
}

/* @token has just been taken. */
static void make_wait(struct parser *parser, const struct token *token, enum level level, u16 left)
{
	size_t len = strlen(token->text);

	*--parser->waiting = (struct cpt_node){
		.text = { parser->rest.text - len, len },
		.op = token->op, .number = level, .left = left, .middle = CPT_NO_NODE,
	};
}

/* Refuse operands that C would group otherwise than most readers do. */
static bool needs_parentheses(enum cpt_operator op, const struct cpt_node *operand)
{
	if (operand->parentheses || operand->op == CPT_MIN || operand->op == CPT_MAX)
		return false;
	if (op == CPT_NOT)
		return cpt_nr_operands(operand->op) == 2 && !is_relation(operand->op);
	return cpt_is_comparison(operand->op) && !cpt_is_logical(op) && op != CPT_CHOICE &&
	       op != CPT_MIN && op != CPT_MAX && op != CPT_ABS && op != CPT_BYTES_AT;
}

/* As in tracefs, a plain number that a value is compared with is cut to that value's width. */
static int cut_constant(struct parser *parser, enum cpt_operator op, const struct cpt_node *value,
			struct cpt_node *constant)
{
	if (constant->is_signed && !value->is_signed && op != CPT_BIT_AND)
		return refuse(parser, constant->text.text,
			      "type mismatch: '%.*s' is unsigned, so never negative; add a type such as :s32 to read it as signed",
			      CPT_QUOTE(value->text));
	if (!constant->has_unit)
		constant->number = cpt_narrow(constant->number, value->size,
					      op == CPT_BIT_AND ? constant->is_signed :
								  value->is_signed);
	return 0;
}

/* The newest operator that waits has all its operands now. */
static int complete(struct parser *parser)
{
	struct cpt_node node = *parser->waiting++, *nodes = parser->expr->nodes;
	struct cpt_node *right = last_node(parser), *left = right;

	if (cpt_nr_operands(node.op) > 1)
		left = &nodes[node.op == CPT_CHOICE ? node.middle : node.left];
	if (needs_parentheses(node.op, left) || needs_parentheses(node.op, right))
		return refuse(parser, node.text.text,
			      "it is unclear what '%.*s' applies to; add parentheses, as in (flags & 3) == 1",
			      CPT_QUOTE(node.text));
	if (node.op == CPT_NEGATE && right->op == CPT_CONSTANT && !right->parentheses &&
	    !right->is_signed) {
		if (right->number > 1ULL << 63)
			return refuse(parser, node.text.text,
				      "type mismatch: the number is too far below 0 for 64 bits");
		right->text = cpt_span_between(node.text.text, right->text.text + right->text.len);
		right->number = -right->number;
		right->is_signed = true;
		return 0;
	}
	if (is_relation(node.op) && left->op == CPT_LEAF && right->op == CPT_CONSTANT &&
	    !right->parentheses && cut_constant(parser, node.op, left, right))
		return -EINVAL;

	node.number = 0;
	node.operands_signed = left->is_signed || right->is_signed;
	node.is_signed = node.op == CPT_NEGATE ||
			 (node.operands_signed && !cpt_is_comparison(node.op) &&
			  !cpt_is_logical(node.op));
	if (node.op == CPT_DIVIDE || node.op == CPT_REMAINDER)
		parser->may_fail |= right->op != CPT_CONSTANT || !right->number;
	add_node(parser, node);
	return 0;
}

/* Complete the operators that bind at least as tightly as @level, which is no group's. */
static int complete_from(struct parser *parser, enum level level)
{
	int err = 0;

	while (!err && waiting_level(parser) >= level)
		err = complete(parser);
	return err;
}

/* What tracefs takes as an unquoted string or number. */
static struct cpt_span take_bare_word(struct cpt_span *rest)
{
	const char *start;

	cpt_span_skip_blanks(rest);
	start = rest->text;
	while (rest->len && !strchr(" \t()&|=<>\"'", *rest->text))
		cpt_span_skip(rest, 1);
	return cpt_span_between(start, rest->text);
}

/* The same, or all that a pair of quotes encloses. Empty if there is neither. */
static struct cpt_span take_word_or_quoted(struct cpt_span *rest)
{
	struct cpt_span word = take_bare_word(rest);
	const char *end = NULL;

	if (!word.len && rest->len && (*rest->text == '"' || *rest->text == '\''))
		end = memchr(rest->text + 1, *rest->text, rest->len - 1);
	if (end) {
		word = cpt_span_between(rest->text + 1, end);
		cpt_span_skip(rest, word.len + 2);
	}
	return word;
}

static bool is_numeral(struct cpt_span word)
{
	u64 number;

	cpt_span_take(&word, "-");
	return cpt_parse_number(word, 0, &number);
}

static int bind_leaf(struct parser *parser, const struct cpt_spec *spec, enum cpt_use use,
		     struct cpt_type *type)
{
	int leaf;

	*type = (struct cpt_type){ .size = 8 };
	leaf = parser->binder->bind(parser->binder, spec, use, type);
	parser->may_fail |= type->may_fail;
	parser->at_end |= type->at_end;
	return leaf;
}

static int take_enclosed(struct parser *parser, char closer, struct cpt_span *inside)
{
	struct cpt_span *rest = &parser->rest;
	const char *end = memchr(rest->text, closer, rest->len);

	if (!end)
		return refuse(parser, rest->text - 1, "%s lacks a closing %c", subject(parser),
			      closer);
	*inside = cpt_span_between(rest->text, end);
	cpt_span_skip(rest, inside->len + 1);
	return 0;
}

/* The right side of a == (b), after its parenthesis. */
static int parse_second_string(struct parser *parser, struct cpt_test *test)
{
	struct cpt_type type = {};
	struct cpt_spec spec;
	int leaf;

	cpt_span_skip_blanks(&parser->rest);
	leaf = cpt_spec_parse(&spec, &parser->rest, false, parser->error) ?:
	       bind_leaf(parser, &spec, CPT_USE_STRING, &type);
	if (leaf < 0)
		return leaf;
	if (type.shape != CPT_STRING || test->type->shape != CPT_STRING ||
	    test->relation == CPT_MATCHES || type.at_end != test->type->at_end ||
	    !take(&parser->rest, ")"))
		return refuse(parser, spec.text.text,
			      "type mismatch: write STRING == (STRING) or !=, with both from one end of a scope");
	test->kind = CPT_TEST_STRINGS;
	test->operand = spec.text;
	test->other = leaf;
	return 0;
}

static int parse_test_operand(struct parser *parser, struct cpt_test *test, const char *relation_at)
{
	bool is_equality = test->relation == CPT_EQUAL || test->relation == CPT_UNEQUAL;
	struct cpt_span *rest = &parser->rest;

	if (test->type->style == CPT_STYLE_IP) {
		test->kind = CPT_TEST_NETWORK;
		test->operand = take_word_or_quoted(rest);
		if (!is_equality)
			return refuse(parser, relation_at,
				      "type mismatch: an address goes with == or !=, as in daddr.ip == 10.0.0.0/8");
		return cpt_network_parse(&test->network, test->operand, parser->error);
	}
	if (test->type->shape != CPT_STRING && take(rest, "CPUS{")) {
		test->kind = CPT_TEST_CPUS;
		if (!is_equality && test->relation != CPT_BIT_AND)
			return refuse(parser, relation_at,
				      "type mismatch: CPUS{} goes with &, == or !=");
		return take_enclosed(parser, '}', &test->operand);
	}
	if ((!is_equality && test->relation != CPT_MATCHES) || take(rest, "CPUS{"))
		return refuse(parser, relation_at,
			      "type mismatch: '%.*s' is a string; compare it with a string by ==, != or ~",
			      CPT_QUOTE(test->spec->text));
	if (take(rest, "("))
		return parse_second_string(parser, test);
	if (take(rest, "\"") || take(rest, "'")) {
		if (take_enclosed(parser, rest->text[-1], &test->operand))
			return -EINVAL;
	} else {
		test->operand = take_bare_word(rest);
		test->is_bare = true;
		if (rest->len && *rest->text == '>' && cpt_span_has(test->operand, "$"))
			return refuse(parser, test->operand.text,
				      "a bare word here is text; to compare two strings, put the second in parentheses");
		if (!test->operand.len)
			return refuse(parser, rest->text, "%s needs a number or a string here",
				      subject(parser));
	}
	if (test->operand.len > CPT_FILTER_TEXT_MAX)
		return cpt_refuse(parser->error, -E2BIG, test->operand.text,
				  "the string is longer than the limit of %d bytes in a filter",
				  CPT_FILTER_TEXT_MAX);
	return 0;
}

/* @leaf is bound, and a relation comes next. */
static int parse_test(struct parser *parser, unsigned int leaf, const struct cpt_spec *spec,
		      const struct cpt_type *type)
{
	const struct token *relation = take_token(&parser->rest, infixes);
	struct cpt_test test = { .relation = relation->op, .spec = spec, .type = type };
	int err = parse_test_operand(parser, &test, parser->rest.text - strlen(relation->text)) ?:
		  parser->binder->test(parser->binder, leaf, &test);

	add_node(parser, (struct cpt_node){
		.text = cpt_span_between(spec->text.text, parser->rest.text),
		.op = CPT_TEST, .number = leaf,
	});
	return err;
}

/* Whether the operand that was just taken has nothing but parentheses around it. */
static bool is_whole(const struct parser *parser)
{
	struct cpt_span rest = parser->rest;

	while (take(&rest, ")"))
		;
	for (const struct cpt_node *node = parser->waiting; node < parser->end; node++)
		if (node->op != CPT_LEAF)
			return false;
	return !rest.len && parser->use != CPT_USE_FILTER;
}

/* Whether the relation after @leaf, whose type is unknown, has text on its right. */
static bool is_compared_with_text(const struct parser *parser, unsigned int leaf)
{
	struct cpt_binder *binder = parser->binder;
	struct cpt_span rest = parser->rest, word;
	const struct token *next;
	u64 number;

	if (take_token(&rest, infixes)->op == CPT_MATCHES)
		return true;
	word = take_word_or_quoted(&rest);
	/* In min(a == b, c), the comma is no part of a bare word. */
	if (open_group(parser) && word.text + word.len == rest.text && cpt_span_has(word, ","))
		return false;
	if (word.len && binder->constant && binder->constant(binder, leaf, word, &number) > 0)
		return false;
	next = take_token(&rest, infixes);
	return next ? next->level <= LEVEL_AND : !take(&rest, "(");
}

/* Parentheses nest only so deep. The @token of this one has just been taken. */
static int open_parenthesis(struct parser *parser, const struct token *token, u16 left)
{
	if (++parser->nr_parentheses > CPT_FILTER_DEPTH_MAX)
		return cpt_refuse(parser->error, -E2BIG, parser->rest.text - 1,
				  "%s nests deeper than the limit of %d levels", subject(parser),
				  CPT_FILTER_DEPTH_MAX);
	make_wait(parser, token, LEVEL_GROUP, left);
	return 0;
}

static int refuse_inner_bytes(struct parser *parser, const char *at)
{
	return refuse(parser, at,
		      ":bytes() is a whole key, and only .text or .hex can follow it; to test memory, write +OFFSET(VALUE):u8 or :string");
}

/* The address of ADDRESS:bytes(COUNT). Gives 1, as the count has to follow. */
static int parse_bytes_address(struct parser *parser, const struct cpt_spec *spec)
{
	struct cpt_type type;
	int leaf;

	if (parser->waiting < parser->end ||
	    (parser->use != CPT_USE_KEY && parser->use != CPT_USE_MATCH))
		return refuse_inner_bytes(parser, spec->text.text);
	leaf = bind_leaf(parser, spec, CPT_USE_NUMBER, &type);
	if (leaf < 0)
		return leaf;
	add_node(parser, (struct cpt_node){ .text = spec->text, .op = CPT_LEAF, .number = leaf });
	cpt_span_take(&parser->rest, bytes_count.text);
	return open_parenthesis(parser, &bytes_count, 0) ?: 1;
}

/* What follows the closing parenthesis of :bytes(). */
static int parse_bytes_ending(struct parser *parser)
{
	struct cpt_span *rest = &parser->rest;
	bool is_text;

	parser->expr->ending = *rest;
	is_text = cpt_span_take(rest, ".text");
	if (!is_text)
		cpt_span_take(rest, ".hex");
	parser->expr->type = (struct cpt_type){
		.shape = CPT_BYTES, .style = is_text ? CPT_STYLE_TEXT : CPT_STYLE_PLAIN,
	};
	return rest->len ? refuse_inner_bytes(parser, rest->text) : 0;
}

/* Gives 1 if another operand has to follow at once, else 0 or a negative errno. */
static int parse_leaf(struct parser *parser)
{
	bool whole, compares, wants_string, wants_cpus;
	const struct token *next;
	struct cpt_span ahead;
	struct cpt_spec spec;
	struct cpt_type type;
	int leaf;

	leaf = cpt_spec_parse(&spec, &parser->rest, in_choice(parser), parser->error);
	if (leaf)
		return leaf;
	if (spec.cast == CPT_CAST_BYTES)
		return parse_bytes_address(parser, &spec);
	whole = is_whole(parser);
	ahead = parser->rest;
	next = take_token(&ahead, infixes);
	compares = next && is_relation(next->op) && next->level > waiting_level(parser);
	spec.is_matched = compares && next->op == CPT_MATCHES;
	wants_cpus = compares && take(&ahead, "CPUS{");
	wants_string = compares && next->level == LEVEL_EQUALITY && !wants_cpus &&
		       (next->op == CPT_MATCHES || !is_numeral(take_bare_word(&ahead)));

	leaf = bind_leaf(parser, &spec, whole ? parser->use :
			 wants_string ? CPT_USE_STRING : CPT_USE_NUMBER, &type);
	if (leaf < 0)
		return leaf;
	if (type.is_unknown && type.style != CPT_STYLE_IP && wants_string &&
	    is_compared_with_text(parser, leaf))
		type.shape = CPT_STRING;
	if (whole) {
		parser->expr->type = type;
		parser->has_suffix = spec.suffix != CPT_SUFFIX_NONE;
	} else if (compares && type.style == CPT_STYLE_IP) {
		return parse_test(parser, leaf, &spec, &type);
	} else if (type.style == CPT_STYLE_USER_SYMBOL) {
		return refuse(parser, spec.text.text,
			      ".usym is a whole key, as sym is, since the name is found only when the rows are read");
	} else if (type.grouping || type.style == CPT_STYLE_IP) {
		return refuse(parser, spec.text.text, "this suffix shapes keys; %s",
			      parser->use == CPT_USE_FILTER ? "leave it out in a filter" :
							      "put it after the last parenthesis");
	} else if ((compares && type.shape == CPT_STRING) || (wants_cpus && !cpt_is_stack(&type)) ||
		   (wants_string && cpt_is_symbol(&type))) {
		return parse_test(parser, leaf, &spec, &type);
	} else if (type.shape == CPT_STRING && parser->use == CPT_USE_FILTER && !next &&
		   waiting_level(parser) <= LEVEL_NOT) {
		return refuse(parser, ahead.text,
			      "the filter needs an operator here: ==, != or ~, as '%.*s' is a string",
			      CPT_QUOTE(spec.text));
	} else if (type.shape != CPT_NUMBER) {
		return cpt_type_refuse(&type, spec.text,
				       compares ? "a filter compares numbers and strings" :
						  "this place needs a number", parser->error);
	}
	add_node(parser, (struct cpt_node){
		.text = spec.text, .op = CPT_LEAF, .number = leaf, .size = type.size,
		.is_signed = type.is_signed,
	});
	return 0;
}

/* A number with a unit is decimal, and may have a fraction that comes out whole. */
static bool parse_quantity(struct cpt_span text, u64 *number)
{
	static const struct {
		const char *name;
		u64 factor;
	} units[] = {
		{ "ns", 1 }, { "us", 1000 }, { "ms", 1000000 }, { "s", 1000000000 },
		{ "KiB", 1 << 10 }, { "MiB", 1 << 20 }, { "GiB", 1 << 30 }, {},
	};
	u64 divisor = 0;
	size_t i = 0;

	for (*number = 0; text.len; cpt_span_skip(&text, 1)) {
		if (*text.text == '.' && !divisor)
			divisor = 1;
		else if (!cpt_is_digit(*text.text))
			break;
		else if (__builtin_mul_overflow(*number, 10, number) ||
			 __builtin_add_overflow(*number, *text.text - '0', number) ||
			 __builtin_mul_overflow(divisor, 10, &divisor))
			return false;
	}
	while (units[i].name && !cpt_span_is(text, units[i].name))
		i++;
	if (!units[i].name || __builtin_mul_overflow(*number, units[i].factor, number) ||
	    *number % (divisor ?: 1))
		return false;
	*number /= divisor ?: 1;
	return true;
}

static int parse_constant(struct parser *parser)
{
	struct cpt_node node = { .op = CPT_CONSTANT, .text = cpt_span_take_word(&parser->rest) };

	if (cpt_span_take(&parser->rest, "."))
		node.text.len += 1 + cpt_span_take_word(&parser->rest).len;
	node.has_unit = !cpt_parse_number(node.text, 0, &node.number);
	if (node.has_unit && !parse_quantity(node.text, &node.number))
		return refuse(parser, node.text.text,
			      "type mismatch: '%.*s' is no decimal, 0x hex or 0 octal number of up to 64 bits; the units are ns, us, ms, s, KiB, MiB and GiB",
			      CPT_QUOTE(node.text));
	add_node(parser, node);
	return 0;
}

/* The leaf that the coming operand is compared with, or NULL. */
static const struct cpt_node *compared_leaf(const struct parser *parser)
{
	if (parser->waiting == parser->end || !is_relation(parser->waiting->op))
		return NULL;
	return last_node(parser)->op == CPT_LEAF ? last_node(parser) : NULL;
}

/* Gives 1 if the binder knows the next word as a constant, else 0 or a negative errno. */
static int parse_named_constant(struct parser *parser, const struct cpt_node *leaf)
{
	struct cpt_span after = parser->rest, word = take_word_or_quoted(&after);
	struct cpt_node node = { .op = CPT_CONSTANT, .is_named = true };
	int found;

	if (!word.len || is_numeral(word))
		return 0;
	found = parser->binder->constant(parser->binder, leaf->number, word, &node.number);
	if (found > 0) {
		node.text = word;
		node.is_signed = leaf->is_signed && (s64)node.number < 0;
		add_node(parser, node);
		parser->rest = after;
	}
	return found;
}

/* In an operand's place, -8( starts a dereference and no negative number. */
static bool is_at_dereference(struct cpt_span rest)
{
	struct cpt_span word;

	if (!take(&rest, "-"))
		return false;
	word = cpt_span_take_word(&rest);
	cpt_span_take(&word, "u");
	return word.len && cpt_is_digit(*word.text) && cpt_span_take(&rest, "(");
}

/* The minus of a dereference and the parentheses of a cast belong to their operand. */
static const struct token *take_prefix(struct cpt_span *rest)
{
	struct cpt_span ahead, type;

	cpt_span_skip_blanks(rest);
	ahead = *rest;
	if (is_at_dereference(ahead) || cpt_c_cast_take(&ahead, &type))
		return NULL;
	return take_token(rest, prefixes);
}

static int parse_prefixes(struct parser *parser)
{
	const struct token *token;
	int err = 0;

	while (!err && (token = take_prefix(&parser->rest))) {
		bool is_loose = token->op == CPT_NOT && waiting_level(parser) <= LEVEL_NOT;

		if (token->level == LEVEL_GROUP)
			err = open_parenthesis(parser, token, CPT_NO_NODE);
		else
			make_wait(parser, token, is_loose ? LEVEL_NOT : token->level, CPT_NO_NODE);
	}
	return err;
}

static int parse_operand(struct parser *parser)
{
	const struct cpt_node *compared = compared_leaf(parser);
	struct cpt_span *rest = &parser->rest;
	const char *start;
	int err = 0;

	if (compared && parser->binder->constant)
		err = parse_named_constant(parser, compared);
	if (!err)
		err = parse_prefixes(parser);
	if (err)
		return err < 0 ? err : 0;

	start = rest->text;
	if (rest->len && cpt_is_digit(*start))
		return parse_constant(parser);
	if (compared && (!rest->len || strchr(")&|=<>", *start)))
		return refuse(parser, start, "%s needs a number or a string here", subject(parser));
	err = parse_leaf(parser);
	/* A word that is no value was more likely meant as a string or a constant. */
	if (err == -EINVAL && compared && !strchr("$@(+-", *start) &&
	    parser->error->at == start) {
		struct cpt_span word = cpt_span_between(start, rest->text);

		return refuse(parser, start,
			      "type mismatch: '%.*s' is a number; compare it with a decimal, 0x hex or 0 octal one of up to 64 bits, or with a value that is one%s%.*s%s",
			      CPT_QUOTE(compared->text), word.len ? ", which '" : "",
			      CPT_QUOTE(word), word.len ? "' is not" : "");
	}
	return err;
}

/* A type, and at the very end a suffix, may follow a closing parenthesis. */
static int parse_ending(struct parser *parser)
{
	struct cpt_type type = { .size = 8, .is_signed = last_node(parser)->is_signed };
	struct cpt_span *rest = &parser->rest;
	struct cpt_spec spec = { .text = *rest };
	const char *dot;
	int err = cpt_spec_parse_ending(&spec, rest, in_choice(parser), parser->error);

	spec.text.len -= rest->len;
	if (err || !spec.text.len)
		return err;
	err = cpt_type_apply(&type, &spec, CPT_USE_NUMBER, parser->error);
	if (err)
		return err;
	parser->has_suffix = spec.suffix != CPT_SUFFIX_NONE;
	if (type.shape != CPT_NUMBER || type.object || type.bits ||
	    (parser->has_suffix && !is_whole(parser)))
		return refuse(parser, spec.text.text,
			      "after a parenthesis only a type of number can follow, and at the end of a key a suffix");
	dot = memchr(spec.text.text, '.', spec.text.len) ?: rest->text;
	add_node(parser, (struct cpt_node){
		.text = cpt_span_between(spec.text.text, dot),
		.op = type.is_big_endian ? CPT_SWAP : CPT_CAST,
		.size = type.size, .is_signed = type.is_signed,
	});
	if (is_whole(parser)) {
		type.is_big_endian = false;
		parser->expr->type = type;
		parser->expr->ending = cpt_span_between(dot, rest->text);
	}
	return 0;
}

static bool lacks_comma(const struct cpt_node *group)
{
	return (group->op == CPT_MIN || group->op == CPT_MAX) && group->left == CPT_NO_NODE;
}

/* Neither an operator comes next, nor what the innermost group waits for. */
static int refuse_rest(struct parser *parser, const struct cpt_node *group)
{
	const char *at = parser->rest.text;

	if (parser->rest.len && *at == '=')
		return refuse(parser, at, "%s needs an operator here: ==, !=, <, <=, >, >=, & or ~",
			      subject(parser));
	if (group)
		return refuse(parser, at, "%s needs %s, && or || here, or another operator",
			      subject(parser),
			      group->op == CPT_CHOICE ? "':'" : lacks_comma(group) ? "','" : "')'");
	if (parser->use == CPT_USE_FILTER)
		return refuse(parser, at,
			      "the filter needs && or || here, or another operator; options go before 'if'");
	return refuse(parser, at, "unexpected '%.*s' after the value; put commas between values",
		      CPT_QUOTE(parser->rest));
}

/* Gives 1 if an operand has to follow, 0 at the end, or a negative errno. */
static int parse_operator(struct parser *parser)
{
	struct cpt_span *rest = &parser->rest;

	for (;;) {
		const struct token *token = take_token(rest, infixes);
		bool is_choice = token && token->op == CPT_CHOICE;
		/* Choices group from the right. */
		int err = complete_from(parser, token ? token->level + is_choice : LEVEL_CHOICE);
		u16 last = parser->expr->count - 1;
		struct cpt_node *group = open_group(parser);

		if (err)
			return err;
		if (token && token->op == CPT_MATCHES)
			return refuse(parser, rest->text - 1,
				      "type mismatch: '%.*s' is a number, and ~ is for strings",
				      CPT_QUOTE(last_node(parser)->text));
		if (token) {
			make_wait(parser, token, is_choice ? LEVEL_GROUP : token->level, last);
			return 1;
		}
		if (!group && (!rest->len || (parser->use == CPT_USE_FILTER && *rest->text == '#')))
			return 0;
		if (!group ||
		    !take(rest, group->op == CPT_CHOICE ? ":" : lacks_comma(group) ? "," : ")"))
			return refuse_rest(parser, group);
		if (group->op == CPT_CHOICE) {
			group->middle = last;
			group->number = LEVEL_CHOICE;
			return 1;
		}
		if (lacks_comma(group)) {
			group->left = last;
			return 1;
		}
		parser->nr_parentheses--;
		if (group->op == CPT_LEAF) {
			parser->waiting++;
			last_node(parser)->parentheses++;
		} else {
			err = complete(parser);
		}
		if (!err)
			err = cpt_expr_is_bytes_at(parser->expr) ? parse_bytes_ending(parser) :
								   parse_ending(parser);
		if (err)
			return err;
	}
}

/* From the root down, fill in what a node has from its parent. */
static int link_nodes(struct parser *parser)
{
	bool is_filter = parser->use == CPT_USE_FILTER;
	const struct cpt_expr *expr = parser->expr;
	struct cpt_node *nodes = expr->nodes;

	last_node(parser)->parent = CPT_NO_NODE;
	last_node(parser)->catcher = is_filter ? expr->count - 1 : CPT_NO_NODE;
	for (unsigned int i = expr->count; i--;) {
		const struct cpt_node *node = &nodes[i];
		const u16 operands[] = { i - 1, node->left, node->middle };
		bool left_waits = node->op > CPT_OR && node->op != CPT_CHOICE;

		if (node->depth == CPT_OPERANDS_MAX)
			return cpt_refuse(parser->error, -E2BIG, node->text.text,
					  "%s has more operations open at once than the limit of %d",
					  subject(parser), CPT_OPERANDS_MAX - 1);
		for (unsigned int j = 0; j < cpt_nr_operands(node->op); j++) {
			struct cpt_node *operand = &nodes[operands[j]];

			operand->parent = i;
			operand->depth = node->depth + (left_waits && !j);
			operand->catcher = node->catcher;
			if (is_filter &&
			    (cpt_is_comparison(operand->op) || cpt_is_condition(expr, operands[j])))
				operand->catcher = operands[j];
		}
	}
	return 0;
}

static int finish(struct parser *parser, struct cpt_span text)
{
	struct cpt_type *type = &parser->expr->type;

	if (!cpt_expr_is_leaf(parser->expr) || parser->use == CPT_USE_FILTER) {
		type->size = last_node(parser)->size;
		type->is_signed = last_node(parser)->is_signed;
		type->may_fail = parser->may_fail && parser->use != CPT_USE_FILTER;
		type->at_end = parser->at_end;
	}
	if (parser->use == CPT_USE_NUMBER && type->shape != CPT_NUMBER)
		return cpt_type_refuse(type, text, "sum= and hist= need a number", parser->error);
	if (parser->use == CPT_USE_NUMBER && parser->has_suffix)
		return refuse(parser, text.text,
			      "suffixes shape keys; leave this one out in sum= and hist=");
	if (parser->use == CPT_USE_MATCH && cpt_is_stack(type))
		return refuse(parser, text.text, "match= takes numbers and strings, not stacks");
	return link_nodes(parser);
}

/**
 * cpt_expr_parse() - make the typed tree of one key, sum or filter
 * @expr: zeroed, but for its nodes, which have room for cpt_expr_capacity()
 * @text: part of one command line
 * @use: CPT_USE_KEY, CPT_USE_MATCH, CPT_USE_NUMBER for a sum, or CPT_USE_FILTER
 * @binder: is asked about each operand, from left to right
 *
 * Return: 0, or a negative errno that @binder->error describes.
 */
int cpt_expr_parse(struct cpt_expr *expr, struct cpt_span text, enum cpt_use use,
		   struct cpt_binder *binder)
{
	struct cpt_node *end = expr->nodes + cpt_expr_capacity(text);
	struct parser parser = {
		.expr = expr, .rest = text, .use = use, .binder = binder, .error = binder->error,
		.waiting = end, .end = end,
	};
	const char *lookalike = cpt_find_lookalike(text);
	int more;

	do {
		more = parse_operand(&parser) ?: parse_operator(&parser);
	} while (more > 0);
	if (more == -EINVAL && lookalike)
		cpt_error_add(parser.error, "; %s has %s, so type it again in plain ASCII",
			      subject(&parser), lookalike);
	return more ?: finish(&parser, text);
}
