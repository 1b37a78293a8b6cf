/* SPDX-License-Identifier: GPL-2.0 */
/* A query from start to printed results. */
#ifndef CPUTRACE_LIVE_RUN_H
#define CPUTRACE_LIVE_RUN_H

#include "format/output.h"
#include "query.h"

struct run_extras {
	/* The module's tables are emptied into a total this often, so they do not fill. */
	uint64_t drain_ns;
	/* Writes the results of the whole run in place of output_snapshot(). */
	int (*write)(struct output *out, struct snapshot *snap, void *context);
	void *context;
};

/*
 * Measures, names user stacks, writes the results or the intervals, and releases
 * @query. @extras may be NULL. Returns the exit status.
 */
int run_query(struct query *query, const struct measure_options *measure_options,
	      const struct output_options *output_options, const struct run_extras *extras);

#endif
