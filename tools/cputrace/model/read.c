// SPDX-License-Identifier: GPL-2.0
/* Reads the JSON of the module and the library. Unknown members are ignored. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "cut_stack.h"
#include "scanner.h"
#include "snapshot.h"

/* Far above what any producer writes; they bound the work that a foreign file can cause. */
#define MAX_NAMES 64
#define MAX_CPU 65535

static struct lh_entry *first_member(struct json_object *object)
{
	return object ? lh_table_head(json_object_get_object(object)) : NULL;
}

#define name_of(entry) ((const char *)lh_entry_k(entry))
#define value_of(entry) ((struct json_object *)lh_entry_v(entry))

/* NULL if the member is absent, null or of another type; the last is a failure. */
static struct json_object *member(struct scanner *in, struct json_object *object,
				  const char *name, enum json_type type)
{
	struct json_object *value = json_object_object_get(object, name);

	if (!value || json_object_is_type(value, type))
		return value;
	scanner_fail(in, "\"%s\" must be of type %s", name, json_type_to_name(type));
	return NULL;
}

static __int128 to_number(struct scanner *in, struct json_object *value, const char *name)
{
	if (!value)
		return 0;
	if (json_object_is_type(value, json_type_int)) {
		int64_t number = json_object_get_int64(value);

		return number < 0 ? number : (__int128)json_object_get_uint64(value);
	}
	/* Tools such as jq rewrite large integers with an exponent. */
	if (json_object_is_type(value, json_type_double)) {
		double number = json_object_get_double(value);

		if (number >= -0x1p63 && number < 0x1p64 && number == floor(number))
			return number;
	}
	scanner_fail(in, "\"%s\" must be a whole number of up to 64 bits", name);
	return 0;
}

static uint64_t to_count(struct scanner *in, struct json_object *value, const char *name)
{
	__int128 number = to_number(in, value, name);

	if (number < 0)
		scanner_fail(in, "\"%s\" must not be negative", name);
	return number;
}

static __int128 get_number(struct scanner *in, struct json_object *object, const char *name)
{
	return to_number(in, json_object_object_get(object, name), name);
}

static uint64_t get_count(struct scanner *in, struct json_object *object, const char *name)
{
	return to_count(in, json_object_object_get(object, name), name);
}

static bool is_null(struct json_object *object, const char *name)
{
	struct json_object *value;

	return json_object_object_get_ex(object, name, &value) && !value;
}

static bool get_flag(struct scanner *in, struct json_object *object, const char *name)
{
	return json_object_get_boolean(member(in, object, name, json_type_boolean));
}

static const char *intern_raw(struct snapshot *snap, const char *escaped)
{
	auto_string raw = strchr(escaped, '\\') ? unescape_text(escaped) : NULL;

	return snapshot_intern(snap, raw ?: escaped);
}

static const char *to_text(struct scanner *in, struct snapshot *snap, struct json_object *value,
			   const char *name)
{
	if (json_object_is_type(value, json_type_string))
		return intern_raw(snap, json_object_get_string(value));
	scanner_fail(in, "\"%s\" must hold strings", name);
	return "";
}

static const char *get_text(struct scanner *in, struct snapshot *snap, struct json_object *object,
			    const char *name)
{
	struct json_object *value = member(in, object, name, json_type_string);

	return value ? to_text(in, snap, value, name) : NULL;
}

static bool room_for_name(struct scanner *in, size_t nr_names)
{
	if (nr_names >= MAX_NAMES)
		scanner_fail(in, "more than %d keys, values or reasons in one event", MAX_NAMES);
	return !in->failed;
}

