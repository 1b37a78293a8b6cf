/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The arithmetic of a table's columns: + - * /, parentheses, min() and max(), on numbers and
 * names. Unlike the expressions of a command it works on totals, and has fractions.
 */
#ifndef CPUTRACE_FORMAT_FORMULA_H
#define CPUTRACE_FORMAT_FORMULA_H

#include "base/util.h"

/**
 * struct formula_names - what the names in a formula stand for
 * @look_up: sets *value, which may be NAN; false if the name is unknown. A name may hold dots
 * @context: for @look_up
 */
struct formula_names {
	bool (*look_up)(void *context, const char *name, double *value);
	void *context;
};

/*
 * Returns NULL, or the place in @text of an unknown name or other fault. *@result is NAN after a
 * division by zero.
 */
const char *formula_evaluate(const char *text, const struct formula_names *names, double *result);

#endif
