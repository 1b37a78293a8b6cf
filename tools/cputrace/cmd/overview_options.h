/* SPDX-License-Identifier: GPL-2.0 */
/* The options that shape an overview, which `report` and `profile` share. */
#ifndef CPUTRACE_CMD_OVERVIEW_OPTIONS_H
#define CPUTRACE_CMD_OVERVIEW_OPTIONS_H

#include "options.h"
#include "report/overview.h"

#define OVERVIEW_DEFAULTS { .children = true, .branch_limit = 0.5 }

/* As output_option(). It moves optind past the ORDER of "-g ORDER". */
int overview_option(struct overview_options *options, int code, char **argv);

/*
 * Takes the columns from a list such as "comm,dso,sym". One further word, "count" or @weight
 * (which may be NULL), is left in *@order to be freed. Returns 0, or -1 after a message.
 */
int overview_parse_sort(struct overview_options *options, const char *list, const char *weight,
			char **order);

#endif
