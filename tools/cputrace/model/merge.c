// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/util.h"
#include "snapshot.h"

#define SEPARATOR "; "
/* A note that changes with every interval must not grow for ever. */
#define JOINED_LENGTH_MAX 4096

/* An event that counted nothing may not have said what its keys are. */
static bool keys_unknown(const struct snap_event *event)
{
	return !event->nr_keys && !event->nr_rows && !event->count;
}

bool snap_events_alike(const struct snap_event *a, const struct snap_event *b)
{
	if (a->scope != b->scope || a->log != b->log || a->open_rows != b->open_rows)
		return false;
	if (keys_unknown(a) || keys_unknown(b))
		return true;
	if (a->nr_keys != b->nr_keys)
		return false;
	for (size_t i = 0; i < a->nr_keys; i++)
		if (strcmp(a->key_names[i], b->key_names[i]))
			return false;
	return true;
}

static void take_description(struct snap_event *event, const struct snap_event *from)
{
	struct snapshot *snap = event->snapshot;

	event->scope = from->scope;
	event->log = from->log;
	event->set = snapshot_intern(snap, from->set);
	event->open_rows = from->open_rows;
	event->jit = from->jit;
	event->source = snapshot_intern(snap, from->source);
	event->state = snapshot_intern(snap, from->state);
	event->tap = snapshot_intern(snap, from->tap);
	event->hz = from->hz;
	event->period = from->period;
}

static bool has_part(const char *text, const char *part)
{
	auto_string framed_text = xasprintf(SEPARATOR "%s" SEPARATOR, text);
	auto_string framed_part = xasprintf(SEPARATOR "%s" SEPARATOR, part);

	return strstr(framed_text, framed_part);
}

/* @text, followed by the parts of @more that it lacks. Either may be NULL. */
static const char *join(struct snapshot *snap, const char *text, const char *more)
{
	auto_buffer joined = {};

	if (!text || !*text || !more)
		return snapshot_intern(snap, more ?: text);
	buffer_printf(&joined, "%s", text);
	while (*more && joined.length < JOINED_LENGTH_MAX) {
		const char *end = strstr(more, SEPARATOR) ?: strchr(more, '\0');
		auto_string part = xstrndup(more, end - more);

		if (!has_part(joined.data, part))
			buffer_printf(&joined, SEPARATOR "%s", part);
		more = *end ? end + strlen(SEPARATOR) : end;
	}
	return snapshot_intern(snap, joined.data);
}

/* An event that failed in an earlier interval and runs again still lacks hits, so note that. */
static void note_earlier_failure(struct snap_event *event)
{
	auto_string note = xasprintf("failed earlier (%s)", event->error ?: "no reason given");

	event->note = join(event->snapshot, event->note, note);
	event->error = NULL;
}

/* Whether @event's state replaces that of @than, so a merge does not hide one machine's failure. */
static bool is_worse(const struct snap_event *event, const struct snap_event *than)
{
	return snap_event_failed(event) ||
	       (!snap_event_failed(than) && !strcmp(event->state, "waiting"));
}

void snap_event_add_figures(struct snap_event *event, const struct snap_event *from,
			    enum snap_merge how)
{
	event->hits += from->hits;
	if (how == SNAP_MERGE_AFTER) {
		/* Scopes that were open at the reset are among the hits of both intervals. */
		event->hits -= MIN(event->open, from->hits);
		event->open = from->open;
		event->oldest_open_ns = from->oldest_open_ns;
		event->elapsed_ns += from->elapsed_ns;
	} else {
		event->open += from->open;
		event->oldest_open_ns = MAX(event->oldest_open_ns, from->oldest_open_ns);
		event->elapsed_ns = MAX(event->elapsed_ns, from->elapsed_ns);
	}
	event->count += from->count;
	event->filtered += from->filtered;
	event->missed += from->missed;
	event->missed_unknown |= from->missed_unknown;
	event->switched_unknown |= from->switched_unknown;
	event->unmatched += from->unmatched;
	event->unfollowed += from->unfollowed;
	event->throttled += from->throttled;
	event->max_rows = MAX(event->max_rows, from->max_rows);
	event->max_open = MAX(event->max_open, from->max_open);
	for (size_t i = 0; i < from->nr_cpus; i++)
		snap_event_add_cpu(event, from->cpus[i].cpu, from->cpus[i].count);
	for (size_t i = 0; i < from->nr_lost; i++)
		snap_event_add_lost(event, from->lost[i].reason, from->lost[i].count);
}

static void add_rows(struct snap_event *event, const struct snap_event *from)
{
	bool is_described = event->nr_columns;

	for (size_t i = 0; !is_described && i < from->nr_columns; i++)
		snap_event_add_column(event, &from->columns[i]);
	for (size_t i = event->nr_keys; i < from->nr_keys; i++)
		snap_event_add_key(event, from->key_names[i]);
	for (size_t i = 0; i < from->nr_values; i++)
		snap_event_add_value(event, from->value_names[i]);
	for_each_row(row, from)
		snap_row_merge(event, snap_event_row_like(event, row), from, row);
}

void snapshot_merge_event(struct snapshot *into, const struct snap_event *from,
			  enum snap_merge how)
{
	bool first = !snapshot_find(into, from->name);
	struct snap_event *event = snapshot_event(into, from->name);

	if (how == SNAP_MERGE_AFTER && snap_event_failed(event) && !snap_event_failed(from))
		note_earlier_failure(event);
	if (first || how == SNAP_MERGE_AFTER || is_worse(from, event))
		take_description(event, from);
	event->error = join(into, event->error, from->error);
	event->note = join(into, event->note, from->note);
	snap_event_add_figures(event, from, how);
	add_rows(event, from);
}

int snapshot_merge(struct snapshot *into, const struct snapshot *from, enum snap_merge how)
{
	for (size_t i = 0; i < from->nr_events; i++) {
		const struct snap_event *event = snapshot_find(into, from->events[i]->name);

		if (event && !snap_events_alike(event, from->events[i])) {
			print_error("cannot merge '%s': its kind or its keys differ", event->name);
			print_cure("Give each of the events a name= of its own.");
			return -1;
		}
	}
	for (size_t i = 0; i < from->nr_events; i++)
		snapshot_merge_event(into, from->events[i], how);
	if (how == SNAP_MERGE_AFTER) {
		into->running = from->running;
		into->elapsed_ns += from->elapsed_ns;
	} else {
		into->running |= from->running;
		into->elapsed_ns = MAX(into->elapsed_ns, from->elapsed_ns);
	}
	return 0;
}

struct snapshot *snapshot_copy(const struct snapshot *snap)
{
	struct snapshot *copy = snapshot_new();

	snapshot_merge(copy, snap, SNAP_MERGE_BESIDE);
	return copy;
}
