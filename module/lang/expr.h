/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Expressions: the one grammar of keys, sums and filters, and what they mean.
 *
 * cpt_expr_parse() makes a typed tree in one pass. What a name means depends on
 * the source, so the parser asks its caller's binder about each operand, and
 * keeps only the number that the binder gives it: a leaf. The grammar itself
 * needs those types, since a bare word that is compared with a string is a string.
 *
 * cpt_expr_evaluate() is the definition of the result. The module's generated
 * code has to agree with it. Nothing here recurses, allocates or locks, so the
 * evaluator runs in any context. Builds in user space too.
 */
#ifndef CPT_EXPR_H
#define CPT_EXPR_H

#include "network.h"
#include "type.h"

#define CPT_NO_NODE 0xffff

/* The cpt_is_*() functions below depend on this order. */
enum cpt_operator {
	/* No operand. */
	CPT_CONSTANT, CPT_LEAF, CPT_TEST,
	/* One: the node before. */
	CPT_CAST, CPT_SWAP, CPT_NEGATE, CPT_COMPLEMENT, CPT_ABS, CPT_NOT,
	/* Two: node->left, and the node before. */
	CPT_AND, CPT_OR,
	CPT_EQUAL, CPT_UNEQUAL, CPT_LESS, CPT_LESS_EQUAL, CPT_GREATER, CPT_GREATER_EQUAL,
	CPT_MATCHES,
	CPT_MULTIPLY, CPT_DIVIDE, CPT_REMAINDER, CPT_ADD, CPT_SUBTRACT, CPT_SHIFT_LEFT,
	CPT_SHIFT_RIGHT, CPT_BIT_AND, CPT_BIT_XOR, CPT_BIT_OR, CPT_MIN, CPT_MAX,
	/* ADDRESS:bytes(COUNT), which can only be the root of a key. */
	CPT_BYTES_AT,
	/* Three: node->left ? node->middle : the node before. */
	CPT_CHOICE,
};

/**
 * struct cpt_node - one operator or operand
 * @text: as typed, for a constant, a leaf and a test; for a cast, from its colon on;
 *	else the operator's own token. It lasts only as long as the line
 * @number: a constant's value, or the binder's number for a leaf or a test
 * @op: what it does
 * @left: see enum cpt_operator
 * @middle: likewise
 * @parent: or CPT_NO_NODE for the root
 * @catcher: the node that is 0 if this one is unreadable; with CPT_NO_NODE the whole is
 * @depth: how many results of other nodes wait while this one is worked out
 * @size: of a leaf or a cast, in bytes; else 8
 * @parentheses: how many pairs were typed around it
 * @is_signed: its result is
 * @operands_signed: either operand is, which decides a comparison, a division or a shift
 * @is_named: a constant that the binder knew by its name
 * @has_unit: a constant such as 1ms
 */
struct cpt_node {
	struct cpt_span text;
	u64 number;
	enum cpt_operator op;
	u16 left, middle, parent, catcher;
	u8 depth, size, parentheses;
	bool is_signed, operands_signed, is_named, has_unit;
};

/**
 * struct cpt_expr - a typed tree; constant once parsed
 * @nodes: the caller's memory. Operands come before their operator, so the root is last
 * @count: of @nodes
 * @type: of the whole. Only a lone leaf, or CPT_BYTES_AT, can be anything but a number
 * @ending: the suffix after the last parenthesis, from its dot on; or empty
 */
struct cpt_expr {
	struct cpt_node *nodes;
	unsigned int count;
	struct cpt_type type;
	struct cpt_span ending;
};

enum cpt_test_kind {
	CPT_TEST_TEXT,		/* a string or a symbol, with a constant string */
	CPT_TEST_STRINGS,	/* two strings: a == (b) */
	CPT_TEST_CPUS,		/* a number or a mask, with CPUS{LIST} */
	CPT_TEST_NETWORK,	/* an IP address, with an address or a network */
};

