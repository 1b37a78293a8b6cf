// SPDX-License-Identifier: GPL-2.0
/*
 * pprof's profile.proto, compressed with gzip. Each stack is a sample with its
 * count and its sums, and the event and the plain keys as labels. The few
 * messages needed are varints and nested bytes alone, so they are encoded here.
 */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"
#include "stacks.h"
#include "writer.h"

enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

/* Field numbers, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
	PROFILE_FUNCTION, PROFILE_STRING, PROFILE_DURATION = 10, PROFILE_DEFAULT_TYPE = 14,
};

enum { PAIR_FIRST = 1, PAIR_SECOND };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7 };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1 };
enum { FUNCTION_ID = 1, FUNCTION_NAME };

#define ONLY_MAPPING 1
#define GZIP_WINDOW (MAX_WBITS + 16)

struct string {
	uint64_t number;	/* also the id of the function and location of that name */
	bool is_function;
	char text[];
};

struct profile {
	struct buffer message;
	struct hash_index strings;
	struct snap_event *columns;	/* has the values of all events */
	bool cpu_time;			/* a column for the time that samples stand for */
};

static void add_varint(struct buffer *message, uint64_t number)
{
	char bytes[10];
	size_t length = 0;

	for (; number >= 0x80; number >>= 7)
		bytes[length++] = number | 0x80;
	bytes[length++] = number;
	buffer_add(message, bytes, length);
}

static void add_number(struct buffer *message, int field, uint64_t number)
{
	add_varint(message, field << 3 | WIRE_VARINT);
	add_varint(message, number);
}

static void add_bytes(struct buffer *message, int field, const char *bytes, size_t length)
{
	add_varint(message, field << 3 | WIRE_BYTES);
	add_varint(message, length);
	buffer_add(message, bytes, length);
}

/* Leaves @inner empty. */
static void add_message(struct buffer *message, int field, struct buffer *inner)
{
	add_bytes(message, field, inner->data ?: "", inner->length);
	buffer_release(inner);
}

static bool string_is(const void *item, const void *text)
{
	return !strcmp(((const struct string *)item)->text, text);
}

static struct string *intern(struct profile *profile, const char *raw)
{
	uint64_t hash = hash_text(0, raw);
	struct string *string = hash_index_find(&profile->strings, hash, string_is, raw);
	size_t size = strlen(raw) + 1;
	auto_string escaped = NULL;

	if (string)
		return string;
	string = xcalloc(1, sizeof(*string) + size);
	string->number = profile->strings.nr_items;
	memcpy(string->text, raw, size);
	hash_index_add(&profile->strings, hash, string);
	escaped = escape_text(raw, NULL);
	add_bytes(&profile->message, PROFILE_STRING, escaped, strlen(escaped));
	return string;
}

/* Adds a ValueType or a Label message; each is two indexes into the string table. */
static void add_pair(struct profile *profile, struct buffer *message, int field, const char *first,
		     const char *second)
{
	struct buffer pair = {};

	add_number(&pair, PAIR_FIRST, intern(profile, first)->number);
	add_number(&pair, PAIR_SECOND, intern(profile, second)->number);
	add_message(message, field, &pair);
}

static uint64_t location_of(struct profile *profile, const char *name)
{
	struct string *string = intern(profile, name);
	struct buffer inner = {}, line = {};

	if (string->is_function)
		return string->number;
	string->is_function = true;
	add_number(&inner, FUNCTION_ID, string->number);
	add_number(&inner, FUNCTION_NAME, string->number);
	add_message(&profile->message, PROFILE_FUNCTION, &inner);

	add_number(&line, LINE_FUNCTION, string->number);
	add_number(&inner, LOCATION_ID, string->number);
	add_number(&inner, LOCATION_MAPPING, ONLY_MAPPING);
	add_message(&inner, LOCATION_LINE, &line);
	add_message(&profile->message, PROFILE_LOCATION, &inner);
	return string->number;
}

static void add_amount(struct buffer *values, __int128 number)
{
	number = MIN(number, INT64_MAX);
	add_varint(values, number < INT64_MIN ? INT64_MIN : number);
}

static bool samples_time(const struct snap_event *event)
{
	return (event->hz || event->period) && (starts_with(event->source, "cpu-clock") ||
						starts_with(event->source, "task-clock"));
}

static void add_amounts(struct profile *profile, struct buffer *sample,
			const struct weighted_stack *stack)
{
	const struct snap_event *event = stack->event;
	uint64_t count = stack->row ? stack->row->count : event->count;
	struct buffer values = {};

	add_amount(&values, count);
	if (profile->cpu_time && !samples_time(event))
		add_amount(&values, 0);
	else if (profile->cpu_time)
		add_amount(&values, event->hz ? (__int128)count * NS_PER_SECOND / event->hz :
						(__int128)count * (event->period & INT64_MAX));
	for (size_t i = 0; i < profile->columns->nr_values; i++) {
		int column = snap_event_find_value(event, profile->columns->value_names[i]);

		add_amount(&values, stack->row && column >= 0 ? stack->row->values[column].sum : 0);
	}
	add_message(sample, SAMPLE_VALUES, &values);
}

