/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the logs of one or more sessions, and writes their records in time order. Only the main
 * thread uses a reader. Functions that return int give 0, or -1 after a message.
 */
#ifndef CPUTRACE_LIVE_LOG_H
#define CPUTRACE_LIVE_LOG_H

#include "device.h"
#include "format/records.h"
#include "measure.h"

/**
 * struct log_options - what a reader reads and writes; it borrows all of this
 * @sessions: which all have the same logs, apart from those that only the first has
 * @nr_sessions: the length of @sessions
 * @is_shared: other clients may add and remove logs meanwhile
 * @out: for the records
 * @names: for numbers; if NULL, user stacks stay addresses too
 * @process: whose user stacks to expect, as for tracker_start()
 * @program: likewise, as for tracker_expect()
 */
struct log_options {
	struct device *sessions;
	size_t nr_sessions;
	bool is_shared;
	struct output *out;
	struct names *names;
	pid_t process;
	char *const *program;
};

struct log_reader;

/* It may start a thread, so call it after measure_begin(). NULL after a message. */
struct log_reader *log_open(const struct log_options *options);
/* Makes measure_wait() give MEASURE_READABLE when there are records. */
void log_watch(struct log_reader *reader, struct measure *measure);
int log_write_heading(struct log_reader *reader);
/* For MEASURE_READABLE: writes a block of records, and naps if that was all. */
int log_serve(struct log_reader *reader);
/* Writes the records that there are now; with @last, even those that might be out of order. */
int log_catch_up(struct log_reader *reader, bool last);
/* Takes each of a private session's snapshots. The @last writes any losses that no ring told. */
int log_settle_losses(struct log_reader *reader, const struct snapshot *snap, bool last);
void log_close(struct log_reader *reader);	/* accepts NULL */

#endif
