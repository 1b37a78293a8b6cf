// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "base/util.h"
#include "snapshot.h"

/* The total of a set has its events' names as one more. */
#define KEYS_MAX (SNAP_NAMES_MAX + 1)

static const unsigned int percents[SNAP_NR_PERCENTILES] = { 50, 90, 99 };

/* The frames in @keys are interned in the event's snapshot, so their addresses stand for them. */
struct row_identity {
	const struct snap_key *keys;
	size_t nr_keys;
	uint32_t ustack_pid, ustack_files;
	bool other;
};

static struct row_identity identity_of(const struct snap_event *event, const struct snap_row *row)
{
	if (row->other)
		return (struct row_identity){ .other = true };
	return (struct row_identity){
		.keys = row->keys, .nr_keys = event->nr_keys, .ustack_pid = row->ustack_pid,
		.ustack_files = row->ustack_pid ? row->ustack_files : 0,
	};
}

static uint64_t hash_identity(const struct row_identity *identity)
{
	uint64_t hash = identity->ustack_pid;

	for_each_item(key, identity->keys, identity->nr_keys)
		if (key->type == SNAP_KEY_NUMBER)
			hash = hash_number(hash, key->number);
		else if (key->type == SNAP_KEY_TEXT)
			hash = hash_text(hash, key->text);
		else
			for (unsigned int frame = 0; frame < key->nr_frames; frame++)
				hash = hash_number(hash, (uintptr_t)key->frames[frame]);
	return hash;
}

static bool row_matches(const void *item, const void *wanted)
{
	const struct row_identity *identity = wanted;
	const struct snap_row *row = item;

	if (row->other || identity->other)
		return row->other == identity->other;
	for (size_t i = 0; i < identity->nr_keys; i++)
		if (snap_key_compare(&row->keys[i], &identity->keys[i]))
			return false;
	return row->ustack_pid == identity->ustack_pid &&
	       (!row->ustack_pid || row->ustack_files == identity->ustack_files);
}

static void free_frames(const struct snap_key *keys, size_t nr_keys)
{
	for (size_t i = 0; keys && i < nr_keys; i++)
		if (keys[i].type == SNAP_KEY_STACK)
			free(keys[i].frames);
}

void snap_key_set_text(struct snap_event *event, struct snap_key *key, const char *text)
{
	text = snapshot_intern(event->snapshot, text);
	free_frames(key, 1);
	*key = (struct snap_key){ .type = SNAP_KEY_TEXT, .text = text };
}

struct snap_row *snap_event_take_row(struct snap_event *event, const struct snap_row *like)
{
	struct row_identity identity = identity_of(event, like);
	uint64_t hash = hash_identity(&identity);
	struct snap_row *row = hash_index_find(&event->row_index, hash, row_matches, &identity);

	if (row) {
		free_frames(identity.keys, identity.nr_keys);
		return row;
	}
	row = xcalloc(1, sizeof(*row));
	row->other = identity.other;
	row->ustack_pid = identity.ustack_pid;
	row->ustack_files = identity.ustack_files;
	if (event->nr_values)
		row->values = xcalloc(event->nr_values, sizeof(*row->values));
	if (!row->other)
		row->keys = xcalloc(identity.nr_keys, sizeof(*row->keys));
	for (size_t i = 0; row->keys && i < identity.nr_keys; i++) {
		row->keys[i] = identity.keys[i];
		if (row->keys[i].type == SNAP_KEY_TEXT)
			row->keys[i].text = snapshot_intern(event->snapshot, row->keys[i].text);
	}
	*APPEND(event->rows, event->nr_rows) = row;
	hash_index_add(&event->row_index, hash, row);
	return row;
}

/* A copy of @like, whose keys are in @keys, with new arrays of frames that @event has interned. */
static struct snap_row with_own_frames(const struct snap_event *event, const struct snap_row *like,
				       struct snap_key *keys)
{
	struct snap_row copy = *like;

	copy.keys = keys;
	for (size_t i = 0; !like->other && i < event->nr_keys; i++) {
		keys[i] = like->keys[i];
		if (keys[i].type != SNAP_KEY_STACK)
			continue;
		keys[i].frames = xreallocarray(NULL, keys[i].nr_frames ?: 1, sizeof(char *));
		for (unsigned int j = 0; j < keys[i].nr_frames; j++)
			keys[i].frames[j] = snapshot_intern(event->snapshot,
							    like->keys[i].frames[j]);
	}
	return copy;
}

struct snap_row *snap_event_row_like(struct snap_event *event, const struct snap_row *like)
{
	struct snap_key keys[KEYS_MAX];
	struct snap_row copy = with_own_frames(event, like, keys);

	return snap_event_take_row(event, &copy);
}

struct snap_row *snap_event_row(struct snap_event *event, const struct snap_key *keys,
				uint32_t ustack_pid)
{
	return snap_event_row_like(event, &(struct snap_row){
		.keys = (struct snap_key *)keys, .ustack_pid = ustack_pid,
	});
}

