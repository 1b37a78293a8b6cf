// SPDX-License-Identifier: GPL-2.0
#include "totals.h"

static void stamp_rows(struct snapshot *snap, uint64_t now_ns)
{
	for_each_event(event, snap)
		for_each_row(row, event)
			if (row->count)
				row->last_hit_ns = now_ns;
}

static bool has_expired(const struct snap_row *row, void *oldest_ns)
{
	return !row->other && row->last_hit_ns < *(const uint64_t *)oldest_ns;
}

/*
 * Expires old rows and folds those beyond @max_rows into (other), newest first. True if any went.
 */
static bool trim(struct snap_event *event, size_t max_rows, uint64_t oldest_ns)
{
	size_t before = event->nr_rows, kept = 0, end = 0;

	if (!event->nr_keys)
		return false;
	snap_event_drop_rows(event, has_expired, &oldest_ns);
	for (; end < event->nr_rows && kept < max_rows; end++)
		kept += !event->rows[end]->other;
	if (end < event->nr_rows)
		snap_event_keep_first(event, end);
	return end < before;
}

int totals_add(struct totals *totals, struct snapshot *interval, uint64_t now_ns)
{
	uint64_t oldest_ns = now_ns > totals->expiry_ns ? now_ns - totals->expiry_ns : 0;
	struct snapshot *snap = totals->snap ?: snapshot_new();
	bool trimmed = false;

	totals->snap = snap;
	/* Sort, so that the busiest new keys get the rows that are still free. */
	snapshot_sort(interval, NULL);
	stamp_rows(interval, now_ns);
	if (snapshot_merge(snap, interval, SNAP_MERGE_AFTER))
		return -1;
	for (size_t i = 0; i < snap->nr_events; i++)
		trimmed |= trim(snap->events[i], totals->max_rows, oldest_ns);
	/* A snapshot keeps every string that it ever had, and a copy only those in use. */
	if (trimmed) {
		totals->snap = snapshot_copy(snap);
		snapshot_free(snap);
	}
	return 0;
}
