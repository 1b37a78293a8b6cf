/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a snapshot by set, for output that shows a set of functions as one thing. */
#ifndef CPUTRACE_MODEL_SETS_H
#define CPUTRACE_MODEL_SETS_H

#include "snapshot.h"

/**
 * struct event_group - the events of one set that ask the same question, or one event of no set
 * @members: in the snapshot's order
 * @nr_members: the length of @members
 * @total: NULL unless it is a set. It is named after the set, and has the members' figures added
 *     up, but no rows until event_group_gather_rows()
 */
struct event_group {
	const struct snap_event **members;
	size_t nr_members;
	struct snap_event *total;
};

/**
 * struct event_groups - all the groups of a snapshot, which must outlive them
 * @items: in the order of their first members
 * @count: the length of @items
 */
struct event_groups {
	struct event_group *items;
	size_t count;

	/* private: */
	struct snapshot *totals;
};

struct event_groups event_groups_of(const struct snapshot *snap);
void event_groups_release(struct event_groups *groups);
#define auto_event_groups CLEANUP(event_groups_release) struct event_groups

/* Gives a set's total the members' rows that have hits, with their event's name as a first key. */
void event_group_gather_rows(const struct event_group *group);

#endif
