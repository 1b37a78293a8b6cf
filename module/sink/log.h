/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session's log: a ring of records for each CPU, which all its "log" events write to.
 * Hits take no lock and never wait for a reader: a record that finds no room is lost.
 */
#ifndef CPT_LOG_H
#define CPT_LOG_H

#include <linux/poll.h>

#include "../lib/strbuf.h"
#include "buffer.h"

struct cpt_log;

/**
 * struct cpt_log_line - a record as a reader gets it; lasts for one call of a printer
 * @cpu: where it was written
 * @timestamp: by CLOCK_MONOTONIC
 * @lost: if not 0, it stands for so many records without room, and the rest is unset
 * @event: the name
 * @values: those of show=
 * @nr_values: how many
 * @row: has a cell for each of them, and the process of a user stack
 */
struct cpt_log_line {
	unsigned int cpu;
	u64 timestamp, lost;
	const char *event;
	const struct cpt_bound_expr *values;
	unsigned int nr_values;
	struct cpt_result_row row;
};

typedef void (*cpt_log_printer)(struct cpt_strbuf *out, const struct cpt_log_line *line);

/* For its session, and for readers, who keep that alive. */
struct cpt_log *cpt_log_new(void);
void cpt_log_close(struct cpt_log *log);
int cpt_log_read(struct cpt_log *log, cpt_log_printer print, struct cpt_strbuf *out, size_t enough);
bool cpt_log_has_events(const struct cpt_log *log);
int cpt_log_wait(struct cpt_log *log);
bool cpt_log_poll(struct cpt_log *log, struct file *file, poll_table *table);

/* For sinks. */
int cpt_log_get(struct cpt_log *log, const struct cpt_request *request, struct cpt_error *error);
void cpt_log_put(struct cpt_log *log);
int cpt_log_add_event(struct cpt_log *log, const char *const *name, const struct cpt_plan *plan,
		      u32 *id);
void cpt_log_remove_event(struct cpt_log *log, u32 id);
void cpt_log_forget(struct cpt_log *log, const struct cpt_plan *plan,
		    const struct cpt_leaving *leaving);
local64_t *cpt_log_write(struct cpt_buffer *buffer, struct cpt_log *log,
			 const struct cpt_entry *entry);

#endif