/**
 * struct cpt_test - a comparison of something other than two numbers; valid during one call
 * @kind: what is compared
 * @relation: CPT_EQUAL, CPT_UNEQUAL, CPT_MATCHES or CPT_BIT_AND
 * @spec: the left side
 * @type: and its type
 * @operand: the right side, without its quotes, braces or parentheses
 * @other: for CPT_TEST_STRINGS, the leaf on the right
 * @network: for CPT_TEST_NETWORK, the operand
 * @is_bare: the operand is a word without quotes
 * @names_field: that word is also a field's name. Only a binder can know, so it is false
 *	unless one sets it in the copy that it gives to cpt_test_has_warning()
 */
struct cpt_test {
	enum cpt_test_kind kind;
	enum cpt_operator relation;
	const struct cpt_spec *spec;
	const struct cpt_type *type;
	struct cpt_span operand;
	unsigned int other;
	struct cpt_network network;
	bool is_bare, names_field;
};

/**
 * struct cpt_binder - gives operands their meaning for one source
 * @bind: fills in @type, with cpt_type_apply() as its last step, and gives a number
 *	of its own choice for the leaf, or a negative errno
 * @test: makes that @leaf stand for a test, which is 0 or 1. Gives 0 or a negative errno
 * @constant: optional. Gives 1 if @word, which is compared with the number @leaf, names
 *	a constant such as ENOENT; 0 if it does not; or a negative errno
 * @error: where the parser and the three above describe a refusal
 */
struct cpt_binder {
	int (*bind)(struct cpt_binder *binder, const struct cpt_spec *spec, enum cpt_use use,
		    struct cpt_type *type);
	int (*test)(struct cpt_binder *binder, unsigned int leaf, const struct cpt_test *test);
	int (*constant)(struct cpt_binder *binder, unsigned int leaf, struct cpt_span word,
			u64 *number);
	struct cpt_error *error;
};

/* How many nodes to provide for parsing @text. Leaves number at most half as many. */
static inline size_t cpt_expr_capacity(struct cpt_span text)
{
	return text.len + 2;
}

int cpt_expr_parse(struct cpt_expr *expr, struct cpt_span text, enum cpt_use use,
		   struct cpt_binder *binder);

/* Gives a leaf's number, already cut to its type, or a test's 0 or 1; false if it is unreadable. */
typedef bool cpt_fetch_leaf(void *context, unsigned int leaf, u64 *number);

bool cpt_expr_evaluate(const struct cpt_expr *expr, cpt_fetch_leaf *fetch, void *context,
		       u64 *result);
bool cpt_expr_evaluate_bytes(const struct cpt_expr *expr, cpt_fetch_leaf *fetch, void *context,
			     u64 *address, u64 *count);
u64 cpt_operate(enum cpt_operator op, bool is_signed, u64 left, u64 right);

bool cpt_test_has_warning(const struct cpt_test *test, struct cpt_error *warning);
bool cpt_string_relates(struct cpt_span value, enum cpt_operator relation, struct cpt_span operand);

/* Whether it is one operand and nothing else, whose leaf may then have any shape. */
static inline bool cpt_expr_is_leaf(const struct cpt_expr *expr)
{
	return expr->count == 1 && expr->nodes[0].op == CPT_LEAF;
}

static inline bool cpt_expr_is_bytes_at(const struct cpt_expr *expr)
{
	return expr->nodes[expr->count - 1].op == CPT_BYTES_AT;
}

static inline bool cpt_is_comparison(enum cpt_operator op)
{
	return op == CPT_TEST || (op >= CPT_EQUAL && op <= CPT_MATCHES);
}

/* Whether it takes its operands as true or false. */
static inline bool cpt_is_logical(enum cpt_operator op)
{
	return op >= CPT_NOT && op <= CPT_OR;
}

static inline unsigned int cpt_nr_operands(enum cpt_operator op)
{
	return (op >= CPT_CAST) + (op >= CPT_AND) + (op >= CPT_CHOICE);
}

/* Whether only the truth of the @nth node matters to its parent. */
static inline bool cpt_is_condition(const struct cpt_expr *expr, unsigned int nth)
{
	const struct cpt_node *parent = &expr->nodes[expr->nodes[nth].parent];

	return cpt_is_logical(parent->op) || (parent->op == CPT_CHOICE && parent->left == nth);
}

#endif
