/* SPDX-License-Identifier: GPL-2.0 */
/* The options that shape an overview, which `report` and `profile` share. */
#ifndef CPUTRACE_CMD_OVERVIEW_OPTIONS_H
#define CPUTRACE_CMD_OVERVIEW_OPTIONS_H

#include <getopt.h>

#include "report/overview.h"

enum {
	OVERVIEW_OPTION_CHILDREN = 0x4200,
	OVERVIEW_OPTION_NO_CHILDREN,
	OVERVIEW_OPTION_PERCENT_LIMIT,
};

#define OVERVIEW_DEFAULTS { .children = true, .branch_limit = 0.5 }
#define OVERVIEW_SHORT_OPTIONS "g::"
#define OVERVIEW_LONG_OPTIONS							\
	{ "call-graph", optional_argument, NULL, 'g' },				\
	{ "children", no_argument, NULL, OVERVIEW_OPTION_CHILDREN },		\
	{ "no-children", no_argument, NULL, OVERVIEW_OPTION_NO_CHILDREN },	\
	{ "percent-limit", required_argument, NULL, OVERVIEW_OPTION_PERCENT_LIMIT }
#define OVERVIEW_HELP										\
	"  -g, --call-graph [ORDER][,PERCENT]\n"						\
	"                        under each function, what it calls (caller, the default)\n"	\
	"                        or what calls it (callee); branches from PERCENT (0.5)\n"	\
	"      --children        rank functions by their share with all that they call\n"	\
	"      --no-children     show only each function's own share\n"				\
	"      --percent-limit N leave out functions under N percent\n"

/*
 * Give it what getopt_long() returned: 1 if it took the option, 0 if not its
 * own, or -1 after a message. It moves optind past the ORDER of "-g ORDER".
 */
int overview_option(struct overview_options *options, int code, char **argv);

/*
 * Takes the columns from a list such as "comm,dso,sym". One word that is not a
 * column but one of @orders, also such a list, is left in *@order (else NULL),
 * to be freed. Returns 0, or -1 after a message.
 */
int overview_parse_sort(struct overview_options *options, const char *list, const char *orders,
			char **order);

#endif
