// SPDX-License-Identifier: GPL-2.0
/* Rows are most of a snapshot, so all but their values are read without json-c's tree. */
#include "read_row.h"

#include "cut_stack.h"
#include "read_members.h"

#define USUAL_FRAMES 32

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

	if (to_type(in, value, name, json_type_object))
		return value;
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

void read_row(struct scanner *in, struct snap_event *event)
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
