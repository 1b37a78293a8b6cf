// SPDX-License-Identifier: GPL-2.0
/*
 * Feeds any bytes to the parser of expressions, and runs what it accepts. The evaluator
 * follows links that the parser makes; a plain recursive walk of the same tree, in
 * arithmetic of 128 bits, must reach the same results.
 */
#include "promises.h"

#define NR_TRIALS 6

/* The values of all leaves follow from @dice. */
struct trial {
	const struct cpt_expr *expr;
	bool is_filter;
	u64 dice;
};

static const struct cpt_node *leaf_node(const struct cpt_expr *expr, unsigned int leaf)
{
	const struct cpt_node *node = expr->nodes;

	while ((node->op != CPT_LEAF && node->op != CPT_TEST) || node->number != leaf)
		node++;
	return node;
}

/* Random numbers are seldom equal, so most lie beside the constant that follows. */
static bool fetch(void *context, unsigned int leaf, u64 *number)
{
	const struct trial *trial = context;
	const struct cpt_node *node = leaf_node(trial->expr, leaf);
	u64 dice = (trial->dice + leaf) * 0x9e3779b97f4a7c15ULL;
	u64 near = node->parent == CPT_NO_NODE ? 0 : node[1].number;

	*number = dice >> 62 ? near + (dice >> 32) % 3 - 1 : dice;
	*number = node->op == CPT_TEST ? dice >> 63 :
					 cpt_narrow(*number, node->size, node->is_signed);
	return dice >> 40 & 7;
}

/* The same operation, in a type that holds signed and unsigned numbers alike. */
static u64 operate_widely(const struct cpt_node *node, u64 left, u64 right)
{
	__int128 a = node->operands_signed ? (__int128)(s64)left : left;
	__int128 b = node->operands_signed ? (__int128)(s64)right : right;
	const u64 results[] = {
		[CPT_CAST] = cpt_narrow(right, node->size, node->is_signed),
		[CPT_SWAP] = cpt_swap_bytes(right, node->size),
		[CPT_NEGATE] = -b, [CPT_COMPLEMENT] = ~b, [CPT_ABS] = b < 0 ? -b : b,
		[CPT_NOT] = !b, [CPT_AND] = a && b, [CPT_OR] = a || b,
		[CPT_EQUAL] = a == b, [CPT_UNEQUAL] = a != b,
		[CPT_LESS] = a < b, [CPT_LESS_EQUAL] = a <= b, [CPT_GREATER] = b < a,
		[CPT_GREATER_EQUAL] = a >= b, [CPT_MULTIPLY] = left * right,
		[CPT_DIVIDE] = b ? a / b : 0, [CPT_REMAINDER] = b ? a % b : 0, [CPT_ADD] = a + b,
		[CPT_SUBTRACT] = a - b, [CPT_SHIFT_LEFT] = left << (b & 63),
		[CPT_SHIFT_RIGHT] = a >> (b & 63), [CPT_BIT_AND] = a & b, [CPT_BIT_XOR] = a ^ b,
		[CPT_BIT_OR] = a | b, [CPT_MIN] = a < b ? a : b, [CPT_MAX] = a < b ? b : a,
		[CPT_BYTES_AT] = b,
	};

	return results[node->op];
}

static bool walk(struct trial *trial, unsigned int nth, bool is_condition, u64 *result);

static bool walk_operands(struct trial *trial, unsigned int nth, u64 *result)
{
	const struct cpt_node *node = &trial->expr->nodes[nth];
	bool is_logical = cpt_is_logical(node->op);
	u64 left = 0, right = 0;

	*result = node->number;
	if (!cpt_nr_operands(node->op))
		return node->op == CPT_CONSTANT || fetch(trial, node->number, result);
	if (cpt_nr_operands(node->op) > 1 &&
	    !walk(trial, node->left, is_logical || node->op == CPT_CHOICE, &left))
		return false;
	if (node->op == CPT_CHOICE)
		return walk(trial, left ? node->middle : nth - 1, false, result);
	if (node->op != (left ? CPT_OR : CPT_AND) && !walk(trial, nth - 1, is_logical, &right))
		return false;
	*result = operate_widely(node, left, right);
	return right || (node->op != CPT_DIVIDE && node->op != CPT_REMAINDER);
}

/* In a filter, a comparison or a condition that has no result is false. */
static bool walk(struct trial *trial, unsigned int nth, bool is_condition, u64 *result)
{
	if (walk_operands(trial, nth, result))
		return true;
	*result = 0;
	return trial->is_filter && (is_condition || cpt_is_comparison(trial->expr->nodes[nth].op));
}

/* Links only go forward, so an evaluation always ends. */
static void check_node(const struct cpt_expr *expr, unsigned int nth, struct cpt_span text)
{
	const struct cpt_node *node = &expr->nodes[nth];

	check_inside(node->text, text);
	assert(node->depth < CPT_OPERANDS_MAX);
	assert(nth + 1 == expr->count ? node->parent == CPT_NO_NODE :
					node->parent > nth && node->parent < expr->count);
	assert(node->catcher == CPT_NO_NODE ||
	       (node->catcher >= nth && node->catcher < expr->count));
}

static void parse_and_run(struct cpt_span text, enum cpt_use use)
{
	static struct cpt_error error;
	struct cpt_expr expr;
	struct trial trial = { &expr, use == CPT_USE_FILTER, text.len };

	if (!is_refused(parse_any(&expr, text, use, &error), &error, text)) {
		assert(expr.count && expr.count <= cpt_expr_capacity(text));
		for (unsigned int i = 0; i < expr.count; i++)
			check_node(&expr, i, text);
		for (int i = 0; i < NR_TRIALS; i++) {
			u64 got = 0, wanted;

			trial.dice = trial.dice * 6364136223846793005ULL + 1;
			assert(cpt_expr_evaluate(&expr, fetch, &trial, &got) ==
			       walk(&trial, expr.count - 1, true, &wanted));
			assert(got == wanted);
		}
	}
	free(expr.nodes);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cpt_span text = { (const char *)data, size };

	/* The command parser lets no longer line through. */
	if (size > CPT_LINE_MAX)
		return 0;
	parse_and_run(text, CPT_USE_FILTER);
	parse_and_run(text, CPT_USE_NUMBER);
	parse_and_run(text, CPT_USE_KEY);
	return 0;
}
