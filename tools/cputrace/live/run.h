/* SPDX-License-Identifier: GPL-2.0 */
/* A query from start to printed results. */
#ifndef CPUTRACE_LIVE_RUN_H
#define CPUTRACE_LIVE_RUN_H

#include "format/output.h"
#include "query.h"

/**
 * struct run_extras - how a subcommand varies run_query(), which borrows it
 * @drain_ns: the module's tables are emptied into a total this often, so they do not fill
 * @write: writes the results of the whole run in place of output_snapshot()
 * @context: for @write
 */
struct run_extras {
	uint64_t drain_ns;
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
