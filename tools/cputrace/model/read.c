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

/* Far above what any producer writes; it bounds the work that a foreign file can cause. */
#define MAX_CPU 65535
#define USUAL_FRAMES 32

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
	if (nr_names >= SNAP_NAMES_MAX)
		scanner_fail(in, "more than %d keys, values or reasons in one event",
			     SNAP_NAMES_MAX);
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

/* Rows are most of a snapshot, so they are read from the text and not from json-c's tree. */

/* The string that comes next, interned. NULL, with nothing taken, for any other value. */
static const char *take_text(struct scanner *in, struct snapshot *snap)
{
	size_t length;
	const char *text = scanner_plain_string(in, &length);
	struct json_object *value;

	if (text)
		return hash_index_intern_bytes(&snap->strings, text, length);
	if (scanner_peek(in) != '"')
		return NULL;
	value = scanner_value(in);
	text = intern_raw(snap, json_object_get_string(value) ?: "");
	json_object_put(value);
	return text;
}

/* A member's name, interned, and its colon. */
static const char *take_name(struct scanner *in, struct snapshot *snap)
{
	const char *name = take_text(in, snap);

	if (!name)
		free(scanner_name(in));		/* which says what is wrong */
	scanner_expect(in, ':');
	return name ?: "";
}

/* Returns whether it was one, and not null. */
static bool take_count(struct scanner *in, const char *name, uint64_t *count)
{
	struct json_object *value = scanner_value(in);

	*count = to_count(in, value, name);
	json_object_put(value);
	return value;
}

static void read_frames(struct scanner *in, struct snapshot *snap, struct snap_key *key,
			const char *name)
{
	size_t room = 0;

	key->type = SNAP_KEY_STACK;
	for (bool more = scanner_enter(in, '['); more; more = scanner_next(in, ']')) {
		const char *frame = take_text(in, snap);

		if (!frame) {
			json_object_put(scanner_value(in));
			scanner_fail(in, "\"%s\" must hold strings", name);
			return;
		}
		if (key->nr_frames == room) {
			room = room ? 2 * room : USUAL_FRAMES;
			key->frames = xreallocarray(key->frames, room, sizeof(*key->frames));
		}
		key->frames[key->nr_frames++] = frame;
	}
}

/* Leaves @key as it is for null. */
static void read_key(struct scanner *in, struct snapshot *snap, struct snap_key *key,
		     const char *name)
{
	const char *text = take_text(in, snap);
	struct json_object *value;

	if (text) {
		*key = (struct snap_key){ .type = SNAP_KEY_TEXT, .text = text };
	} else if (scanner_peek(in) == '[') {
		*key = (struct snap_key){};
		read_frames(in, snap, key, name);
	} else {
		value = scanner_value(in);
		if (value)
			*key = (struct snap_key){ .number = to_number(in, value, name) };
		json_object_put(value);
	}
}

static const struct snap_key absent_key = { .type = SNAP_KEY_TEXT };

static bool is_absent(const struct snap_key *key)
{
	return key->type == SNAP_KEY_TEXT && !key->text;
}

static bool has_keyed_row(const struct snap_event *event)
{
	for_each_row(row, event)
		if (!row->other)
			return true;
	return false;
}

/* The first key of that interned name that has no value yet; or -1. */
static int next_column(const struct snap_event *event, const struct snap_key *keys,
		       const char *name)
{
	for (size_t i = 0; i < event->nr_keys; i++)
		if (event->key_names[i] == name && is_absent(&keys[i]))
			return i;
	return -1;
}

/* A value may be among the keys twice, and a tool that rewrites JSON keeps one of each name. */
static void fill_absent_key(struct scanner *in, const struct snap_event *event,
			    struct snap_key *keys, size_t column)
{
	const struct snap_key *first = &keys[snap_event_find_key(event, event->key_names[column])];
	struct snap_key *key = &keys[column];

	if (first == key) {
		if (!event->open_rows)
			scanner_fail(in, "a row lacks the key \"%s\"", event->key_names[column]);
		key->text = SNAP_KEY_PENDING;
		return;
	}
	*key = *first;
	if (key->type == SNAP_KEY_STACK && key->nr_frames)
		key->frames = xcopy(first->frames, key->nr_frames * sizeof(*key->frames));
}

