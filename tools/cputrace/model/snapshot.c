// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "snapshot.h"

struct snapshot *snapshot_new(void)
{
	return xcalloc(1, sizeof(struct snapshot));
}

static bool any_row(const struct snap_row *row, void *context)
{
	return true;
}

static void free_event(void *item)
{
	struct snap_event *event = item;

	snap_event_drop_rows(event, any_row, NULL);
	free(event->rows);
	free(event->cpus);
	free(event->lost);
	free(event->key_names);
	free(event->value_names);
	free(event->columns);
	free(event);
}

void snapshot_free(struct snapshot *snap)
{
	if (!snap)
		return;
	hash_index_clear(&snap->event_index, free_event);
	hash_index_clear(&snap->strings, free);
	free(snap->events);
	free(snap);
}

const char *snapshot_intern(struct snapshot *snap, const char *text)
{
	return text ? hash_index_intern(&snap->strings, text) : NULL;
}

static bool event_has_name(const void *item, const void *name)
{
	const struct snap_event *event = item;

	return !strcmp(event->name, name);
}

struct snap_event *snapshot_find(const struct snapshot *snap, const char *name)
{
	return hash_index_find(&snap->event_index, hash_text(0, name), event_has_name, name);
}

struct snap_event *snapshot_event(struct snapshot *snap, const char *name)
{
	struct snap_event *event = snapshot_find(snap, name);

	if (event)
		return event;
	event = xcalloc(1, sizeof(*event));
	event->snapshot = snap;
	event->name = snapshot_intern(snap, name);
	event->source = event->name;
	event->state = "stopped";
	*APPEND(snap->events, snap->nr_events) = event;
	hash_index_add(&snap->event_index, hash_text(0, name), event);
	return event;
}

static int find_name(const char *const *names, size_t nr_names, const char *name)
{
	for (size_t i = 0; i < nr_names; i++)
		if (!strcmp(names[i], name))
			return i;
	return -1;
}

int snap_event_find_key(const struct snap_event *event, const char *name)
{
	return find_name(event->key_names, event->nr_keys, name);
}

int snap_event_find_value(const struct snap_event *event, const char *name)
{
	return find_name(event->value_names, event->nr_values, name);
}

void snap_event_add_column(struct snap_event *event, const struct snap_column *column)
{
	struct snapshot *snap = event->snapshot;

	*APPEND(event->columns, event->nr_columns) = (struct snap_column){
		snapshot_intern(snap, column->name), column->is_key,
		snapshot_intern(snap, column->value), snapshot_intern(snap, column->type),
	};
}

static const struct snap_column *key_column(const struct snap_event *event, size_t key)
{
	for (size_t i = 0; i < event->nr_columns; i++)
		if (event->columns[i].is_key && event->columns[i].name == event->key_names[key])
			return &event->columns[i];
	return NULL;
}

const char *snap_key_value(const struct snap_event *event, size_t key)
{
	const struct snap_column *column = key_column(event, key);

	return column ? column->value : event->key_names[key];
}

bool snap_key_is_ustack(const struct snap_event *event, size_t key)
{
	const struct snap_column *column = key_column(event, key);

	return column ? !strcmp(column->type, "ustack") : !!strstr(event->key_names[key], "ustack");
}

/* A field can hide the built-in of its name, so task.NAME goes first. */
int snap_event_find_builtin(const struct snap_event *event, const char *builtin)
{
	int found = -1;

	for (size_t i = 0; i < event->nr_keys; i++) {
		const char *value = snap_key_value(event, i);

		if (starts_with(value, "task.") && !strcmp(value + strlen("task."), builtin))
			return i;
		if (found < 0 && !strcmp(value, builtin))
			found = i;
	}
	return found;
}

int snap_event_timestamp_key(const struct snap_event *event)
{
	return snap_event_find_builtin(event, "timestamp");
}

size_t snap_event_add_key(struct snap_event *event, const char *name)
{
	event->key_names = must_grow(event->key_names, event->nr_keys, sizeof(char *));
	event->key_names[event->nr_keys] = snapshot_intern(event->snapshot, name);
	return event->nr_keys++;
}

size_t snap_event_add_value(struct snap_event *event, const char *name)
{
	int known = snap_event_find_value(event, name);
	size_t column = event->nr_values;

	if (known >= 0)
		return known;
	event->value_names = must_grow(event->value_names, column, sizeof(char *));
	event->value_names[column] = snapshot_intern(event->snapshot, name);
	for_each_row(row, event) {
		row->values = xreallocarray(row->values, column + 1, sizeof(*row->values));
		row->values[column] = (struct snap_value){};
	}
	return event->nr_values++;
}

void snap_event_add_cpu(struct snap_event *event, unsigned int cpu, uint64_t count)
{
	size_t at = PARTITION_POINT(i, 0, event->nr_cpus, event->cpus[i].cpu < cpu);

	if (at == event->nr_cpus || event->cpus[at].cpu != cpu) {
		event->cpus = must_grow(event->cpus, event->nr_cpus, sizeof(*event->cpus));
		memmove(&event->cpus[at + 1], &event->cpus[at],
			(event->nr_cpus - at) * sizeof(*event->cpus));
		event->cpus[at] = (struct snap_cpu){ .cpu = cpu };
		event->nr_cpus++;
	}
	event->cpus[at].count += count;
}

void snap_event_add_lost(struct snap_event *event, const char *reason, uint64_t count)
{
	size_t at = 0;

	while (at < event->nr_lost && strcmp(event->lost[at].reason, reason))
		at++;
	if (at == event->nr_lost) {
		event->lost = must_grow(event->lost, event->nr_lost++, sizeof(*event->lost));
		event->lost[at].reason = snapshot_intern(event->snapshot, reason);
	}
	event->lost[at].count += count;
}

uint64_t snap_event_lost(const struct snap_event *event)
{
	uint64_t total = 0;

	for (size_t i = 0; i < event->nr_lost; i++)
		total += event->lost[i].count;
	return total;
}

bool snap_event_failed(const struct snap_event *event)
{
	return event->error || !strcmp(event->state, "failed");
}

size_t snapshot_nr_logs(const struct snapshot *snap)
{
	size_t count = 0;

	for_each_event(event, snap)
		count += event->log;
	return count;
}
