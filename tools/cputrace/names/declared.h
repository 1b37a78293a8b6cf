/* SPDX-License-Identifier: GPL-2.0 */
/* C types that are given as text: in a cast, or in the format of a tracepoint. */
#ifndef CPUTRACE_NAMES_DECLARED_H
#define CPUTRACE_NAMES_DECLARED_H

#include "types.h"

/*
 * Finds a type such as "const struct sock *". The kernel's BTF must be available. Returns 0,
 * or a negative errno with @error, which points at @at.
 */
int declared_type(struct kernel_types *types, struct cpt_span text, const char *at,
		  struct kernel_type *found, struct cpt_error *error);

#endif
