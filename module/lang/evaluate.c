// SPDX-License-Identifier: GPL-2.0
/* The reference evaluator, which defines what an expression means. Builds in user space too. */
#include "expr.h"

static u64 magnitude(u64 value, bool is_signed)
{
	return is_signed && (s64)value < 0 ? -value : value;
}

/* Rounds towards zero, as C does. Going by magnitudes keeps the lowest number from trapping. */
static u64 divide(enum cpt_operator op, bool is_signed, u64 left, u64 right)
{
	u64 a = magnitude(left, is_signed), b = magnitude(right, is_signed);
	bool negative = is_signed && (s64)(op == CPT_DIVIDE ? left ^ right : left) < 0;
	u64 result = op == CPT_DIVIDE ? a / b : a % b;

	return negative ? -result : result;
}

/* An operator with one operand takes @right. A divisor must not be 0. Results wrap around. */
u64 cpt_operate(enum cpt_operator op, bool is_signed, u64 left, u64 right)
{
	bool less = is_signed ? (s64)left < (s64)right : left < right;

	switch (op) {
	case CPT_NEGATE:
		return -right;
	case CPT_COMPLEMENT:
		return ~right;
	case CPT_ABS:
		return magnitude(right, is_signed);
	case CPT_NOT:
		return !right;
	case CPT_AND:
	case CPT_OR:
		return !!right;		/* the last operand that had to be looked at */
	case CPT_EQUAL:
	case CPT_UNEQUAL:
		return (left == right) == (op == CPT_EQUAL);
	case CPT_LESS:
	case CPT_GREATER_EQUAL:
		return less == (op == CPT_LESS);
	case CPT_LESS_EQUAL:
	case CPT_GREATER:
		return (less || left == right) == (op == CPT_LESS_EQUAL);
	case CPT_MULTIPLY:
		return left * right;
	case CPT_DIVIDE:
	case CPT_REMAINDER:
		return divide(op, is_signed, left, right);
	case CPT_ADD:
		return left + right;
	case CPT_SUBTRACT:
		return left - right;
	case CPT_SHIFT_LEFT:
		return left << right % 64;
	case CPT_SHIFT_RIGHT:
		return is_signed ? (u64)((s64)left >> right % 64) : left >> right % 64;
	case CPT_BIT_AND:
		return left & right;
	case CPT_BIT_XOR:
		return left ^ right;
	case CPT_BIT_OR:
		return left | right;
	case CPT_MIN:
	case CPT_MAX:
		return less == (op == CPT_MIN) ? left : right;
	default:
		return right;		/* of a choice, the operand that was chosen */
	}
}

/* @value has the result of the node before, and gets this one's. Says whether there is one. */
static bool evaluate_node(const struct cpt_node *node, u64 left, cpt_fetch_leaf *fetch,
			  void *context, u64 *value)
{
	if (node->op == CPT_LEAF || node->op == CPT_TEST)
		return fetch(context, node->number, value);
	if ((node->op == CPT_DIVIDE || node->op == CPT_REMAINDER) && !*value)
		return false;
	if (node->op == CPT_CONSTANT)
		*value = node->number;
	else if (node->op == CPT_CAST)
		*value = cpt_narrow(*value, node->size, node->is_signed);
	else if (node->op == CPT_SWAP)
		*value = cpt_swap_bytes(*value, node->size);
	else
		*value = cpt_operate(node->op, node->operands_signed, left, *value);
	return true;
}

/* Which node to work out once the @nth, which is not the root, has given @value. */
static unsigned int next_node(const struct cpt_node *nodes, unsigned int nth, u64 value)
{
	unsigned int up = nodes[nth].parent;
	const struct cpt_node *parent = &nodes[up];

	if ((parent->op == CPT_AND && !value) || (parent->op == CPT_OR && value) ||
	    (parent->op == CPT_CHOICE && nth == parent->middle))
		return up;
	if (parent->op == CPT_CHOICE && nth == parent->left && !value)
		return parent->middle + 1;
	return nth + 1;
}

/* Gives the root's result in @result, and leaves its left operand first among the @waiting. */
static bool evaluate_tree(const struct cpt_node *nodes, cpt_fetch_leaf *fetch, void *context,
			  u64 *waiting, u64 *result)
{
	u64 value = 0;

	for (unsigned int i = 0;; i = next_node(nodes, i, value)) {
		if (!evaluate_node(&nodes[i], waiting[nodes[i].depth], fetch, context, &value)) {
			i = nodes[i].catcher;
			if (i == CPT_NO_NODE)
				return false;
			value = 0;
		}
		if (nodes[i].parent == CPT_NO_NODE)
			break;
		waiting[nodes[i].depth] = value;
	}
	*result = value;
	return true;
}

/*
 * Gives false if the result is unreadable: it needs a leaf that is, or it divides by
 * zero. A filter always has a result, since a comparison with such a number is false.
 */
bool cpt_expr_evaluate(const struct cpt_expr *expr, cpt_fetch_leaf *fetch, void *context,
		       u64 *result)
{
	u64 waiting[CPT_OPERANDS_MAX] = {};

	return evaluate_tree(expr->nodes, fetch, context, waiting, result);
}

/* The same for the two operands of a CPT_BYTES_AT. Reading the bytes is left to the caller. */
bool cpt_expr_evaluate_bytes(const struct cpt_expr *expr, cpt_fetch_leaf *fetch, void *context,
			     u64 *address, u64 *count)
{
	u64 waiting[CPT_OPERANDS_MAX] = {};
	bool is_read = evaluate_tree(expr->nodes, fetch, context, waiting, count);

	*address = waiting[0];
	return is_read;
}
