// SPDX-License-Identifier: GPL-2.0
/*
 * One table for all events: a line for each row, or for an event without rows.
 * A row's further values follow on lines of their own with `count` left empty,
 * so the columns never depend on what was hit and `count` adds up to the total.
 * The records of logs are lines of the same table, with their values as keys.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "csv.h"
#include "label.h"
#include "writer.h"

#define NO_VALUES ",,,,,,,,,"

bool csv_starts_formula(struct cpt_span text)
{
	for (size_t i = 0; i < text.len; i++) {
		char first = text.text[i];

		if (first != ' ' && first != '"')
			return first == '=' || first == '+' || first == '-' || first == '@';
	}
	return false;
}

/*
 * A spreadsheet takes a cell that starts like a formula for one, quoted or not.
 * Where the list separator is ';', a cell also starts after each of those.
 */
char *csv_quote(char *to, const char *escaped)
{
	const char *end = strchr(escaped, '\0');

	*to++ = '"';
	for (const char *at = escaped; at < end; at++) {
		if ((at == escaped || at[-1] == ';') &&
		    csv_starts_formula(cpt_span_between(at, end)))
			*to++ = '\'';
		*to++ = *at;
		if (*at == '"')
			*to++ = '"';
	}
	*to++ = '"';
	return to;
}

static void add_quoted(struct buffer *line, const char *escaped)
{
	auto_string cell = xmalloc(2 * strlen(escaped) + 4);

	buffer_add(line, cell, csv_quote(cell, escaped) - cell);
}

void put_csv_text(FILE *stream, char *escaped)
{
	auto_buffer cell = {};

	add_quoted(&cell, escaped);
	fputs(cell.data, stream);
	free(escaped);
}

static bool has_cpus(const struct sheet *sheet)
{
	return sheet->out->options.per_cpu || sheet->out->has_log;
}

static bool is_fixed_column(const struct sheet *sheet, const char *name)
{
	if (sheet->counts && (name_is_among(name, "time count switched value") ||
			      name_is_among(name, "sum avg min max p50 p90 p99")))
		return true;
	return name_is_among(name, "event ustack_pid") ||
	       (sheet->out->has_log && name_is_among(name, "timestamp wall_time lost")) ||
	       (has_cpus(sheet) && !strcmp(name, "cpu"));
}

char *sheet_heading(const struct sheet *sheet)
{
	const struct output *out = sheet->out;
	struct buffer line = {};

	buffer_printf(&line, "%sevent%s", out->series ? "time," : "",
		      has_cpus(sheet) ? ",cpu" : "");
	if (out->has_log)
		buffer_printf(&line, ",timestamp%s", out->clock.is_wall ? ",wall_time" : "");
	for_each_value(name, sheet->columns->key_names, sheet->columns->nr_keys) {
		auto_string raw = xasprintf("%s%s", is_fixed_column(sheet, name) ? "key." : "",
					    name);
		auto_string escaped = escape_text(raw, NULL);

		buffer_add(&line, ",", 1);
		if (raw[strspn(raw, "abcdefghijklmnopqrstuvwxyz0123456789_.")])
			add_quoted(&line, escaped);
		else
			buffer_printf(&line, "%s", raw);
	}
	buffer_printf(&line, "%s%s%s%s", sheet->pids ? ",ustack_pid" : "",
		      out->has_log ? ",lost" : "", sheet->counts ? ",count" : "",
		      sheet->values ? ",switched,value,sum,avg,min,max,p50,p90,p99" : "");
	return line.data;
}

/* All that comes before `count`. @row and @cpu may be NULL. */
static void put_identity(const struct sheet *sheet, const struct snap_event *event,
			 const struct snap_row *row, const struct snap_cpu *cpu)
{
	FILE *stream = sheet->stream;

	if (sheet->out->series)
		fprintf(stream, "%s,", quotient(sheet->out->elapsed_ns, NS_PER_SECOND, 6).text);
	put_csv_text(stream, escape_text(event->name, NULL));
	if (has_cpus(sheet))
		fprintf(stream, ",%s", cpu ? decimal(cpu->cpu).text : "");
	if (sheet->out->has_log)
		fputs(sheet->out->clock.is_wall ? ",," : ",", stream);
	for (size_t i = 0; i < sheet->columns->nr_keys; i++) {
		int key = row ? snap_event_find_key(event, sheet->columns->key_names[i]) : -1;

		putc(',', stream);
		if (key < 0)
			continue;
		if (row->other)
			fputs("\"" OTHER_LABEL "\"", stream);
		else if (row->keys[key].type == SNAP_KEY_NUMBER)
			fputs(decimal(row->keys[key].number).text, stream);
		else
			put_csv_text(stream, key_label(&row->keys[key]));
	}
	if (sheet->pids)
		fprintf(stream, ",%s", row && row->ustack_pid ? decimal(row->ustack_pid).text : "");
	if (sheet->out->has_log)
		putc(',', stream);
}

