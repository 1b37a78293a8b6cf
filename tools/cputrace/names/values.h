/* SPDX-License-Identifier: GPL-2.0 */
/* The options and the filter of a command, in the plain form that the module takes. */
#ifndef CPUTRACE_NAMES_VALUES_H
#define CPUTRACE_NAMES_VALUES_H

#include "resolve.h"

/*
 * Appends them in the order in which they were typed. Unless it is NULL, @condition must hold
 * as well as the filter. Returns 0, or a negative errno.
 */
int values_print(struct resolver *resolver, const struct cpt_request *request,
		 const char *condition, struct plain_line *plain);

#endif
