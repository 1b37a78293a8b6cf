/* SPDX-License-Identifier: GPL-2.0 */
/* A key, a sum or a filter: the parser's typed tree, with its leaves bound to recorded events. */
#ifndef CPUTRACE_REPORT_EXPRESSION_H
#define CPUTRACE_REPORT_EXPRESSION_H

#include "lang/request.h"
#include "names/meaning.h"
#include "value.h"

struct expression {
	struct cpt_expr tree;		/* has no nodes if the command lacks the expression */
	struct value *leaves;		/* by the number that the tree has for each */
	size_t nr_leaves;
};

/*
 * An expression at one sample, or at the two of a scope; by side. Recordings can differ
 * in their formats, so each sample comes with the expression as it was bound for its event.
 */
struct evaluation {
	const struct expression *expressions[2];
	const struct hit *const *hits;
};

/*
 * @origins are a scope's begin and end; without the second, all values are the first's.
 * @catalog knows names such as ENOENT. Returns 0, or a negative errno with @error. Either
 * way, @expression is to be released.
 */
int expression_parse(struct expression *expression, struct cpt_span text, enum cpt_use use,
		     const struct origin *const origins[2], struct catalog *catalog,
		     struct cpt_error *error);
void expression_release(struct expression *expression);

/* For an expression that is a number. False if it is unreadable. */
bool evaluate(const struct evaluation *evaluation, u64 *number);

#endif
