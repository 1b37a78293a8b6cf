/* SPDX-License-Identifier: GPL-2.0 */
/* A question's parameters, and the words that a user wrote after its name. */
#ifndef CPUTRACE_LIVE_PARAMETERS_H
#define CPUTRACE_LIVE_PARAMETERS_H

#include "base/util.h"

/**
 * struct parameter - a name that stands for a text, declared by "param" or "let"
 * @name: without the braces
 * @value: NULL until it is given, if it has no default
 * @about: its description; NULL after "let", which a user cannot set
 * @is_given: the user has set it
 */
struct parameter {
	char *name, *value, *about;
	bool is_given;
};

/**
 * struct parameters - all zeros is an empty list; it owns its strings
 * @items: in the order of the file
 * @count: the length of @items
 * @options: the user's words that are no parameters
 * @filter: what the user wrote after "if"; or NULL
 */
struct parameters {
	struct parameter *items;
	size_t count;
	struct strings options;
	char *filter;
};

/* Those that return int give 0, or -1 after a message that names @question. */

/* @line is what follows "param": NAME[=DEFAULT] [DESCRIPTION]. Or "let": NAME=TEXT. */
int parameters_declare(struct parameters *list, const char *question, const char *line,
		       bool is_settable);
/* Sorts @words into parameters, options and a filter. Fails if a parameter has no value then. */
int parameters_take(struct parameters *list, const char *question, const char *words);
/* @text with each {NAME} replaced, to be freed. Other braces stay, as those of CPUS{0-3} must. */
char *parameters_expand(const struct parameters *list, const char *text);
void parameters_release(struct parameters *list);

#endif
