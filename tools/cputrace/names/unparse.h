/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a typed tree, whose names are resolved, in the plain form that the module takes. */
#ifndef CPUTRACE_NAMES_UNPARSE_H
#define CPUTRACE_NAMES_UNPARSE_H

#include "lang/expr.h"
#include "members.h"
#include "plain.h"

struct plain_leaf {
	struct resolved resolved;	/* only the typed spec, unless @is_resolved */
	bool is_resolved;
	char *address;			/* a computed base in plain form, which it owns; or NULL */
	bool may_be_text;		/* only the module knows whether it is a string */
	bool compares_strings;		/* it is a test, with the leaf @other on its right */
	unsigned int other;
};

/* A column (@is_column) has blanks only within parentheses. */
void unparse(struct plain_line *plain, const struct cpt_expr *expr,
	     const struct plain_leaf *leaves, bool is_column);

#endif
