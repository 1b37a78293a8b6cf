/* SPDX-License-Identifier: GPL-2.0 */
/* The tree of calls above or below one line of an overview. */
#ifndef CPUTRACE_REPORT_CALLGRAPH_H
#define CPUTRACE_REPORT_CALLGRAPH_H

#include "overview.h"

/* All zeros is an empty one. */
struct callgraph {
	struct walk *walks;
	size_t nr_walks;
};

/* Fills the graph of each line that has been given an empty one. */
void callgraphs_collect(struct overview *overview);
/* Shares are of @total. It releases @graph. */
void callgraph_print(struct callgraph *graph, const struct overview_options *options,
		     uint64_t total, FILE *stream);

#endif
