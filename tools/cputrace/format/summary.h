/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A question's "table": the rows of several events, joined by their keys, with columns that
 * formulas work out from them. Text shows it in place of those events, and JSON beside them.
 */
#ifndef CPUTRACE_FORMAT_SUMMARY_H
#define CPUTRACE_FORMAT_SUMMARY_H

#include "model/snapshot.h"

/**
 * struct summary_column - one "column NAME = FORMULA"
 * @name: its heading
 * @formula: see formula.h. Its names are earlier columns, "seconds" and the summary's operands
 * @has_fraction: it divides, or reads something that does
 */
struct summary_column {
	char *name, *formula;
	bool has_fraction;
};

/**
 * struct summary - a table as a file declares it; it owns its strings
 * @name: its title
 * @columns: in order
 * @nr_columns: the length of @columns
 * @operands: each EVENT, EVENT.VALUE and EVENT.VALUE.STATISTIC that the formulas read, sorted
 */
struct summary {
	char *name;
	struct summary_column *columns;
	size_t nr_columns;
	struct strings operands;
};

struct summaries {
	struct summary *items;
	size_t count;
};

/* @line is NAME = FORMULA, and may read @events, which is sorted. 0, or -1 after a message. */
int summary_add_column(struct summary *summary, const char *line, const struct strings *events);
/* Releases all but the first @count. */
void summaries_keep_first(struct summaries *summaries, size_t count);
/* The position of the column called @name, or -1. */
int summary_find_column(const struct summary *summary, const char *name);
bool summary_reads(const struct summary *summary, const struct snap_event *event);

/**
 * struct summary_row - one line of a summary_result
 * @row: its keys
 * @cells: one for each column; NAN where there is no number
 */
struct summary_row {
	const struct snap_row *row;
	double *cells;
};

/**
 * struct summary_result - a summary of one snapshot
 * @summary: borrowed
 * @joined: an event with the keys, in a snapshot of its own
 * @rows: largest first; one, if there are no keys
 * @nr_rows: the length of @rows
 * @cells: of all rows
 */
struct summary_result {
	const struct summary *summary;
	struct snap_event *joined;
	struct summary_row *rows;
	size_t nr_rows;
	double *cells;
};

/*
 * Orders the rows by the column or key called @sort, which may be NULL, or else by the first
 * column. False, after a warning and with nothing to release, if the events do not fit the table.
 */
bool summary_work_out(struct summary_result *result, const struct summary *summary,
		      const struct snapshot *snap, const char *sort);
void summary_result_release(struct summary_result *result);

#endif
