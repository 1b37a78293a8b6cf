/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading and resetting an event, under its session's lock. A reset goes in
 * steps, so that all events share one grace period, and a "dump reset" that
 * fails leaves its numbers for the next dump:
 *
 *	prepare, swap, read the totals, a grace period, read the buffers;
 *	then, if all that worked, subtract and commit
 *
 * The events of a set share a table, so each step is done for all events before the next.
 */
#ifndef CPT_EVENT_READ_H
#define CPT_EVENT_READ_H

#include "event.h"

bool cpt_event_measures(const struct cpt_event *event, struct cpt_span name);
int cpt_event_prepare_reset(struct cpt_event *event, bool keep_unread);
bool cpt_event_swap(struct cpt_event *event);
int cpt_event_read_totals(const struct cpt_event *event, struct cpt_snapshot *snapshot);
int cpt_event_read_buffers(struct cpt_event *event, struct cpt_snapshot *snapshot,
			   const struct cpt_query *query);
void cpt_event_subtract(struct cpt_event *event, const struct cpt_result *result);
void cpt_event_commit_reset(struct cpt_event *event, bool keep_room);

#endif
