/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of cputrace diff: two results are loaded, compared and printed. */
#ifndef CPUTRACE_DIFF_DIFF_H
#define CPUTRACE_DIFF_DIFF_H

#include "format/output.h"

/* Figures are in millionths, since `stat -j` gives six decimals. */
#define DIFF_SCALE 1000000

struct result {
	/* From `stat -j`, an event has one row whose one value is named by its unit. */
	struct snapshot *snap;
	struct snapshot *totals;	/* the same events, each with its rows added up */
	bool from_stat;
};

struct quantity {
	__int128 scaled;
	bool known;
};

struct change {
	const struct snap_event *event;
	const struct snap_row *row;	/* of that event; NULL for the whole of it */
	const char *value;		/* NULL for counts */
	enum snap_measure measure;
	struct quantity before, after;
	bool failed;
	bool incomplete;		/* it failed only because of the hits that were lost */
};

struct comparison {
	const char *by;			/* the one measure to compare; or NULL */
	bool gated, gates_rows;
	double limit;			/* in percent */

	struct result before, after;
	struct change *changes;		/* of each event, followed by those of its rows */
	size_t nr_changes, nr_failed;
};

/* Those that return int give 0, or -1 after a message. Release a result even then. */
int result_load(struct result *result, const char *path);
void result_release(struct result *result);

int compare_results(struct comparison *comparison);
/* In percent of the size before: infinite from 0, NaN if either side is unknown. */
double change_percent(const struct change *change);

int print_comparison(const struct comparison *comparison, struct output *out);
/* On standard error, a line for each change that failed the gate. */
void explain_failures(const struct comparison *comparison);

#endif
