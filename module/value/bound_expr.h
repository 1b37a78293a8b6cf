/* SPDX-License-Identifier: GPL-2.0 */
/* A key, a sum or a filter whose leaves are bound to the sources of one event. */
#ifndef CPT_BOUND_EXPR_H
#define CPT_BOUND_EXPR_H

#include "compare.h"

/**
 * struct cpt_bound_expr - its plan owns it, and it is constant once that is compiled
 * @tree: has no nodes if nothing was typed. The texts of its nodes are no longer valid
 * @values: the leaves, by their numbers in @tree
 * @nr_values: how many
 * @name: of its column
 * @text: as typed
 * @warning: about the first test that will hardly do what its author means; or NULL
 * @has_header: in a key; see key.h
 * @padded_size: of a string that a key holds without a header, or 0
 */
struct cpt_bound_expr {
	struct cpt_expr tree;
	struct cpt_value *values;
	unsigned int nr_values;
	const char *name, *text, *warning;
	bool has_header;
	unsigned int padded_size;
};

/**
 * struct cpt_input - where expressions take their leaves from, during one hit
 * @hit: or NULL if every leaf is saved
 * @scratch: likewise
 * @saved: at a scope's end, what its begin has saved; else NULL
 */
struct cpt_input {
	const struct cpt_hit *hit;
	struct cpt_scratch *scratch;
	const u64 *saved;
};

int cpt_bound_expr_init(struct cpt_bound_expr *expr, struct cpt_span text, struct cpt_span name,
			const struct cpt_scope_caps *both_caps, enum cpt_use use,
			struct cpt_error *error);
void cpt_bound_expr_free(struct cpt_bound_expr *expr);
bool cpt_bound_expr_evaluate(const struct cpt_bound_expr *expr, const struct cpt_input *input,
			     u64 *result);
bool cpt_bound_expr_evaluate_bytes(const struct cpt_bound_expr *expr, const struct cpt_input *input,
				   u64 *address, u64 *count);

/* The leaf or test at the @nth node, or NULL. */
static inline struct cpt_value *cpt_leaf_at(const struct cpt_bound_expr *expr, unsigned int nth)
{
	const struct cpt_node *node = &expr->tree.nodes[nth];

	return node->op == CPT_LEAF || node->op == CPT_TEST ? &expr->values[node->number] : NULL;
}

/* A saved test is its verdict. A saved number that may fail has a second word, 1 if it did. */
static inline bool cpt_saves_failure(const struct cpt_value *value)
{
	return !value->test && value->type.may_fail;
}

#endif
