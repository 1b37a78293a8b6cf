/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of logs, in the module's binary form. Recordings are put into the same form, so
 * one writer prints both. A block is whole records in a row, aligned to 8 bytes.
 */
#ifndef CPUTRACE_MODEL_RECORD_H
#define CPUTRACE_MODEL_RECORD_H

#include "lang/bounds.h"
#include "lang/record.h"
#include "snapshot.h"

/* The CPU of a sample that was recorded without one, or of a loss that no ring placed. */
#define RECORD_NO_CPU UINT32_MAX
/* The event's name, and its values. */
#define RECORD_FIELDS_MAX (1 + CPT_SHOW_MAX)

static inline const struct cpt_record *record_at(const char *block, size_t offset)
{
	return (const struct cpt_record *)(block + offset);
}

/* Declares @record. The sizes of the records must have been checked. */
#define for_each_record(record, block, length) \
	for (const struct cpt_record *record = record_at(block, 0); \
	     record != record_at(block, length); \
	     record = record_at((const char *)record, record->size))

static inline size_t field_span(size_t size)
{
	return sizeof(struct cpt_record_field) + (size + 7) / 8 * 8;
}

/* Points @fields at those of @record. False if it has none, or they do not lie within it. */
static inline bool record_split(const struct cpt_record *record,
				const struct cpt_record_field *fields[RECORD_FIELDS_MAX])
{
	size_t offset = sizeof(*record), count = record->nr_fields;

	if (!count || count > RECORD_FIELDS_MAX)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (offset + sizeof(**fields) > record->size)
			return false;
		fields[i] = (const struct cpt_record_field *)((const char *)record + offset);
		offset += field_span(fields[i]->size);
	}
	return offset <= record->size;
}

/* Appends @header without any fields, and returns its offset for the next two. */
size_t record_begin(struct buffer *block, const struct cpt_record *header);
/* Both add a field to the record at @offset, which must be the last. */
void record_add(struct buffer *block, size_t offset, enum cpt_field_type type, const void *data,
		size_t size);
void record_add_key(struct buffer *block, size_t offset, const struct snap_key *key);

#endif
