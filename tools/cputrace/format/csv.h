/* SPDX-License-Identifier: GPL-2.0 */
/* The columns and the cells of CSV, which the rows of snapshots and the records of logs share. */
#ifndef CPUTRACE_FORMAT_CSV_H
#define CPUTRACE_FORMAT_CSV_H

#include "lang/lex.h"
#include "output.h"

/**
 * struct sheet - the columns of one table
 * @out: where it goes
 * @stream: that of @out
 * @columns: has the keys of all events, and the values that logs show
 * @counts: it has the rows of snapshots, and so the column count
 * @values: it has the columns of sums
 * @pids: it has ustack_pid
 */
struct sheet {
	struct output *out;
	FILE *stream;
	struct snap_event *columns;
	bool counts, values, pids;
};

/* Beside a log, the same events give the same sheet whatever they count. @scratch owns it. */
struct sheet sheet_plan(struct output *out, const struct snapshot *snap, struct snapshot *scratch);
/* To be freed. */
char *sheet_heading(const struct sheet *sheet);
/* The empty cells that end a record's line, after its column lost. */
const char *sheet_record_end(const struct sheet *sheet);

bool csv_starts_formula(struct cpt_span text);
/* Writes a cell, in at most twice the text's length and 4 bytes. Returns its end, with no NUL. */
char *csv_quote(char *to, const char *escaped);

#endif
