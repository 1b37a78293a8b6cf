/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of cputrace diff: two results are loaded, compared and printed. */
#ifndef CPUTRACE_DIFF_DIFF_H
#define CPUTRACE_DIFF_DIFF_H

#include "format/output.h"

/* Figures are in millionths, since `stat -j` gives six decimals. */
#define DIFF_SCALE 1000000

/**
 * struct result - one of the two files
 * @snap: its events. From `stat -j`, each has one row whose one value is named by its unit
 * @totals: the same events, each with its rows added up
 * @from_stat: the file is the output of `stat -j`
 *
 * It lives from result_load() to result_release(), in one thread.
 */
struct result {
	struct snapshot *snap;
	struct snapshot *totals;
	bool from_stat;
};

/**
 * struct quantity - a number from one file
 * @scaled: times DIFF_SCALE
 * @known: false if the file lacks it
 */
struct quantity {
	__int128 scaled;
	bool known;
};

/**
 * struct change - one measure of an event or a row, in both files
 * @event: from either file
 * @row: of that event; NULL for the whole of it
 * @value: the name of the summed value; NULL for counts
 * @measure: the count, or which statistic of @value
 * @before: in the first file
 * @after: in the second
 * @failed: it fails --fail-above
 * @incomplete: it failed only because of the hits that were lost
 *
 * It points into the two results, and is valid for as long as they are.
 */
struct change {
	const struct snap_event *event;
	const struct snap_row *row;
	const char *value;
	enum snap_measure measure;
	struct quantity before, after;
	bool failed;
	bool incomplete;
};

/**
 * struct comparison - one run of `cputrace diff`
 * @by: the one measure to compare; or NULL
 * @gated: --fail-above was given
 * @gates_rows: the limit applies to rows too
 * @limit: in percent
 * @before: the first file
 * @after: the second
 * @changes: of each event, followed by those of its rows
 * @nr_changes: the length of @changes
 * @nr_failed: how many of those failed
 *
 * The subcommand owns it and frees @changes. Nothing is locked.
 */
struct comparison {
	const char *by;
	bool gated, gates_rows;
	double limit;

	struct result before, after;
	struct change *changes;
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
