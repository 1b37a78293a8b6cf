// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "unparse.h"

struct printer {
	struct plain_line *plain;
	const struct cpt_expr *expr;
	const struct plain_leaf *leaves;
};

static void put(const struct printer *printer, const char *text)
{
	buffer_add(&printer->plain->text, text, strlen(text));
}

static const char *end_of(struct cpt_span span)
{
	return span.text + span.len;
}

static void print_base(struct buffer *text, const struct plain_leaf *leaf)
{
	const struct cpt_spec *spec = &leaf->resolved.spec;

	if (spec->base == CPT_BASE_COMPUTED)
		buffer_printf(text, spec->nr_derefs ? "%s" : "(%s)", leaf->address);
	else if (spec->base == CPT_BASE_ARG)
		buffer_printf(text, "$arg%d", spec->arg + 1);
	else if (cpt_is_variable(spec))
		buffer_printf(text, "@%s0x%llx", spec->base == CPT_BASE_PER_CPU ? "+" : "",
			      spec->address);
	else
		buffer_printf(text, "%s%.*s", spec->base == CPT_BASE_NAME ? "" :
			      spec->base == CPT_BASE_TASK ? "task." : "$", CPT_QUOTE(spec->name));
}

static void print_cast(struct buffer *text, const struct cpt_spec *spec)
{
	if (spec->bits)
		buffer_printf(text, ":%sb%d@%d/", spec->cast == CPT_CAST_SIGNED ? "s" : "",
			      spec->bits, spec->first_bit);
	else
		buffer_printf(text, ":%s", cpt_cast_name(spec->cast));
	if (spec->cast < CPT_CAST_SYMBOL)
		buffer_printf(text, "%d", 8 * spec->size);
}

static void print_spec(struct buffer *text, const struct plain_leaf *leaf)
{
	const struct cpt_spec *spec = &leaf->resolved.spec;
	const char *suffix = memrchr(spec->text.text, '.', spec->text.len);

	buffer_printf(text, "%s%s", spec->at_end ? "end." : "", spec->of_entry ? "entry." : "");
	for (unsigned int i = 0; i < spec->nr_derefs; i++)
		buffer_printf(text, "%c%s%d(", spec->offsets[i] < 0 ? '-' : '+',
			      spec->user_derefs >> i & 1 ? "u" : "", abs(spec->offsets[i]));
	print_base(text, leaf);
	for (unsigned int i = 0; i < spec->nr_derefs; i++)
		buffer_printf(text, ")");
	if (spec->cast)
		print_cast(text, spec);
	if (spec->suffix)
		buffer_add(text, suffix, end_of(spec->text) - suffix);
}

static void print_leaf(const struct printer *printer, const struct plain_leaf *leaf)
{
	const struct cpt_spec *spec = &leaf->resolved.spec;
	size_t start = printer->plain->text.length;

	if (!leaf->is_resolved) {
		plain_copy(printer->plain, spec->text);
		return;
	}
	print_spec(&printer->plain->text, leaf);
	plain_mark(printer->plain, start, spec->text, true);
}

/* A test's relation and constant operand are part of its node's text. */
static void print_test(const struct printer *printer, const struct cpt_node *node)
{
	const struct plain_leaf *leaf = &printer->leaves[node->number];
	const char *rest = end_of(leaf->resolved.spec.text);

	print_leaf(printer, leaf);
	if (leaf->compares_strings) {
		leaf = &printer->leaves[leaf->other];
		plain_copy(printer->plain, cpt_span_between(rest, leaf->resolved.spec.text.text));
		print_leaf(printer, leaf);
		rest = end_of(leaf->resolved.spec.text);
	}
	plain_copy(printer->plain, cpt_span_between(rest, end_of(node->text)));
}

static void print_operand(const struct printer *printer, const struct cpt_node *node)
{
	size_t start = printer->plain->text.length;

	if (node->op == CPT_LEAF) {
		print_leaf(printer, &printer->leaves[node->number]);
	} else if (node->op == CPT_TEST) {
		print_test(printer, node);
	} else if (node->is_named) {
		buffer_printf(&printer->plain->text, node->is_signed ? "%lld" : "%llu",
			      node->number);
		plain_mark(printer->plain, start, node->text, true);
	} else {
		plain_copy(printer->plain, node->text);
	}
}

/* The text of such a node is its name and the opening parenthesis. */
static bool is_call(enum cpt_operator op)
{
	return op == CPT_MIN || op == CPT_MAX || op == CPT_ABS;
}

static bool is_infix(enum cpt_operator op)
{
	return cpt_nr_operands(op) > 1 && !is_call(op) && op != CPT_BYTES_AT;
}

/* Operators and parentheses stay as they were typed, so the module builds the same tree. */
static void print_node(const struct printer *printer, unsigned int nth)
{
	const struct cpt_node *node = &printer->expr->nodes[nth];

	for (unsigned int i = 0; i < node->parentheses; i++)
		put(printer, "(");
	if (!cpt_nr_operands(node->op)) {
		print_operand(printer, node);
	} else if (node->op == CPT_CAST || node->op == CPT_SWAP) {
		print_node(printer, nth - 1);
		plain_copy(printer->plain, node->text);
		if (node->parent == CPT_NO_NODE && printer->expr->ending.len)
			plain_copy(printer->plain, printer->expr->ending);
	} else if (node->op == CPT_BYTES_AT) {
		print_node(printer, node->left);
		put(printer, "(");
		print_node(printer, nth - 1);
		put(printer, ")");
		plain_copy(printer->plain, printer->expr->ending);
	} else if (is_infix(node->op)) {
		print_node(printer, node->left);
		put(printer, " ");
		plain_copy(printer->plain, node->text);
		put(printer, " ");
		if (node->op == CPT_CHOICE) {
			print_node(printer, node->middle);
			put(printer, " : ");
		}
		print_node(printer, nth - 1);
	} else {
		plain_copy(printer->plain, node->text);
		if (cpt_nr_operands(node->op) == 2) {
			print_node(printer, node->left);
			put(printer, ", ");
		}
		print_node(printer, nth - 1);
		put(printer, is_call(node->op) ? ")" : "");
	}
	for (unsigned int i = 0; i < node->parentheses; i++)
		put(printer, ")");
}

/* Whether the text of that node has a blank outside all parentheses. */
static bool has_open_blank(const struct cpt_node *node)
{
	while (!node->parentheses && cpt_nr_operands(node->op) == 1 && !is_call(node->op))
		node--;
	return !node->parentheses && (is_infix(node->op) || node->op == CPT_TEST);
}

void unparse(struct plain_line *plain, const struct cpt_expr *expr,
	     const struct plain_leaf *leaves, bool is_column)
{
	const struct printer printer = { plain, expr, leaves };
	bool encloses = is_column && has_open_blank(&expr->nodes[expr->count - 1]);

	put(&printer, encloses ? "(" : "");
	print_node(&printer, expr->count - 1);
	put(&printer, encloses ? ")" : "");
}