static void read_value(struct scanner *in, struct snap_value *value, struct json_object *object,
		       uint64_t count)
{
	struct json_object *hist = member(in, object, "hist", json_type_array);

	value->supported = true;
	value->sum = get_number(in, object, "sum");
	value->min = get_number(in, object, "min");
	value->max = get_number(in, object, "max");
	value->unmeasured = get_count(in, object, "unmeasured");
	value->unmeasured = MIN(value->unmeasured, count);
	value->measured = count - value->unmeasured;
	if (!hist)
		return;
	value->has_percentiles = true;
	for (size_t i = 0; i < SNAP_NR_PERCENTILES; i++) {
		const char *name = snap_measure_name(SNAP_BY_P50 + i);

		value->percentiles[i] = get_number(in, object, name);
		if (!json_object_object_get(object, name))
			value->has_percentiles = false;
	}
	for (size_t i = 0; i < json_object_array_length(hist); i++) {
		struct json_object *bin = json_object_array_get_idx(hist, i);

		histogram_add(&value->hist, histogram_bucket(get_number(in, bin, "min")),
			      get_count(in, bin, "count"));
	}
}

static void read_key(struct scanner *in, struct snap_event *event, struct snap_key *key,
		     struct json_object *value, const char *name)
{
	struct snapshot *snap = event->snapshot;

	if (!value && event->open_rows) {
		key->type = SNAP_KEY_TEXT;
		key->text = SNAP_KEY_PENDING;
	} else if (!value) {
		scanner_fail(in, "a row lacks the key \"%s\"", name);
	} else if (json_object_is_type(value, json_type_string)) {
		key->type = SNAP_KEY_TEXT;
		key->text = to_text(in, snap, value, name);
	} else if (json_object_is_type(value, json_type_array)) {
		key->type = SNAP_KEY_STACK;
		key->nr_frames = json_object_array_length(value);
		key->frames = xcalloc(key->nr_frames, sizeof(char *));
		for (unsigned int i = 0; i < key->nr_frames; i++)
			key->frames[i] = to_text(in, snap, json_object_array_get_idx(value, i),
						 name);
	} else {
		key->number = to_number(in, value, name);
	}
}

/* Without "by", the first row with a key says which keys there are. */
static void learn_keys(struct scanner *in, struct snap_event *event, struct json_object *key)
{
	if (event->nr_keys)
		return;
	for (size_t i = 0; json_object_object_length(key) && i < event->nr_rows; i++)
		if (!event->rows[i]->other)
			scanner_fail(in, "rows of one event have different keys");
	for (struct lh_entry *entry = first_member(key); entry; entry = entry->next)
		if (room_for_name(in, event->nr_keys))
			snap_event_add_key(event, intern_raw(event->snapshot, name_of(entry)));
}

static struct json_object *key_member(struct snap_event *event, struct json_object *key,
				      const char *name)
{
	/*
	 * A name with a backslash may equal the escaped form of another, so it is compared
	 * unescaped.
	 */
	struct json_object *value = strchr(name, '\\') ? NULL : json_object_object_get(key, name);

	if (value)
		return value;
	for (struct lh_entry *entry = first_member(key); entry; entry = entry->next)
		if (intern_raw(event->snapshot, name_of(entry)) == name)
			return value_of(entry);
	return NULL;
}

static struct snap_row *row_of(struct scanner *in, struct snap_event *event,
			       struct json_object *object)
{
	struct json_object *key = member(in, object, "key", json_type_object);
	struct snap_key keys[MAX_NAMES];
	struct snap_row *row;
	size_t nr_keys;

	if (!key)
		return snap_event_other_row(event);
	learn_keys(in, event, key);
	nr_keys = event->nr_keys;
	for (size_t i = 0; i < nr_keys; i++) {
		const char *name = event->key_names[i];

		keys[i] = (struct snap_key){};
		read_key(in, event, &keys[i], key_member(event, key, name), name);
		mark_cut_stack(event, i, &keys[i],
			       get_text(in, event->snapshot, object, "ustack_end"));
	}
	row = snap_event_row(event, keys, get_count(in, object, "ustack_pid"));
	for (size_t i = 0; i < nr_keys; i++)
		if (keys[i].type == SNAP_KEY_STACK)
			free(keys[i].frames);
	return row;
}

