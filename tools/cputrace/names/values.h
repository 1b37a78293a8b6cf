/* SPDX-License-Identifier: GPL-2.0 */
/* The names among a command's values and in its filter, turned into numbers. */
#ifndef CPUTRACE_NAMES_VALUES_H
#define CPUTRACE_NAMES_VALUES_H

#include "line.h"
#include "state.h"

/*
 * Adds edits to @line for the @sources of its begin and its end, which are the
 * same unless it has a pair. Returns 0, or a negative errno with line->error.
 */
int values_rewrite(struct names *names, struct line *line, const char *const sources[2]);

#endif
