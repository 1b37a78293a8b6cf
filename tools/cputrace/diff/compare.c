// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/util.h"
#include "diff.h"

static struct quantity whole(__int128 number)
{
	return (struct quantity){ number * DIFF_SCALE, true };
}

/* @row is NULL where nothing was hit: counts and sums are then 0, and the rest unknown. */
static struct quantity row_quantity(const struct snap_event *event, const struct snap_row *row,
				    const struct change *change)
{
	int column = change->value ? snap_event_find_value(event, change->value) : 0;
	struct snap_order order = { change->measure, column };
	const struct snap_value *value;

	if (!row)
		return (struct quantity){ .known = change->measure <= SNAP_BY_SUM };
	if (change->measure == SNAP_BY_SWITCHED && event->switched_unknown)
		return (struct quantity){};
	if (!change->value)
		return whole(snap_row_measure(row, &order));
	value = column < 0 ? NULL : &row->values[column];
	if (!value || !snap_value_has(value, change->measure))
		return (struct quantity){};
	if (change->measure == SNAP_BY_AVG)
		return (struct quantity){ value->sum * DIFF_SCALE / value->measured, true };
	return whole(snap_row_measure(row, &order));
}

static struct quantity event_quantity(const struct result *result, const struct change *change)
{
	const struct snap_event *event = snapshot_find(result->totals, change->event->name);
	const struct snap_row *row = event && event->nr_rows ? event->rows[0] : NULL;

	if (!event || snap_event_failed(event) || !strcmp(event->state, "waiting"))
		return (struct quantity){};
	if (result->from_stat)
		return row && change->measure == SNAP_BY_COUNT ?
		       (struct quantity){ row->values[0].sum, true } : (struct quantity){};
	if (change->measure == SNAP_BY_COUNT)
		return whole(event->count);
	if (!row && event->count)
		return (struct quantity){};
	return row_quantity(event, row, change);
}

double change_percent(const struct change *change)
{
	__int128 before = change->before.scaled, rise = change->after.scaled - before;

	if (!change->before.known || !change->after.known)
		return NAN;
	if (!before)
		return rise ? copysign(INFINITY, rise) : 0;
	return (double)(100 * rise) / fabs((double)before);
}

/* From 0 to 1: the share of the event's hits that were lost or missed. */
static double lost_share(const struct result *result, const struct snap_event *event)
{
	double lost = (double)snap_event_lost(event) + event->missed;
	double counted = event->count;

	if (result->from_stat && event->nr_rows)
		counted = (double)event->rows[0]->values[0].sum / DIFF_SCALE;
	return lost ? lost / (lost + counted) : 0;
}

/* Whether hits that the second run lost could hide a rise above the limit. */
static bool is_incomplete(const struct comparison *comparison, const struct change *change)
{
	const struct snap_event *before, *after;
	struct change filled = *change;
	double lost_before, lost_after;

	if (change->row || !change->before.known || !change->after.known)
		return false;
	before = snapshot_find(comparison->before.snap, change->event->name);
	after = snapshot_find(comparison->after.snap, change->event->name);
	lost_before = lost_share(&comparison->before, before);
	lost_after = lost_share(&comparison->after, after);
	/* Nothing is known of the hits of children that were not followed. */
	if (after->unfollowed || lost_after > 0.5 ||
	    100 * (lost_after - lost_before) > comparison->limit)
		return true;
	if (lost_after <= lost_before || change->measure > SNAP_BY_SUM)
		return false;
	/* Counts and sums, as if each lost hit had been an average one. */
	filled.after.scaled = round(change->after.scaled * (1 - lost_before) / (1 - lost_after));
	return change_percent(&filled) > comparison->limit;
}

static void add_change(struct comparison *comparison, struct change change)
{
	/* A figure that has gone missing must not pass for one that did not rise. */
	bool vanished = !change.row && change.before.known && !change.after.known;

	if (!change.before.known && !change.after.known)
		return;
	if (comparison->gated && (!change.row || comparison->gates_rows))
		change.failed = vanished || change_percent(&change) > comparison->limit;
	change.incomplete = comparison->gated && !change.failed &&
			    is_incomplete(comparison, &change);
	change.failed |= change.incomplete;
	comparison->nr_failed += change.failed;
	*APPEND(comparison->changes, comparison->nr_changes) = change;
}