/* Fills all of the event's @keys. Without "by", the first row with a key says which there are. */
static void read_keys(struct scanner *in, struct snap_event *event, struct snap_key *keys)
{
	bool learns = !event->nr_keys;

	for (size_t i = 0; i < event->nr_keys; i++)
		keys[i] = absent_key;
	for (bool more = scanner_enter(in, '{'); more; more = scanner_next(in, '}')) {
		const char *name = take_name(in, event->snapshot);
		int column = next_column(event, keys, name);

		if (column < 0 && learns && has_keyed_row(event)) {
			scanner_fail(in, "rows of one event have different keys");
		} else if (column < 0 && learns && room_for_name(in, event->nr_keys)) {
			column = snap_event_add_key(event, name);
			keys[column] = absent_key;
		}
		if (column >= 0)
			read_key(in, event->snapshot, &keys[column], name);
		else
			json_object_put(scanner_value(in));
	}
	for (size_t i = 0; i < event->nr_keys; i++)
		if (is_absent(&keys[i]))
			fill_absent_key(in, event, keys, i);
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

/* What a row's text says, in whatever order its members come. */
struct row_text {
	struct snap_row row;		/* without values */
	struct snap_key keys[SNAP_NAMES_MAX];
	struct json_object *values;	/* or NULL */
	const char *end;		/* "ustack_end" */
	bool has_count;
};

static struct json_object *take_object(struct scanner *in, const char *name)
{
	struct json_object *value = scanner_value(in);

	if (!value || json_object_is_type(value, json_type_object))
		return value;
	scanner_fail(in, "\"%s\" must be of type object", name);
	json_object_put(value);
	return NULL;
}

static void read_row_member(struct scanner *in, struct snap_event *event, struct row_text *text)
{
	const char *name = take_name(in, event->snapshot);
	uint64_t number;

	if (!strcmp(name, "key") && text->row.other && scanner_peek(in) == '{') {
		text->row.other = false;
		read_keys(in, event, text->keys);
	} else if (!strcmp(name, "key")) {
		json_object_put(take_object(in, name));
	} else if (!strcmp(name, "count")) {
		text->has_count = take_count(in, name, &text->row.count);
	} else if (!strcmp(name, "values")) {
		json_object_put(text->values);
		text->values = scanner_accept(in, "{}") ? NULL : take_object(in, name);
	} else if (!strcmp(name, "switched")) {
		event->switched_unknown |= !take_count(in, name, &text->row.switched);
	} else if (!strcmp(name, "ustack_pid")) {
		take_count(in, name, &number);
		text->row.ustack_pid = number;
	} else if (!strcmp(name, "ustack_files")) {
		take_count(in, name, &number);
		text->row.ustack_files = number;
	} else if (!strcmp(name, "ustack_end") && scanner_peek(in) == '"') {
		text->end = take_text(in, event->snapshot);
	} else {
		json_object_put(scanner_value(in));
	}
}

/* Rows with the same key add up, as they would from two files. */
static void read_row(struct scanner *in, struct snap_event *event)
{
	struct row_text text = { .row = { .keys = text.keys, .other = true } };
	size_t nr_columns = event->nr_values;
	struct snap_row *row;

	for (bool more = scanner_enter(in, '{'); more; more = scanner_next(in, '}'))
		read_row_member(in, event, &text);
	if (!text.has_count)
		scanner_fail(in, "a row needs a \"count\"");
	for (size_t i = 0; !text.row.other && i < event->nr_keys; i++)
		mark_cut_stack(event, i, &text.keys[i], text.end);
	row = snap_event_take_row(event, &text.row);
	nr_columns += text.values ? json_object_object_length(text.values) : 0;
	text.row.values = xcalloc(nr_columns, sizeof(*text.row.values));
	read_values(in, event, text.values, text.row.values, text.row.count);
	snap_row_merge(event, row, event, &text.row);
	for (size_t i = 0; i < event->nr_values; i++)
		histogram_release(&text.row.values[i].hist);
	free(text.row.values);
	json_object_put(text.values);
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
	if (!has_events && json_object_object_get(object, "timestamp")) {
		snapshot_free(no_free_ptr(snap));
	} else {
		if (!has_events)
			scanner_fail(in, "not a snapshot: no \"events\"; save one with --format json");
		snap->running = get_flag(in, object, "running");
		snap->elapsed_ns = get_count(in, object, "elapsed_ns");
	}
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
