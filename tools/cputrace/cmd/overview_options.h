/* SPDX-License-Identifier: GPL-2.0 */
/* The options that shape an overview, which `report` and `profile` share. */
#ifndef CPUTRACE_CMD_OVERVIEW_OPTIONS_H
#define CPUTRACE_CMD_OVERVIEW_OPTIONS_H

#include "options.h"
#include "format/output.h"
#include "report/overview.h"

#define OVERVIEW_DEFAULTS { .children = true, .branch_limit = 0.5 }

/* As output_option(). It moves optind past the ORDER of "-g ORDER". */
int overview_option(struct overview_options *options, int code, char **argv);

/*
 * Moves the columns of --sort, such as "comm,dso,sym", from @output to @options. One further word,
 * "count" or @weight (which may be NULL), stays as the order. Returns 0, or -1 after a message.
 */
int overview_parse_sort(struct overview_options *options, struct output_options *output,
			const char *weight, const char *default_columns);

#endif
