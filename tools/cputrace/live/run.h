/* SPDX-License-Identifier: GPL-2.0 */
/* A query from start to printed results. */
#ifndef CPUTRACE_LIVE_RUN_H
#define CPUTRACE_LIVE_RUN_H

#include "format/output.h"
#include "query.h"

/*
 * Measures, names user stacks, writes the results or the intervals, and releases
 * @query. Returns the exit status.
 */
int run_query(struct query *query, const struct measure_options *measure_options,
	      const struct output_options *output_options);

#endif
