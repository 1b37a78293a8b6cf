/* SPDX-License-Identifier: GPL-2.0 */
/* The logs of a report: each occurrence becomes a record, as the module would have made it. */
#ifndef CPUTRACE_REPORT_LOG_H
#define CPUTRACE_REPORT_LOG_H

#include "format/records.h"
#include "link.h"

/**
 * struct report_log - where a report's records go; one thread at a time uses it
 * @writer: prints them
 * @numeric: cgroups stay numbers
 * @has_failed: a write has failed, after a message
 *
 * The rest starts as zeros.
 */
struct report_log {
	struct record_writer *writer;
	bool numeric, has_failed;

	/* private: */
	struct buffer record;
	struct snapshot *decoded;
	struct row_table rows;		/* of @decoded, by the words of their key */
};

/* @key is scratch. */
void report_log_write(struct report_log *log, const struct occurrence *occurrence,
		      struct key *key);
/* Writes what is left, and releases @log. Returns 0, or -1 after a message. */
int report_log_close(struct report_log *log);

#endif