struct snap_row *snap_event_other_row(struct snap_event *event)
{
	return snap_event_take_row(event, &(struct snap_row){ .other = true });
}

struct snap_row *snap_event_find_row(const struct snap_event *event, const struct snap_row *like)
{
	struct snap_key keys[KEYS_MAX];
	struct snap_row copy = with_own_frames(event, like, keys), *row;
	struct row_identity identity = identity_of(event, &copy);

	row = hash_index_find(&event->row_index, hash_identity(&identity), row_matches, &identity);
	free_frames(identity.keys, identity.nr_keys);
	return row;
}

static void free_keys(const struct snap_event *event, struct snap_row *row)
{
	free_frames(row->keys, event->nr_keys);
	free(no_free_ptr(row->keys));
}

static void free_row(const struct snap_event *event, struct snap_row *row)
{
	free_keys(event, row);
	for (size_t i = 0; i < event->nr_values; i++)
		histogram_release(&row->values[i].hist);
	free(row->values);
	free(row);
}

void snap_row_merge(struct snap_event *event, struct snap_row *row,
		    const struct snap_event *from_event, const struct snap_row *from)
{
	for (size_t i = 0; i < event->nr_values; i++) {
		int column = from_event == event ? (int)i :
			     snap_event_find_value(from_event, event->value_names[i]);
		struct snap_value *value = &row->values[i];

		/* Calls on a machine that lacks the counter must not thin out the average. */
		if (column >= 0 && from->values[column].supported) {
			if (!value->supported)
				value->unmeasured = row->count;
			snap_value_merge(value, &from->values[column]);
		} else if (value->supported) {
			value->unmeasured += from->count;
		}
	}
	row->count += from->count;
	row->switched += from->switched;
	row->last_hit_ns = MAX(row->last_hit_ns, from->last_hit_ns);
}

void snap_event_regroup(struct snap_event *event)
{
	size_t kept = 0;

	hash_index_clear(&event->row_index, NULL);
	for (size_t i = 0; i < event->nr_rows; i++) {
		struct snap_row *row = event->rows[i], *twin;
		struct row_identity identity = identity_of(event, row);
		uint64_t hash = hash_identity(&identity);

		twin = hash_index_find(&event->row_index, hash, row_matches, &identity);
		if (twin) {
			snap_row_merge(event, twin, event, row);
			free_row(event, row);
		} else {
			hash_index_add(&event->row_index, hash, row);
			event->rows[kept++] = row;
		}
	}
	event->nr_rows = kept;
}

void snap_event_drop_rows(struct snap_event *event,
			  bool (*drop)(const struct snap_row *row, void *context), void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < event->nr_rows; i++) {
		if (drop(event->rows[i], context))
			free_row(event, event->rows[i]);
		else
			event->rows[kept++] = event->rows[i];
	}
	event->nr_rows = kept;
	snap_event_regroup(event);
}

void snap_event_keep_first(struct snap_event *event, size_t nr_rows)
{
	for (size_t i = nr_rows; i < event->nr_rows; i++) {
		free_keys(event, event->rows[i]);
		event->rows[i]->ustack_pid = 0;
		event->rows[i]->other = true;
	}
	snap_event_regroup(event);
}

static void widen_range(struct snap_value *value, __int128 min, __int128 max)
{
	if (!value->measured || min < value->min)
		value->min = min;
	if (!value->measured || max > value->max)
		value->max = max;
}

void snap_value_record(struct snap_value *value, __int128 sample, bool with_histogram)
{
	widen_range(value, sample, sample);
	value->supported = true;
	value->has_percentiles = false;
	value->sum += sample;
	value->measured++;
	if (with_histogram)
		histogram_add(&value->hist, histogram_bucket(sample), 1);
}

void snap_value_merge(struct snap_value *into, const struct snap_value *from)
{
	if (!from->supported)
		return;
	if (from->measured) {
		widen_range(into, from->min, from->max);
		into->has_percentiles = !into->measured && from->has_percentiles;
		memcpy(into->percentiles, from->percentiles, sizeof(into->percentiles));
	}
	into->supported = true;
	into->sum += from->sum;
	into->measured += from->measured;
	into->unmeasured += from->unmeasured;
	histogram_merge(&into->hist, &from->hist);
}

double snap_value_avg(const struct snap_value *value)
{
	return value->measured ? (double)value->sum / value->measured : 0;
}

__int128 snap_value_percentile(const struct snap_value *value, size_t which)
{
	if (value->has_percentiles)
		return value->percentiles[which];
	/* Some of the merged files may have had the sum without a histogram. */
	return histogram_percentile(&value->hist, percents[which], value->min, value->max,
				    histogram_count(&value->hist) == value->measured ? &value->sum :
										       NULL);
}
