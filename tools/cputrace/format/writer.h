/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One writer for each format. They get sorted rows, print to out->file.stream
 * without checking each write, and return -1 after a message if the snapshot
 * cannot be put in that format.
 */
#ifndef CPUTRACE_FORMAT_WRITER_H
#define CPUTRACE_FORMAT_WRITER_H

#include "output.h"
#include "table.h"

int write_text(struct output *out, const struct snapshot *snap);
int write_json(struct output *out, const struct snapshot *snap);
int write_csv(struct output *out, const struct snapshot *snap);
int write_folded(struct output *out, const struct snapshot *snap);
int write_svg(struct output *out, const struct snapshot *snap);
int write_pprof(struct output *out, const struct snapshot *snap);
int write_prometheus(struct output *out, const struct snapshot *snap);
int write_readprofile(struct output *out, const struct snapshot *snap);

/* The parts of write_text(): its first line, and then the events or else out->tables. */
void write_text_heading(struct output *out, const struct snapshot *snap);
int write_text_events(struct output *out, const struct snapshot *snap);
int write_tables_text(struct output *out, const struct snapshot *snap);
/* A row's keys but its stacks, as cells; and its stacks, as lines of their own. */
void table_add_keys(struct table *table, const struct snap_event *event,
		    const struct snap_row *row);
void table_add_stacks(struct table *table, const struct snap_event *event,
		      const struct snap_row *row);

/* The text of flamegraph.js, which svg.c has the assembler include. */
extern const char flamegraph_script[] __attribute__((visibility("hidden")));

/* The events with a timestamp key, as output_log() describes. */
void write_log(struct output *out, const struct snapshot *snap);
/* A row's "key", for other JSON that speaks of rows. */
void put_json_key(FILE *stream, const struct snap_event *event, const struct snap_row *row);
/* One quoted cell that no spreadsheet will run. Takes over @escaped. */
void put_csv_text(FILE *stream, char *escaped);
/* Takes over @heading, and prints it unless it is the same as the last one. */
void write_heading_once(struct output *out, char *heading);

#endif