static void put_value(FILE *stream, const struct snap_event *event, const struct snap_row *row,
		      size_t column)
{
	const struct snap_value *value = &row->values[column];

	putc(',', stream);
	put_csv_text(stream, escape_text(event->value_names[column], NULL));
	for (enum snap_measure measure = SNAP_BY_SUM; measure <= SNAP_BY_P99; measure++) {
		struct snap_order order = { measure, column };

		putc(',', stream);
		if (!snap_value_has(value, measure))
			continue;
		fputs(measure == SNAP_BY_AVG ? quotient(value->sum, value->measured, 3).text :
					       decimal(snap_row_measure(row, &order)).text, stream);
	}
	putc('\n', stream);
}

static void put_bare_count(const struct sheet *sheet, uint64_t count)
{
	fprintf(sheet->stream, ",%" PRIu64 "%s\n", count, sheet->values ? NO_VALUES : "");
}

static void put_row(const struct sheet *sheet, const struct snap_event *event,
		    const struct snap_row *row)
{
	bool switched = event->scope && !event->switched_unknown;

	if (!event->nr_values) {
		put_identity(sheet, event, row, NULL);
		put_bare_count(sheet, row->count);
	}
	for (size_t column = 0; column < event->nr_values; column++) {
		put_identity(sheet, event, row, NULL);
		fprintf(sheet->stream, ",%s,%s", column ? "" : decimal(row->count).text,
			column || !switched ? "" : decimal(row->switched).text);
		put_value(sheet->stream, event, row, column);
	}
}

static void put_event(const struct sheet *sheet, const struct snap_event *event)
{
	if (event->nr_rows) {
		for (size_t i = 0; i < event->nr_rows; i++)
			put_row(sheet, event, event->rows[i]);
	} else if (sheet->out->options.per_cpu && event->nr_cpus) {
		for (size_t i = 0; i < event->nr_cpus; i++) {
			put_identity(sheet, event, NULL, &event->cpus[i]);
			put_bare_count(sheet, event->cpus[i].count);
		}
	} else if (!sheet->out->series || snap_event_timestamp_key(event) < 0) {
		put_identity(sheet, event, NULL, NULL);
		put_bare_count(sheet, event->count);
	}
}

static void add_column(struct sheet *sheet, const char *name)
{
	if (snap_event_find_key(sheet->columns, name) < 0)
		snap_event_add_key(sheet->columns, name);
}

/* Beside a log the heading comes before any rows, so it goes by what the events say they have. */
static void plan_ahead(struct sheet *sheet, const struct snap_event *event)
{
	for_each_item(column, event->columns, event->nr_columns) {
		sheet->pids |= !strcmp(column->type, "ustack");
		sheet->values |= !event->log && !column->is_key;
		if (event->log)
			add_column(sheet, column->name);
	}
}

struct sheet sheet_plan(struct output *out, const struct snapshot *snap, struct snapshot *scratch)
{
	struct sheet sheet = {
		.out = out,
		.stream = out->file.stream,
		.columns = snapshot_event(scratch, ""),
		.counts = !out->has_log || out->series || snapshot_nr_logs(snap) < snap->nr_events,
		.values = out->series,	/* a later interval may have some */
	};

	for_each_event(event, snap) {
		if (out->has_log)
			plan_ahead(&sheet, event);
		sheet.values |= (event->scope && !event->log) || event->nr_values;
		sheet.pids |= out->series && snap_event_find_builtin(event, "ustack") >= 0;
		for (size_t j = 0; !out->has_log && j < event->nr_rows; j++)
			sheet.pids |= event->rows[j]->ustack_pid != 0;
		for_each_value(name, event->key_names, event->nr_keys)
			add_column(&sheet, name);
	}
	return sheet;
}

const char *sheet_record_end(const struct sheet *sheet)
{
	return !sheet->counts ? "" : sheet->values ? "," NO_VALUES : ",";
}

int write_csv(struct output *out, const struct snapshot *snap)
{
	auto_snapshot scratch = snapshot_new();
	struct sheet sheet = sheet_plan(out, snap, scratch);

	write_heading_once(out, sheet_heading(&sheet));
	for (size_t i = 0; i < snap->nr_events; i++)
		put_event(&sheet, snap->events[i]);
	return 0;
}
