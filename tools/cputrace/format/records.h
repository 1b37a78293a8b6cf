/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes the records of logs as text, CSV or JSON, a line each. One thread at a time uses a
 * writer. Flush it before anything else is written to its output.
 */
#ifndef CPUTRACE_FORMAT_RECORDS_H
#define CPUTRACE_FORMAT_RECORDS_H

#include "model/record.h"
#include "names/names.h"
#include "output.h"

struct record_writer;

/* Returns 0 if the format can hold a log, or else -1 after a message. */
int records_check_format(const struct output_options *options);

/* Borrows both. Without @names, numbers stay numbers. */
struct record_writer *records_open(struct output *out, struct names *names);
/* Learns the logs of @snap, in place of any earlier ones. The next flush gives their heading. */
void records_describe(struct record_writer *writer, const struct snapshot *snap);
/* The log that has such records, until the next records_describe(); or NULL. */
const struct snap_event *records_event(struct record_writer *writer,
				       const struct cpt_record *record);
/* False for a record of no known log, which is left out. */
bool records_put(struct record_writer *writer, const struct cpt_record *record);
/* The bytes that wait for a flush. */
size_t records_pending(const struct record_writer *writer);
/* Returns 0, or -1 as outfile_flush() does. */
int records_flush(struct record_writer *writer);
void records_close(struct record_writer *writer);	/* accepts NULL */

#endif
