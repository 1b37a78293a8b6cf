/* SPDX-License-Identifier: GPL-2.0 */
/* User functions by name, turned into the file offsets that a uprobe takes. */
#ifndef CPUTRACE_PROBE_FUNCTIONS_H
#define CPUTRACE_PROBE_FUNCTIONS_H

#include "binary.h"
#include "lang/clone.h"

struct user_function {
	char *name;		/* demangled; overloads and static functions can share one */
	char *symbol;		/* the same, with the compiler's suffix if it has one */
	enum cpt_clone kind;	/* how it differs from the function that was asked for */
	uint64_t offset;	/* in the file */
	const char *unfit;	/* why a probe there would mislead; NULL if it would not */
};

/* By name, then by kind. Aliases of one address appear once. */
struct user_functions {
	struct user_function *list;
	size_t count;
};

/*
 * @pattern is a name or a glob, mangled or not. It finds a function's copies and
 * parts too: under their own names if it matches those, else under the function's.
 */
void user_functions_find(struct user_functions *found, const struct binary *binary,
			 const char *pattern);
void user_functions_release(struct user_functions *found);

#endif
