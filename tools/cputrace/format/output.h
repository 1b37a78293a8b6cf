/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How results leave the program: the options that every printing subcommand
 * shares, and the snapshot written as they ask. Functions that return int give
 * 0, or -1 after a message on standard error.
 *
 *	output_open(&out, &options);	before measuring, so a bad -o fails early
 *	output_snapshot(&out, snap);	or output_interval(), any number of times
 *	output_close(&out);		or output_discard() after a failure
 */
#ifndef CPUTRACE_FORMAT_OUTPUT_H
#define CPUTRACE_FORMAT_OUTPUT_H

#include "clock.h"
#include "model/snapshot.h"
#include "outfile.h"
#include "summary.h"

enum output_format {
	FORMAT_DEFAULT,		/* by the suffix of -o (.json, .svg, ...), else text */
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED,
	FORMAT_SVG,
	FORMAT_PPROF,
	FORMAT_PROMETHEUS,
	FORMAT_READPROFILE,
};

/**
 * struct output_options - the shared options for output
 * @format: --format
 * @path: NULL or "-": standard output
 * @sort: see struct snap_order
 * @top: rows for each event; 0 is all
 * @per_cpu: --per-cpu
 * @wall_clock: -T
 * @title: of a flame graph
 * @symbol_map: for readprofile; /proc/kallsyms if NULL
 * @summaries: the tables of questions, borrowed
 *
 * All zeros is the default. The strings belong to argv.
 */
struct output_options {
	enum output_format format;
	const char *path;
	const char *sort;
	uint64_t top;
	bool per_cpu;
	bool wall_clock;
	const char *title;
	const char *symbol_map;
	struct summaries summaries;
};

int output_format_parse(const char *name, enum output_format *format);
/* Never FORMAT_DEFAULT. */
enum output_format output_format_of(const struct output_options *options);

/**
 * struct output - a destination for snapshots
 * @options: with the format resolved
 * @file: file.stream takes a subcommand's own text
 * @has_only_copy: intervals that cannot be written are to be rescued; set it after output_open()
 * @series: intervals are being written. Beside a log, set it before the log's heading
 * @has_log: the records of logs are written too; see records.h
 * @clock: for the lines of logs
 *
 * It belongs to one thread, from output_open() to output_close() or output_discard().
 */
struct output {
	struct output_options options;
	struct outfile file;
	bool has_only_copy, series, has_log;
	struct log_clock clock;

	/* private: */
	struct snapshot *total;		/* of the intervals, for formats written once */
	uint64_t elapsed_ns;		/* at the end of the latest interval */
	bool failed;			/* written, but not as was asked */
	struct summary_result *tables;	/* of the snapshot that is being written */
	size_t nr_tables;
	char *last_heading;		/* of a log or of CSV, so as not to repeat it */
};

int output_open(struct output *out, const struct output_options *options);
/* Whether its format can hold a series of intervals. */
bool output_repeats(const struct output *out);
/* Sorts the rows of @snap and writes it. */
int output_snapshot(struct output *out, struct snapshot *snap);
/*
 * Writes and flushes one `dump reset` of a series: text under a heading, JSON
 * as one line, CSV under one header with a time column. The other formats
 * describe a whole run, so they are added up and written by output_close().
 * With has_only_copy, what cannot be written goes to output_rescue().
 */
int output_interval(struct output *out, struct snapshot *snap);
/*
 * For text alone: writes and flushes the rows of events with a `timestamp` key,
 * one a line in time order, and a line for any that were lost.
 */
int output_log(struct output *out, struct snapshot *snap);
/* Both release @out whatever happens, and do nothing to one that is already released. */
int output_close(struct output *out);
void output_discard(struct output *out);
#define auto_output CLEANUP(output_discard) struct output

/*
 * After a failure to write what a private session measured: saves @snap elsewhere
 * (see rescue.h), unless the reader of a pipe chose to leave. Returns -1.
 */
int output_rescue(const struct snapshot *snap);

/* Open, write and close in one. */
int output_write(const struct output_options *options, struct snapshot *snap);

#endif
