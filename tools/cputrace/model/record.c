// SPDX-License-Identifier: GPL-2.0
#include "record.h"

size_t record_begin(struct buffer *block, const struct cpt_record *header)
{
	struct cpt_record bare = *header;

	bare.size = sizeof(bare);
	bare.nr_fields = 0;
	buffer_add(block, (const char *)&bare, sizeof(bare));
	return block->length - sizeof(bare);
}

static void begin_field(struct buffer *block, enum cpt_field_type type, size_t size)
{
	struct cpt_record_field field = { .type = type, .size = size };

	buffer_add(block, (const char *)&field, sizeof(field));
}

static void end_field(struct buffer *block, size_t offset)
{
	static const char padding[8];
	struct cpt_record *record;

	buffer_add(block, padding, -block->length % sizeof(padding));
	record = (struct cpt_record *)(block->data + offset);
	record->size = block->length - offset;
	record->nr_fields++;
}

void record_add(struct buffer *block, size_t offset, enum cpt_field_type type, const void *data,
		size_t size)
{
	begin_field(block, type, size);
	buffer_add(block, data, size);
	end_field(block, offset);
}

static void add_stack(struct buffer *block, size_t offset, const struct snap_key *key)
{
	size_t size = 0;

	for_each_value(frame, key->frames, key->nr_frames)
		size += strlen(frame) + 1;
	begin_field(block, CPT_FIELD_STACK, size);
	for_each_value(frame, key->frames, key->nr_frames)
		buffer_add(block, frame, strlen(frame) + 1);
	end_field(block, offset);
}

void record_add_key(struct buffer *block, size_t offset, const struct snap_key *key)
{
	if (key->type == SNAP_KEY_NUMBER)
		record_add(block, offset, key->number < 0 ? CPT_FIELD_SIGNED : CPT_FIELD_UNSIGNED,
			   &(uint64_t){ key->number }, sizeof(uint64_t));
	else if (key->type == SNAP_KEY_TEXT)
		record_add(block, offset, CPT_FIELD_TEXT, key->text, strlen(key->text));
	else
		add_stack(block, offset, key);
}
