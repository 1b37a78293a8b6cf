/* SPDX-License-Identifier: GPL-2.0 */
/* What `top` shows, apart from any terminal: sorted lines of rates between two snapshots. */
#ifndef CPUTRACE_TOP_VIEW_H
#define CPUTRACE_TOP_VIEW_H

#include "model/snapshot.h"

enum view_kind { VIEW_EVENTS, VIEW_KEYS, VIEW_CPUS, NR_VIEW_KINDS };

/* In the order of the columns. */
enum view_order {
	ORDER_RATE, ORDER_TOTAL, ORDER_SUM, ORDER_AVG, ORDER_NAME, NR_VIEW_ORDERS
};

struct view_line {
	const struct snap_event *event;
	char *label;			/* escaped: the keys or the CPU; may be empty */
	const char *value;		/* the name of what is summed; or NULL */
	uint64_t total;
	double rate, sum_rate;		/* per second, in the latest interval */
	double avg;			/* of the value in that interval; NaN without hits */
};

/* All zeros is an empty one. */
struct view {
	struct snapshot *now, *before;	/* running totals; either may be NULL */
	enum view_kind kind;
	enum view_order order;
	bool reversed;
	struct view_line *lines;
	size_t nr_lines;
	bool has_values;
};

/* Takes over @snap as the latest totals, and rebuilds. */
void view_advance(struct view *view, struct snapshot *snap);
/* After a change of kind, order or direction. */
void view_rebuild(struct view *view);
void view_release(struct view *view);

#endif
