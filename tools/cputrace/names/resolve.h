/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Resolves the names in one key, sum or filter, and prints it in plain form. Only
 * what needs BTF or a table of constants is settled here; the module checks the rest.
 */
#ifndef CPUTRACE_NAMES_RESOLVE_H
#define CPUTRACE_NAMES_RESOLVE_H

#include "line.h"
#include "plain.h"
#include "state.h"

/**
 * struct resolver - resolves the values of one event
 * @names: learns what the numbers in each key mean
 * @sources: of the begin and the end, which are the same unless there is a pair
 * @bare_is_function: a source without a system is a function, as in "scope vfs_read"
 * @in_program: by side, if that source is in a program
 * @error: describes a refusal
 * @prototypes: private, by side
 * @looked_up: private: whether that side's prototype was searched for
 */
struct resolver {
	struct names *names;
	const char *sources[2];
	bool bare_is_function;
	struct user_source in_program[2];
	struct cpt_error *error;
	struct prototype prototypes[2];
	bool looked_up[2];
};

/*
 * Appends @text to @plain. @side is that of operands without "end.". Returns 1 if a name was
 * replaced, 0 if the module gets the text as it is, or a negative errno.
 */
int resolve_expression(struct resolver *resolver, struct cpt_span text, enum cpt_use use,
		       enum cpt_side side, struct plain_line *plain);

#endif
