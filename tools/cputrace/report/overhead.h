/* SPDX-License-Identifier: GPL-2.0 */
/* The report that is given when no question is asked. */
#ifndef CPUTRACE_REPORT_OVERHEAD_H
#define CPUTRACE_REPORT_OVERHEAD_H

#include "input.h"
#include "overview.h"

/* If not, a cache of the samples will do. */
bool overhead_needs_callers(const struct overview_options *options);
/*
 * Counts every sample into @overview and folds it. Returns a snapshot with an
 * event for each recorded one, and no rows. Unless @by_period, each sample weighs 1.
 */
struct snapshot *overhead_count(struct overview *overview, const struct inputs *inputs,
				bool by_period);

#endif
