// SPDX-License-Identifier: GPL-2.0
/* The module's JSON: a line for each event and each row, or one line for all in a stream. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "label.h"
#include "writer.h"

static void put_name(FILE *stream, size_t position, const char *name)
{
	if (position)
		fputs(", ", stream);
	put_json_string(stream, name);
	fputs(": ", stream);
}

static void put_number(FILE *stream, const char *name, __int128 number)
{
	fprintf(stream, ", \"%s\": %s", name, decimal(number).text);
}

static void put_unless_zero(FILE *stream, const char *name, uint64_t number)
{
	if (number)
		put_number(stream, name, number);
}

static void put_unless_null(FILE *stream, const char *name, const char *text)
{
	if (!text)
		return;
	put_name(stream, 1, name);
	put_json_string(stream, text);
}

static void put_strings(FILE *stream, const char *const *strings, size_t count)
{
	putc('[', stream);
	for (size_t i = 0; i < count; i++) {
		if (i)
			fputs(", ", stream);
		put_json_string(stream, strings[i]);
	}
	putc(']', stream);
}

static void put_value(FILE *stream, const struct snap_value *value)
{
	if (!value->supported) {
		fputs("null", stream);
		return;
	}
	fprintf(stream, "{\"sum\": %s, \"avg\": %s", decimal(value->sum).text,
		quotient(value->sum, value->measured, 3).text);
	put_number(stream, "min", value->min);
	put_number(stream, "max", value->max);
	put_unless_zero(stream, "unmeasured", value->unmeasured);
	if (value->hist.nr_bins) {
		for (size_t i = 0; i < SNAP_NR_PERCENTILES; i++)
			put_number(stream, snap_measure_name(SNAP_BY_P50 + i),
				   snap_value_percentile(value, i));
		fputs(", \"hist\": [", stream);
		for (size_t i = 0; i < value->hist.nr_bins; i++) {
			const struct histogram_bin *bin = &value->hist.bins[i];

			fprintf(stream, "%s{\"min\": %s, \"max\": %s, \"count\": %" PRIu64 "}",
				i ? ", " : "", decimal(histogram_bucket_min(bin->bucket)).text,
				decimal(histogram_bucket_max(bin->bucket)).text, bin->count);
		}
		putc(']', stream);
	}
	putc('}', stream);
}

void put_json_key(FILE *stream, const struct snap_event *event, const struct snap_row *row)
{
	if (row->other) {
		fputs("null", stream);
		return;
	}
	putc('{', stream);
	for (size_t i = 0; i < event->nr_keys; i++) {
		const struct snap_key *key = &row->keys[i];

		put_name(stream, i, event->key_names[i]);
		if (key->type == SNAP_KEY_NUMBER)
			fputs(decimal(key->number).text, stream);
		else if (key->type == SNAP_KEY_STACK)
			put_strings(stream, key->frames, key->nr_frames);
		else if (event->open_rows && !strcmp(key->text, SNAP_KEY_PENDING))
			fputs("null", stream);
		else
			put_json_string(stream, key->text);
	}
	putc('}', stream);
}

static void put_row(FILE *stream, const struct snap_event *event, const struct snap_row *row)
{
	fputs("{\"key\": ", stream);
	put_json_key(stream, event, row);
	put_unless_zero(stream, "ustack_pid", row->ustack_pid);
	put_number(stream, "count", row->count);
	if (event->scope)
		fprintf(stream, ", \"switched\": %s",
			event->switched_unknown ? "null" : decimal(row->switched).text);
	fputs(", \"values\": {", stream);
	for (size_t i = 0; i < event->nr_values; i++) {
		put_name(stream, i, event->value_names[i]);
		put_value(stream, &row->values[i]);
	}
	fputs("}}", stream);
}

static void put_stats(FILE *stream, const struct snap_event *event)
{
	put_number(stream, "elapsed_ns", event->elapsed_ns);
	put_number(stream, "hits", event->hits);
	put_number(stream, "filtered", event->filtered);
	put_number(stream, "open", event->open);
	fputs(", \"lost\": {", stream);
	for (size_t i = 0; i < event->nr_lost; i++) {
		put_name(stream, i, event->lost[i].reason);
		fputs(decimal(event->lost[i].count).text, stream);
	}
	fprintf(stream, "}, \"missed\": %s",
		event->missed_unknown ? "null" : decimal(event->missed).text);
	put_number(stream, "unmatched", event->unmatched);
	put_number(stream, "count", event->count);
	fputs(", \"cpus\": {", stream);
	for (size_t i = 0; i < event->nr_cpus; i++)
		fprintf(stream, "%s\"%u\": %" PRIu64, i ? ", " : "", event->cpus[i].cpu,
			event->cpus[i].count);
	putc('}', stream);
}

static void put_columns(FILE *stream, const struct snap_event *event)
{
	fputs(", \"columns\": [", stream);
	for (size_t i = 0; i < event->nr_columns; i++) {
		const struct snap_column *column = &event->columns[i];

		fprintf(stream, "%s{\"name\": ", i ? ", " : "");
		put_json_string(stream, column->name);
		put_unless_null(stream, "role",
				event->log ? "show" : column->is_key ? "key" : "value");
		put_unless_null(stream, "value", column->value);
		put_unless_null(stream, "type", column->type);
		putc('}', stream);
	}
	putc(']', stream);
}

static void put_extras(FILE *stream, const struct snap_event *event)
{
	put_unless_zero(stream, "unfollowed", event->unfollowed);
	put_unless_zero(stream, "hz", event->hz);
	put_unless_zero(stream, "period", event->period);
	if (event->hz || event->period || event->throttled)
		put_number(stream, "throttled", event->throttled);
	put_unless_zero(stream, "max_open", event->max_open);
	if (event->scope)
		put_number(stream, "oldest_open_ns", event->oldest_open_ns);
	if (event->open_rows)
		fputs(", \"open_rows\": true", stream);
	if (event->jit)
		fprintf(stream, ", \"jit\": %s", event->jit == SNAP_JIT_ON ? "true" : "false");
	if (event->nr_keys) {
		put_name(stream, 1, "by");
		put_strings(stream, event->key_names, event->nr_keys);
	}
	if (event->nr_columns)
		put_columns(stream, event);
	put_unless_zero(stream, "max_rows", event->max_rows);
	put_unless_null(stream, "note", event->note);
}

static void put_event(FILE *stream, const struct snap_event *event, const char *before_row)
{
	fputs("{\"name\": ", stream);
	put_json_string(stream, event->name);
	put_unless_null(stream, "kind", event->log ? "log" : event->scope ? "scope" : "count");
	put_unless_null(stream, "source", event->source);
	put_unless_null(stream, "set", event->set);
	put_unless_null(stream, "state", event->state);
	put_unless_null(stream, "error", event->error);
	put_unless_null(stream, "tap", event->tap);
	put_stats(stream, event);
	put_extras(stream, event);
	fputs(", \"rows\": [", stream);
	for (size_t i = 0; i < event->nr_rows; i++) {
		fprintf(stream, "%s%s", i ? "," : "", before_row);
		put_row(stream, event, event->rows[i]);
	}
	fputs("]}", stream);
}

static void put_cell(FILE *stream, const struct summary_column *column, double number)
{
	if (isfinite(number))
		fprintf(stream, "%.*f", column->has_fraction ? 3 : 0, number);
	else
		fputs("null", stream);
}

static void put_table(FILE *stream, const struct summary_result *table, const char *before_row)
{
	const struct summary *summary = table->summary;

	fputs("{\"name\": ", stream);
	put_json_string(stream, summary->name);
	fputs(", \"rows\": [", stream);
	for_each_item(row, table->rows, table->nr_rows) {
		fprintf(stream, "%s%s{\"key\": ", row > table->rows ? "," : "", before_row);
		put_json_key(stream, table->joined, row->row);
		put_unless_zero(stream, "ustack_pid", row->row->ustack_pid);
		fputs(", \"values\": {", stream);
		for (size_t i = 0; i < summary->nr_columns; i++) {
			put_name(stream, i, summary->columns[i].name);
			put_cell(stream, &summary->columns[i], row->cells[i]);
		}
		fputs("}}", stream);
	}
	fputs("]}", stream);
}

int write_json(struct output *out, const struct snapshot *snap)
{
	bool is_one_line = out->series || out->has_log;
	FILE *stream = out->file.stream;

	fprintf(stream, "{\"version\": %d, \"running\": %s", SNAPSHOT_VERSION,
		snap->running ? "true" : "false");
	put_number(stream, "elapsed_ns", snap->elapsed_ns);
	fputs(", \"events\": [", stream);
	for (size_t i = 0; i < snap->nr_events; i++) {
		fprintf(stream, "%s%s", i ? "," : "", is_one_line ? "" : "\n  ");
		put_event(stream, snap->events[i], is_one_line ? "" : "\n    ");
	}
	for (size_t i = 0; i < out->nr_tables; i++) {
		fprintf(stream, "%s%s", i ? "," : "], \"tables\": [", is_one_line ? "" : "\n  ");
		put_table(stream, &out->tables[i], is_one_line ? "" : "\n    ");
	}
	fputs("]}\n", stream);
	return 0;
}