static void add_sample(const struct weighted_stack *stack, void *context)
{
	const struct snap_key *keys = stack->row ? stack->row->keys : NULL;
	size_t keys_end = stack->first_key + stack->nr_keys;
	struct buffer sample = {}, locations = {};
	struct profile *profile = context;

	/* Keys that are not stacks become frames only if the row has no stack. */
	for (size_t i = stack->nr_frames; i--;)
		if (keys_end == stack->nr_frames || i < stack->first_key || i >= keys_end)
			add_varint(&locations, location_of(profile, stack->frames[i].name));
	add_message(&sample, SAMPLE_LOCATIONS, &locations);
	add_amounts(profile, &sample, stack);
	add_pair(profile, &sample, SAMPLE_LABEL, "event", stack->event->name);
	for (size_t i = 0; keys && i < stack->event->nr_keys; i++) {
		const char *name = stack->event->key_names[i];

		/* As text, since pprof drops a numeric label of 0 and scales the others. */
		if (keys[i].type == SNAP_KEY_NUMBER)
			add_pair(profile, &sample, SAMPLE_LABEL, name,
				 decimal(keys[i].number).text);
		else if (keys[i].type == SNAP_KEY_TEXT)
			add_pair(profile, &sample, SAMPLE_LABEL, name, keys[i].text);
	}
	add_message(&profile->message, PROFILE_SAMPLE, &sample);
}

static void add_types(struct profile *profile, const struct snapshot *snap, const char *sort)
{
	struct buffer *message = &profile->message;
	const char *preferred = NULL;

	for_each_event(event, snap) {
		struct snap_order order = weight_order(event, sort);

		profile->cpu_time |= samples_time(event);
		for (size_t j = 0; j < event->nr_values; j++)
			snap_event_add_value(profile->columns, event->value_names[j]);
		if (!preferred && order.measure >= SNAP_BY_SUM)
			preferred = event->value_names[order.column];
	}
	add_pair(profile, message, PROFILE_SAMPLE_TYPE, "samples", "count");
	if (profile->cpu_time)
		add_pair(profile, message, PROFILE_SAMPLE_TYPE, "cpu", "nanoseconds");
	for_each_value(name, profile->columns->value_names, profile->columns->nr_values)
		add_pair(profile, message, PROFILE_SAMPLE_TYPE, name,
			 is_time(name) ? "nanoseconds" : "count");
	if (!preferred)
		preferred = profile->cpu_time && !sort ? "cpu" : "samples";
	add_number(message, PROFILE_DEFAULT_TYPE, intern(profile, preferred)->number);
}

/* One mapping with has_functions set, so that pprof does not look for a binary to symbolize. */
static void add_mapping(struct profile *profile)
{
	struct buffer mapping = {};

	add_number(&mapping, MAPPING_ID, ONLY_MAPPING);
	add_number(&mapping, MAPPING_FILE, intern(profile, "cputrace")->number);
	add_number(&mapping, MAPPING_HAS_FUNCTIONS, true);
	add_message(&profile->message, PROFILE_MAPPING, &mapping);
}

static int put_gzip(FILE *stream, const struct buffer *message)
{
	z_stream zip = { .next_in = (Bytef *)message->data, .avail_in = message->length };
	unsigned char chunk[16384];
	int state;

	if (zip.avail_in != message->length)
		return fail("the profile is too large for pprof; ask for less with --top");
	if (deflateInit2(&zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		return fail("out of memory");
	do {
		zip.next_out = chunk;
		zip.avail_out = sizeof(chunk);
		state = deflate(&zip, Z_FINISH);
		fwrite(chunk, 1, sizeof(chunk) - zip.avail_out, stream);
	} while (state == Z_OK);
	deflateEnd(&zip);
	return state == Z_STREAM_END ? 0 : fail("cannot compress the profile");
}

int write_pprof(struct output *out, const struct snapshot *snap)
{
	auto_snapshot scratch = snapshot_new();
	struct profile profile = { .columns = snapshot_event(scratch, "") };
	int result;

	intern(&profile, "");
	add_types(&profile, snap, out->options.sort);
	add_mapping(&profile);
	add_number(&profile.message, PROFILE_DURATION, snap->elapsed_ns);
	visit_stacks(snap, out->options.sort, add_sample, &profile);
	result = put_gzip(out->file.stream, &profile.message);

	hash_index_clear(&profile.strings, free);
	free(profile.message.data);
	return result;
}
