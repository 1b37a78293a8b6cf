/* SPDX-License-Identifier: GPL-2.0 */
/* The sum of a session's intervals, in bounded memory however long it runs. */
#ifndef CPUTRACE_MODEL_TOTALS_H
#define CPUTRACE_MODEL_TOTALS_H

#include "base/util.h"
#include "snapshot.h"

#define TOTALS_DEFAULTS { .expiry_ns = 600 * NS_PER_SECOND, .max_rows = 10000 }

/**
 * struct totals - the sum of the intervals so far
 * @snap: NULL at first; totals_add() may replace it; yours to free
 * @expiry_ns: a keyed row that has no hit for this long is forgotten
 * @max_rows: of each event; keys that come after it is full go to (other)
 *
 * One thread owns it.
 */
struct totals {
	struct snapshot *snap;
	uint64_t expiry_ns;
	uint64_t max_rows;
};

/* Returns 0, or -1 after a message. @interval is left fit only to be freed. */
int totals_add(struct totals *totals, struct snapshot *interval, uint64_t now_ns);

#endif
