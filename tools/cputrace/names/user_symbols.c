// SPDX-License-Identifier: GPL-2.0
/* A tracker names stacks, so each address goes to it as a stack of one frame. */
#include <stdio.h>
#include <stdlib.h>

#include "lang/type.h"
#include "symbol/image.h"
#include "user_symbols.h"

enum { KEY_PLACE, KEY_COMM, KEY_STACK, NR_KEYS };

struct place {
	struct snap_event *event;
	struct snap_key *key;
};

/* The rows of @stacks each have the position of their key among @places. */
struct batch {
	struct snap_event *stacks;
	struct place *places;
	size_t count;
};

static void add_key(struct batch *batch, struct snap_event *event, struct snap_row *row,
		    size_t column)
{
	int comm = snap_event_find_builtin(event, "comm");
	struct snap_key *key = &row->keys[column];
	struct cpt_user_address user;
	auto_string address = NULL;
	const char *frame;
	struct snap_key keys[NR_KEYS] = {
		[KEY_PLACE] = { .type = SNAP_KEY_NUMBER, .number = batch->count },
		[KEY_COMM] = comm < 0 ? (struct snap_key){} : row->keys[comm],
		[KEY_STACK] = { .type = SNAP_KEY_STACK, .nr_frames = 1, .frames = &frame },
	};

	if (key->type != SNAP_KEY_TEXT ||
	    sscanf(key->text, CPT_USER_ADDRESS_FORMAT, &user.address, &user.pid) != 2)
		return;
	address = xasprintf("0x%llx", user.address);
	frame = address;
	snap_event_row(batch->stacks, keys, user.pid)->count = row->count;
	batch->places = must_grow(batch->places, batch->count, sizeof(*batch->places));
	batch->places[batch->count++] = (struct place){ event, key };
}

static bool has_user_symbol(const struct snap_event *event, size_t column)
{
	return column < event->nr_columns && event->columns[column].is_key &&
	       !strcmp(event->columns[column].type, "usymbol");
}

/* Returns whether the event has such a key. */
static bool add_event(struct batch *batch, struct snap_event *event)
{
	size_t before = batch->count;

	for (size_t column = 0; column < event->nr_keys; column++) {
		if (!has_user_symbol(event, column))
			continue;
		/* The tracker keeps the mappings that an open pair of sources may still need. */
		if (strstr(event->source, "..") &&
		    event->oldest_open_ns > batch->stacks->oldest_open_ns)
			batch->stacks->oldest_open_ns = event->oldest_open_ns;
		for_each_row(row, event)
			if (row->keys)
				add_key(batch, event, row, column);
	}
	return batch->count > before;
}

void user_symbols_name(struct tracker *tracker, struct snapshot *snap)
{
	auto_snapshot stacks = snapshot_new();
	struct batch batch = { .stacks = snapshot_event(stacks, "begin..end") };
	bool *is_changed = xcalloc(snap->nr_events + 1, sizeof(*is_changed));

	snap_event_add_key(batch.stacks, "place");
	snap_event_add_key(batch.stacks, "comm");
	snap_event_add_key(batch.stacks, "ustack");
	for (size_t i = 0; i < snap->nr_events; i++)
		is_changed[i] = add_event(&batch, snap->events[i]);
	if (batch.count || tracker)
		tracker_name_stacks(tracker, stacks);
	for (size_t i = 0; i < batch.count; i++) {
		const struct snap_row *row = batch.stacks->rows[i];
		const struct place *place = &batch.places[row->keys[KEY_PLACE].number];
		const char *name = row->keys[KEY_STACK].frames[0];

		if (!row->ustack_pid && !starts_with(name, "0x") &&
		    strcmp(name, unmapped_symbol.name))
			snap_key_set_text(place->event, place->key, name);
	}
	for (size_t i = 0; i < snap->nr_events; i++)
		if (is_changed[i])
			snap_event_regroup(snap->events[i]);
	free(is_changed);
	free(batch.places);
}
