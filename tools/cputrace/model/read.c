// SPDX-License-Identifier: GPL-2.0
/* Reads the JSON of the module and the library. Unknown members are ignored. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "read_members.h"
#include "read_row.h"

/* Far above what any producer writes; it bounds the work that a foreign file can cause. */
#define MAX_CPU 65535

static void read_cpus(struct scanner *in, struct snap_event *event, struct json_object *cpus)
{
	for (struct lh_entry *entry = first_member(cpus); entry; entry = entry->next) {
		char *end;
		unsigned long cpu = strtoul(name_of(entry), &end, 10);

		if (!isdigit((unsigned char)*name_of(entry)) || *end || cpu > MAX_CPU)
			scanner_fail(in, "\"%s\" is not a CPU number", name_of(entry));
		else
			snap_event_add_cpu(event, cpu, to_count(in, value_of(entry), "cpus"));
	}
}

static void read_column(struct scanner *in, struct snap_event *event, struct json_object *object)
{
	struct snapshot *snap = event->snapshot;
	struct snap_column column = {};

	if (json_object_is_type(object, json_type_object))
		column = (struct snap_column){
			.name = get_text(in, snap, object, "name"),
			.is_key = !strcmp(get_text(in, snap, object, "role") ?: "", "key"),
			.value = get_text(in, snap, object, "value"),
			.type = get_text(in, snap, object, "type"),
		};
	if (column.name && column.value && column.type)
		snap_event_add_column(event, &column);
	else
		scanner_fail(in, "each of \"columns\" must have a name, a value and a type");
}

static void read_lists(struct scanner *in, struct snap_event *event, struct json_object *object)
{
	struct json_object *cpus = member(in, object, "cpus", json_type_object);
	struct json_object *lost = member(in, object, "lost", json_type_object);
	struct json_object *by = member(in, object, "by", json_type_array);
	struct json_object *columns = member(in, object, "columns", json_type_array);
	struct snapshot *snap = event->snapshot;

	read_cpus(in, event, cpus);
	for (size_t i = 0; by && i < json_object_array_length(by) && room_for_name(in, i); i++)
		snap_event_add_key(event,
				   to_text(in, snap, json_object_array_get_idx(by, i), "by"));
	for (size_t i = 0; columns && i < json_object_array_length(columns) && room_for_name(in, i);
	     i++)
		read_column(in, event, json_object_array_get_idx(columns, i));
	for (struct lh_entry *entry = first_member(lost); entry; entry = entry->next)
		if (room_for_name(in, event->nr_lost))
			snap_event_add_lost(event, intern_raw(snap, name_of(entry)),
					    to_count(in, value_of(entry), "lost"));
}

static void read_figures(struct scanner *in, struct snap_event *event, struct json_object *object)
{
	struct snapshot *snap = event->snapshot;
	const char *kind = get_text(in, snap, object, "kind") ?: "";

	event->log = !strcmp(kind, "log");
	event->scope = event->log ? !!json_object_object_get(object, "oldest_open_ns") :
				    !strcmp(kind, "scope");
	event->set = get_text(in, snap, object, "set");
	event->open_rows = get_flag(in, object, "open_rows");
	if (member(in, object, "jit", json_type_boolean))
		event->jit = get_flag(in, object, "jit") ? SNAP_JIT_ON : SNAP_JIT_OFF;
	event->source = get_text(in, snap, object, "source") ?: event->source;
	event->state = get_text(in, snap, object, "state") ?: event->state;
	event->tap = get_text(in, snap, object, "tap");
	event->error = get_text(in, snap, object, "error");
	event->note = get_text(in, snap, object, "note");
	event->elapsed_ns = get_count(in, object, "elapsed_ns");
	event->count = get_count(in, object, "count");
	event->hits = json_object_object_get(object, "hits") ? get_count(in, object, "hits") :
							       event->count;
	event->filtered = get_count(in, object, "filtered");
	event->open = get_count(in, object, "open");
	event->missed = get_count(in, object, "missed");
	event->missed_unknown = is_null(object, "missed");
	event->unmatched = get_count(in, object, "unmatched");
	event->max_rows = get_count(in, object, "max_rows");
	event->max_open = get_count(in, object, "max_open");
	event->oldest_open_ns = get_count(in, object, "oldest_open_ns");
	event->unfollowed = get_count(in, object, "unfollowed");
	event->hz = get_count(in, object, "hz");
	event->period = get_count(in, object, "period");
	event->throttled = get_count(in, object, "throttled");
	read_lists(in, event, object);
}

