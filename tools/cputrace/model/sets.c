// SPDX-License-Identifier: GPL-2.0
#include "sets.h"

struct known_group {
	size_t position;
	char question[];
};

static void add_word(struct buffer *text, const char *word)
{
	buffer_add(text, word, strlen(word));
	buffer_add(text, "\n", 1);
}

/* Two lines may name one glob, and so one set. Their events share a table only if they fit it. */
static void describe_question(struct buffer *text, const struct snap_event *event)
{
	text->length = 0;
	add_word(text, event->set);
	add_word(text, event->log ? "log" : event->scope ? "scope" : "count");
	add_word(text, event->open_rows ? "open" : "");
	for_each_value(name, event->key_names, event->nr_keys)
		add_word(text, name);
	for_each_item(column, event->columns, event->nr_columns)
		add_word(text, column->name);
}

static bool asks(const void *item, const void *question)
{
	return !strcmp(((const struct known_group *)item)->question, question);
}

static struct snap_event *new_total(struct snapshot *totals, const struct snap_event *first)
{
	auto_string name = xstrdup(first->set);
	struct snap_event *total;

	for (int n = 2; snapshot_find(totals, name); n++) {
		free(name);
		name = xasprintf("%s~%d", first->set, n);
	}
	total = snapshot_event(totals, name);
	total->set = snapshot_intern(totals, first->set);
	total->scope = first->scope;
	total->log = first->log;
	total->open_rows = first->open_rows;
	return total;
}

static struct event_group *group_of(struct event_groups *groups, struct hash_index *index,
				    const struct buffer *question, const struct snap_event *event)
{
	uint64_t hash = hash_text(0, question->data);
	struct known_group *known = hash_index_find(index, hash, asks, question->data);

	if (!known) {
		known = xmalloc(sizeof(*known) + question->length + 1);
		known->position = groups->count;
		memcpy(known->question, question->data, question->length + 1);
		hash_index_add(index, hash, known);
		APPEND(groups->items, groups->count)->total = new_total(groups->totals, event);
	}
	return &groups->items[known->position];
}

struct event_groups event_groups_of(const struct snapshot *snap)
{
	struct event_groups groups = { .totals = snapshot_new() };
	struct hash_index index = {};
	auto_buffer question = {};

	for_each_event(event, snap) {
		struct event_group *group;

		if (event->set) {
			describe_question(&question, event);
			group = group_of(&groups, &index, &question, event);
			snap_event_add_figures(group->total, event, SNAP_MERGE_BESIDE);
		} else {
			group = APPEND(groups.items, groups.count);
		}
		*APPEND(group->members, group->nr_members) = event;
	}
	hash_index_clear(&index, free);
	return groups;
}

void event_groups_release(struct event_groups *groups)
{
	for_each_item(group, groups->items, groups->count)
		free(group->members);
	free(groups->items);
	snapshot_free(groups->totals);
}

static void gather_row(struct snap_event *total, const struct snap_event *member,
		       const struct snap_row *row, struct snap_key *keys)
{
	struct snap_row *sum;

	keys[0] = (struct snap_key){ SNAP_KEY_TEXT, .text = member->name };
	for (size_t i = 0; !row->other && i < member->nr_keys; i++)
		keys[1 + i] = row->keys[i];
	sum = row->other ? snap_event_other_row(total) :
			   snap_event_row(total, keys, row->ustack_pid);
	snap_row_merge(total, sum, member, row);
}

void event_group_gather_rows(const struct event_group *group)
{
	const struct snap_event *first = group->members[0];
	struct snap_key *keys AUTO_FREE = xcalloc(1 + first->nr_keys, sizeof(*keys));
	struct snap_event *total = group->total;

	snap_event_add_key(total, "EVENT");
	for_each_value(name, first->key_names, first->nr_keys)
		snap_event_add_key(total, name);
	for_each_value(member, group->members, group->nr_members) {
		for_each_value(name, member->value_names, member->nr_values)
			snap_event_add_value(total, name);
		for_each_row(row, member)
			if (row->count)
				gather_row(total, member, row, keys);
	}
}
