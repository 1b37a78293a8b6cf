// SPDX-License-Identifier: GPL-2.0
/* The tables of questions as text, followed by the events that no table shows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "label.h"
#include "remarks.h"
#include "table.h"
#include "writer.h"

/* Of a column of a line for each interval, which cannot wait to see the later numbers. */
#define LINE_WIDTH 10
#define EXACT_BYTES_MAX 1e6

static struct figure cell_text(const struct summary_column *column, double number)
{
	static const char units[] = "KMGTPE";
	struct figure figure = { "-" };
	int unit = 0;

	if (!(fabs(number) < 1e30))
		return figure;
	if (is_time(column->name))
		return duration(number);
	if (!strstr(column->name, "bytes") || fabs(number) < EXACT_BYTES_MAX) {
		snprintf(figure.text, sizeof(figure.text), "%.*f",
			 column->has_fraction && fabs(number) < 1000 ? 2 : 0, number);
		return figure;
	}
	for (number /= 1024; fabs(number) >= 1024 && units[unit + 1]; number /= 1024)
		unit++;
	snprintf(figure.text, sizeof(figure.text), "%.1f%ciB", number, units[unit]);
	return figure;
}

static void print_line(struct output *out, const struct summary_result *result)
{
	const struct summary *summary = result->summary;
	struct buffer heading = {};
	auto_buffer line = {};
	char time[64];

	if (out->options.wall_clock) {
		log_clock_update(&out->clock);
		*log_clock_put(&out->clock, time, monotonic_ns()) = '\0';
	} else {
		snprintf(time, sizeof(time), "%*.3f", LINE_WIDTH, out->elapsed_ns / 1e9);
	}
	buffer_printf(&heading, "%*s", (int)strlen(time), "TIME");
	buffer_printf(&line, "%s", time);
	for (size_t i = 0; i < summary->nr_columns; i++) {
		auto_string name = escape_text(summary->columns[i].name, NULL);
		int width = MAX(LINE_WIDTH, text_width(name));

		buffer_printf(&heading, "  %*s", width, name);
		buffer_printf(&line, "  %*s", width,
			      cell_text(&summary->columns[i], result->rows->cells[i]).text);
	}
	write_heading_once(out, heading.data);
	print_styled(&out->file, STYLE_PLAIN, "%s", line.data);
}

static bool is_stack(const struct summary_result *result, size_t key)
{
	for_each_row(row, result->joined)
		if (row->keys)
			return row->keys[key].type == SNAP_KEY_STACK;
	return false;
}

static void print_table(struct output *out, const struct summary_result *result)
{
	size_t nr_shown = MIN(result->nr_rows, out->options.top ?: result->nr_rows);
	const struct summary *summary = result->summary;
	const struct snap_event *joined = result->joined;
	auto_string title = escape_text(summary->name, NULL);
	struct table table = {};
	bool has_stacks = false;

	print_styled(&out->file, STYLE_HEADING, "# %s", title);
	for_each_item(column, summary->columns, summary->nr_columns)
		table_take(&table, ALIGN_RIGHT, escape_text(column->name, NULL));
	for (size_t i = 0; i < joined->nr_keys; i++) {
		has_stacks |= is_stack(result, i);
		if (!is_stack(result, i))
			table_take(&table, ALIGN_LEFT, escape_text(joined->key_names[i], NULL));
	}
	table_end_line(&table, STYLE_FAINT);
	for (size_t i = 0; i < result->nr_rows; i++) {
		const struct summary_row *row = &result->rows[i];

		/* (other) is last whatever its size, and may be larger than any row shown. */
		if (i >= nr_shown && !row->row->other)
			continue;
		nr_shown += i >= nr_shown;
		if (i && has_stacks)
			table_end_line(&table, STYLE_PLAIN);
		for (size_t j = 0; j < summary->nr_columns; j++)
			table_add(&table, ALIGN_RIGHT,
				  cell_text(&summary->columns[j], row->cells[j]).text);
		table_add_keys(&table, joined, row->row);
		table_end_line(&table, STYLE_PLAIN);
		table_add_stacks(&table, joined, row->row);
	}
	table_print(&table, &out->file);
	if (nr_shown < result->nr_rows)
		print_styled(&out->file, STYLE_FAINT,
			     "# not shown: %zu of %zu rows; --top 0 shows all",
			     result->nr_rows - nr_shown, result->nr_rows);
}

static bool is_in_a_table(const struct output *out, const struct snap_event *event)
{
	for_each_item(result, out->tables, out->nr_tables)
		if (summary_reads(result->summary, event))
			return true;
	return false;
}

static void print_trouble(struct output *out, const struct snap_event *event)
{
	auto_string line = describe_trouble(event), name = escape_text(event->name, NULL);
	uint64_t unmeasured = 0;

	if (line)
		print_styled(&out->file, STYLE_WARNING, "# %s", line);
	for_each_row(row, event)
		for (size_t i = 0; i < event->nr_values; i++)
			unmeasured += row->values[i].unmeasured;
	if (unmeasured)
		print_styled(&out->file, STYLE_WARNING, "# %s: %s values could not be read", name,
			     decimal(unmeasured).text);
}

int write_tables_text(struct output *out, const struct snapshot *snap)
{
	auto_snapshot rest = snapshot_new();
	bool is_one_line;

	rest->running = snap->running;
	rest->elapsed_ns = snap->elapsed_ns;
	for_each_event(event, snap)
		if (!is_in_a_table(out, event) && !event->log)
			snapshot_merge_event(rest, event, SNAP_MERGE_BESIDE);
	is_one_line = out->series && out->nr_tables == 1 && !out->tables->joined->nr_keys &&
		      !rest->nr_events && !out->has_log;
	if (is_one_line) {
		print_line(out, out->tables);
	} else {
		write_text_heading(out, snap);
		for_each_item(result, out->tables, out->nr_tables) {
			fputs(result > out->tables ? "\n" : "", out->file.stream);
			print_table(out, result);
		}
	}
	for_each_event(event, snap)
		if (!snapshot_find(rest, event->name))
			print_trouble(out, event);
	if (rest->nr_events || (out->series && !is_one_line))
		putc('\n', out->file.stream);
	return rest->nr_events ? write_text_events(out, rest) : 0;
}
