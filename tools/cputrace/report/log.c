// SPDX-License-Identifier: GPL-2.0
#include "log.h"

#define FLUSH_SIZE (256 << 10)
/* Keeps memory flat however many different values a recording has. */
#define DECODED_MAX 16384

static void forget_decoded(struct report_log *log)
{
	if (log->decoded)
		row_table_clear(&log->rows);
	snapshot_free(no_free_ptr(log->decoded));
}

/* A value is spelled as the key of a row is, so it is decoded as one. */
static const struct snap_key *decode(struct report_log *log, const struct key *key)
{
	struct snap_row **row;

	if (log->rows.nr_rows >= DECODED_MAX)
		forget_decoded(log);
	if (!log->decoded) {
		log->decoded = snapshot_new();
		snap_event_add_key(snapshot_event(log->decoded, ""), "");
		row_table_init(&log->rows, sizeof(struct snap_row *));
	}
	row = row_table_get(&log->rows, key->words, key->nr_words);
	if (!*row)
		*row = key_row(log->decoded->events[0], key->words);
	return (*row)->keys;
}

static void add_value(struct report_log *log, const struct occurrence *occurrence, size_t column,
		      struct key *key)
{
	const struct evaluation value = evaluation_of(occurrence, SLOT_KEYS + column);
	const struct expression *expression = value.expressions[CPT_BEGIN];
	const struct cpt_type *type = &expression->tree.type;
	const char *path = NULL;
	u64 number;

	if (type->shape != CPT_NUMBER || type->style != CPT_STYLE_PLAIN || type->grouping ||
	    !evaluate(&value, &number)) {
		key->nr_words = 0;
		key_add(key, &value);
		record_add_key(&log->record, 0, decode(log, key));
		return;
	}
	if (!log->numeric && cpt_expr_is_leaf(&expression->tree) &&
	    expression->leaves->op == VALUE_CGROUP)
		path = input_cgroup_path(occurrence->hits[type->at_end]->input, number);
	if (path)
		record_add(&log->record, 0, CPT_FIELD_TEXT, path, strlen(path));
	else
		record_add(&log->record, 0, type->is_signed ? CPT_FIELD_SIGNED : CPT_FIELD_UNSIGNED,
			   &number, sizeof(number));
}

void report_log_write(struct report_log *log, const struct occurrence *occurrence, struct key *key)
{
	const struct perf_sample *sample = &occurrence->hits[CPT_END]->sample;
	const struct snap_event *event = occurrence->links[CPT_BEGIN]->answer->event;

	log->record.length = 0;
	record_begin(&log->record, &(struct cpt_record){
		.cpu = sample->cpu == SAMPLE_NO_CPU ? RECORD_NO_CPU : sample->cpu,
		.timestamp = sample->time,
	});
	record_add(&log->record, 0, CPT_FIELD_TEXT, event->name, strlen(event->name));
	for (size_t i = 0; i < event->nr_columns; i++)
		add_value(log, occurrence, i, key);
	records_put(log->writer, record_at(log->record.data, 0));
	if (records_pending(log->writer) >= FLUSH_SIZE && records_flush(log->writer))
		log->has_failed = true;
}

int report_log_close(struct report_log *log)
{
	int err = records_flush(log->writer);

	records_close(log->writer);
	buffer_release(&log->record);
	forget_decoded(log);
	return err;
}