/* All of an event but its rows, which may come before the members that explain them. */
static struct json_object *read_around_rows(struct scanner *in, const char **rows_at)
{
	struct json_object *object = must_have(json_object_new_object());

	*rows_at = NULL;
	for (bool more = scanner_enter(in, '{'); more; more = scanner_next(in, '}')) {
		auto_string name = scanner_name(in);

		if (name && !strcmp(name, "rows")) {
			*rows_at = in->at;
			scanner_skip(in);
		} else if (name) {
			json_object_object_add(object, name, scanner_value(in));
		}
	}
	return object;
}

static void read_event(struct scanner *in, struct snapshot *snap)
{
	const char *rows_at, *end, *name;
	struct json_object *object = read_around_rows(in, &rows_at);
	struct snap_event *event;

	name = get_text(in, snap, object, "name");
	if (!name || !json_object_object_get(object, "count"))
		scanner_fail(in, "an event needs a \"name\" and a \"count\"");
	else if (snapshot_find(snap, name))
		scanner_fail(in, "two events are named '%s'", name);
	event = snapshot_event(snap, name ?: "");
	if (!in->failed)
		read_figures(in, event, object);
	json_object_put(object);
	if (!rows_at)
		return;

	end = in->at;
	in->at = rows_at;
	for (bool more = scanner_enter(in, '['); more; more = scanner_next(in, ']'))
		read_row(in, event);
	in->at = end;
}

static void read_events(struct scanner *in, struct snapshot *snap, struct json_object *head)
{
	if (get_count(in, head, "version") != SNAPSHOT_VERSION)
		scanner_fail(in, "not a snapshot of version %d; a newer cputrace may read it",
			     SNAPSHOT_VERSION);
	for (bool more = scanner_enter(in, '['); more; more = scanner_next(in, ']'))
		read_event(in, snap);
}

/* Returns NULL for a record of a log, or for a loss among the records. */
static struct snapshot *read_document(struct scanner *in)
{
	const char *events_at = NULL, *end;
	struct json_object *object;
	bool has_events = false;
	struct snapshot *snap;

	if (scanner_peek(in) != '{')
		scanner_fail(in, "not a snapshot; save one with --format json");
	/* There may be millions of records, so those that are as they were written go unparsed. */
	if (scanner_comes_next(in, "{\"event\": ")) {
		scanner_skip(in);
		return NULL;
	}
	snap = snapshot_new();
	object = must_have(json_object_new_object());
	for (bool more = scanner_enter(in, '{'); more; more = scanner_next(in, '}')) {
		auto_string name = scanner_name(in);

		if (name && strcmp(name, "events")) {
			json_object_object_add(object, name, scanner_value(in));
			continue;
		}
		has_events = true;
		/* Sorted JSON has its version last, and the events have to wait for it. */
		events_at = json_object_object_get(object, "version") ? NULL : in->at;
		if (events_at)
			scanner_skip(in);
		else
			read_events(in, snap, object);
	}
	if (events_at) {
		end = in->at;
		in->at = events_at;
		read_events(in, snap, object);
		in->at = end;
	}
	if (!has_events && !json_object_object_get(object, "timestamp"))
		scanner_fail(in, "not a snapshot: no \"events\"; save one with --format json");
	snap->running = get_flag(in, object, "running");
	snap->elapsed_ns = get_count(in, object, "elapsed_ns");
	if (!has_events)
		snapshot_free(no_free_ptr(snap));
	json_object_put(object);
	return snap;
}

struct snapshot *snapshot_parse(const char *json, size_t size, const char *origin)
{
	auto_snapshot snap = NULL;
	struct scanner in;

	scanner_init(&in, json, size, origin);
	if (!scanner_peek(&in))
		scanner_fail(&in, "empty; save a snapshot with --format json");
	while (scanner_peek(&in)) {
		auto_snapshot later = read_document(&in);

		if (!snap)
			snap = no_free_ptr(later);
		else if (later && !in.failed && snapshot_merge(snap, later, SNAP_MERGE_AFTER))
			in.failed = true;
	}
	if (!snap)
		scanner_fail(&in, "only the records of a log; a run that ends adds its snapshot");
	scanner_release(&in);
	return in.failed ? NULL : no_free_ptr(snap);
}

struct snapshot *snapshot_load(const char *path)
{
	const char *origin = strcmp(path, "-") ? path : "standard input";
	size_t size;
	auto_string json = read_whole_file(path, &size);

	return json ? snapshot_parse(json, size, origin) : NULL;
}