/* @columns has room for the event's values and for all of @values besides. */
static void read_values(struct scanner *in, struct snap_event *event, struct json_object *values,
			struct snap_value *columns, uint64_t count)
{
	for (struct lh_entry *entry = first_member(values); entry; entry = entry->next) {
		const char *name = intern_raw(event->snapshot, name_of(entry));
		struct snap_value *value;

		if (snap_event_find_value(event, name) < 0 && !room_for_name(in, event->nr_values))
			return;
		value = &columns[snap_event_add_value(event, name)];
		if (value->supported)
			scanner_fail(in, "a row has two values named \"%s\"", name);
		else if (member(in, values, name_of(entry), json_type_object))
			read_value(in, value, value_of(entry), count);
	}
}

/* Rows with the same key add up, as they would from two files. */
static void read_row(struct scanner *in, struct snap_event *event, struct json_object *object)
{
	struct json_object *values = member(in, object, "values", json_type_object);
	size_t nr_columns = event->nr_values + (values ? json_object_object_length(values) : 0);
	struct snap_row part = { .count = get_count(in, object, "count") };
	struct snap_row *row = row_of(in, event, object);

	if (!json_object_object_get(object, "count"))
		scanner_fail(in, "a row needs a \"count\"");
	part.switched = get_count(in, object, "switched");
	event->switched_unknown |= is_null(object, "switched");
	part.values = xcalloc(nr_columns, sizeof(*part.values));
	read_values(in, event, values, part.values, part.count);
	snap_row_merge(event, row, event, &part);
	for (size_t i = 0; i < event->nr_values; i++)
		histogram_release(&part.values[i].hist);
	free(part.values);
}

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

/*
 * Parses an object, except for its one large member: that may come before the
 * members which explain it, so only its place is noted, in @large_at.
 */
static struct json_object *read_around(struct scanner *in, const char *large, const char **large_at)
{
	struct json_object *object = must_have(json_object_new_object());

	*large_at = NULL;
	for (bool more = scanner_enter(in, '{'); more; more = scanner_next(in, '}')) {
		auto_string name = scanner_name(in);

		if (name && !strcmp(name, large)) {
			*large_at = in->at;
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
	struct json_object *object = read_around(in, "rows", &rows_at);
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
	for (bool more = scanner_enter(in, '['); more; more = scanner_next(in, ']')) {
		object = scanner_value(in);
		read_row(in, event, object);
		json_object_put(object);
	}
	in->at = end;
}

/* Returns NULL for a record of a log, or for a loss among the records. */
static struct snapshot *read_document(struct scanner *in)
{
	const char *events_at, *end;
	struct json_object *object;
	struct snapshot *snap;

	if (scanner_peek(in) != '{')
		scanner_fail(in, "not a snapshot; save one with --format json");
	/* There may be millions of records, so those that are as they were written go unparsed. */
	if (scanner_comes_next(in, "{\"event\": ")) {
		scanner_skip(in);
		return NULL;
	}
	object = read_around(in, "events", &events_at);
	if (!events_at && json_object_object_get(object, "timestamp")) {
		json_object_put(object);
		return NULL;
	}
	snap = snapshot_new();
	if (!events_at)
		scanner_fail(in, "not a snapshot: no \"events\"; save one with --format json");
	else if (get_count(in, object, "version") != SNAPSHOT_VERSION)
		scanner_fail(in, "not a snapshot of version %d; a newer cputrace may read it",
			     SNAPSHOT_VERSION);
	snap->running = get_flag(in, object, "running");
	snap->elapsed_ns = get_count(in, object, "elapsed_ns");
	json_object_put(object);
	if (!events_at)
		return snap;

	end = in->at;
	in->at = events_at;
	for (bool more = scanner_enter(in, '['); more; more = scanner_next(in, ']'))
		read_event(in, snap);
	in->at = end;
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