static void compare_whole(struct comparison *comparison, struct change change)
{
	change.before = event_quantity(&comparison->before, &change);
	change.after = event_quantity(&comparison->after, &change);
	add_change(comparison, change);
}

static __int128 size_of(const struct change *change)
{
	__int128 rise = change->after.scaled - change->before.scaled;

	return rise < 0 ? -rise : rise;
}

static int largest_first(const void *first, const void *second)
{
	const struct change *a = first, *b = second;
	int result = COMPARE(size_of(b), size_of(a));

	if (result || a->row->other || b->row->other)
		return result ?: a->row->other - b->row->other;
	for (size_t i = 0; !result && i < a->event->nr_keys; i++)
		result = snap_key_compare(&a->row->keys[i], &b->row->keys[i]);
	return result;
}

static void compare_rows(struct comparison *comparison, const struct snap_event *before,
			 const struct snap_event *after, struct change change)
{
	size_t first = comparison->nr_changes;

	for (size_t i = 0; i < before->nr_rows + after->nr_rows; i++) {
		bool earlier = i < before->nr_rows;
		const struct snap_row *row = earlier ? before->rows[i] :
						       after->rows[i - before->nr_rows];
		const struct snap_row *twin = snap_event_find_row(earlier ? after : before, row);

		if (!earlier && twin)
			continue;
		change.event = earlier ? before : after;
		change.row = row;
		change.before = row_quantity(before, earlier ? row : NULL, &change);
		change.after = row_quantity(after, earlier ? twin : row, &change);
		add_change(comparison, change);
	}
	SORT(&comparison->changes[first], comparison->nr_changes - first, largest_first);
}

/* Whether @event has the measure @by; NULL means the one that its rows go by. */
static bool resolve(struct change *change, const struct snap_event *event, const char *by)
{
	struct snap_order order;

	if (!event || !snap_order_parse(&order, event, by) || order.measure == SNAP_BY_KEY)
		return false;
	change->measure = order.measure;
	change->value = order.measure >= SNAP_BY_SUM ? event->value_names[order.column] : NULL;
	return true;
}

static void compare_sums(struct comparison *comparison, const struct snap_event *event,
			 const struct snap_event *done)
{
	for (size_t i = 0; event && i < event->nr_values; i++) {
		struct change change = { .event = event, .measure = SNAP_BY_SUM };

		change.value = event->value_names[i];
		if (!done || snap_event_find_value(done, change.value) < 0)
			compare_whole(comparison, change);
	}
}

static void compare_event(struct comparison *comparison, const struct snap_event *event)
{
	const struct snap_event *before = snapshot_find(comparison->before.snap, event->name);
	const struct snap_event *after = snapshot_find(comparison->after.snap, event->name);
	bool counts_only = comparison->before.from_stat || comparison->after.from_stat;
	struct change change = { .event = event, .measure = SNAP_BY_COUNT };

	if (comparison->by && !resolve(&change, before, comparison->by) &&
	    !resolve(&change, after, comparison->by))
		return;
	compare_whole(comparison, change);
	if (counts_only)
		return;
	if (!comparison->by) {
		compare_sums(comparison, before, NULL);
		compare_sums(comparison, after, before);
		resolve(&change, before && before->nr_rows ? before : after, NULL);
	}
	if (!before || !after || !(before->nr_keys || after->nr_keys))
		return;
	if (snap_events_alike(before, after))
		compare_rows(comparison, before, after, change);
	else
		print_warning("the keys of '%s' differ, so only its totals are compared",
			      event->name);
}

int compare_results(struct comparison *comparison)
{
	const struct snapshot *before = comparison->before.snap, *after = comparison->after.snap;

	for (size_t i = 0; i < before->nr_events; i++)
		compare_event(comparison, before->events[i]);
	for (size_t i = 0; i < after->nr_events; i++)
		if (!snapshot_find(before, after->events[i]->name))
			compare_event(comparison, after->events[i]);
	for (size_t i = 0; i < comparison->nr_changes; i++)
		if (comparison->changes[i].before.known && comparison->changes[i].after.known)
			return 0;
	if (comparison->by)
		return fail("no event has '%s' in both files; try count, or such as time_ns.p99",
			    comparison->by);
	return fail("no event was counted in both files, so there is nothing to compare");
}
