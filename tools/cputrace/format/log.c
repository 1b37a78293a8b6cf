// SPDX-License-Identifier: GPL-2.0
/*
 * Rows keyed by timestamp, a line each. Lines cannot wait for later ones, so
 * columns have fixed widths. Several events cannot share a heading, so then
 * each line names its event and its fields.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"
#include "remarks.h"
#include "table.h"
#include "writer.h"

struct entry {
	uint64_t timestamp;
	size_t position;	/* keeps equal times in a fixed order */
	const struct snap_event *event;
	const struct snap_row *row;
};

static int compare_entries(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	return COMPARE(a->timestamp, b->timestamp) ?: COMPARE(a->position, b->position);
}

/* Adds a column and frees @text. *@padding carries the unused width of one column to the next. */
static void add_field(struct buffer *line, int *padding, const char *name, char *text, bool named)
{
	int column = strstr(name, "comm") || strstr(name, "name") ? 16 : 8;
	auto_string shown_name = escape_text(name, NULL);
	int width = text_width(text);

	if ((int)text_width(shown_name) > column)
		column = text_width(shown_name);
	buffer_printf(line, "%*s  %s%s%s", *padding, "", named ? shown_name : "", named ? "=" : "",
		      text);
	*padding = !named && width < column ? column - width : 0;
	free(text);
}

/* Without a @row, the names of the fields. */
static void add_fields(struct buffer *line, const struct snap_event *event,
		       const struct snap_row *row, bool named)
{
	int padding = 0;

	for (size_t i = 0; i < event->nr_values; i++) {
		const char *name = event->value_names[i];

		add_field(line, &padding, name, !row ? escape_text(name, NULL) :
			  xstrdup(statistic(event, row, i, SNAP_BY_SUM).text), named);
	}
	for (size_t i = 0; i < event->nr_keys; i++) {
		const char *name = event->key_names[i];

		if ((int)i != snap_event_timestamp_key(event))
			add_field(line, &padding, name,
				  row ? key_label(&row->keys[i]) : escape_text(name, NULL), named);
	}
}

static void print_entry(struct output *out, const struct entry *entry, bool named)
{
	char time[LOG_CLOCK_SIZE];
	auto_buffer line = {};

	buffer_add(&line, time, log_clock_put(&out->clock, time, entry->timestamp) - time);
	if (named) {
		auto_string name = escape_text(entry->event->name, NULL);

		buffer_printf(&line, "  %s", name);
	}
	add_fields(&line, entry->event, entry->row, named);
	if (entry->row->count > 1)
		buffer_printf(&line, "  (%" PRIu64 " times)", entry->row->count);
	fprintf(out->file.stream, "%s\n", line.data);
}

static void print_heading(struct output *out, const struct snap_event *event)
{
	struct buffer line = {};

	buffer_printf(&line, "%*s", log_clock_width(&out->clock), "TIME");
	add_fields(&line, event, NULL, false);
	write_heading_once(out, line.data);
}

static void print_losses(struct output *out, const struct snap_event *event)
{
	const struct snap_row *other = snap_event_find_row(event,
							   &(struct snap_row){ .other = true });
	auto_string losses = describe_losses(event);

	if (other) {
		auto_string name = escape_text(event->name, NULL);

		print_styled(&out->file, STYLE_WARNING,
			     "# %s: %" PRIu64 " lines found no room; raise rows=", name,
			     other->count);
	}
	/* This runs many times a second, so print new losses only, and not a lasting state. */
	if (losses && (snap_event_lost(event) || event->missed || event->unfollowed))
		print_styled(&out->file, STYLE_WARNING, "# %s", losses);
	warn_of_notice(event, event->name);
}

void write_log(struct output *out, const struct snapshot *snap)
{
	size_t nr_entries = 0, nr_logged = 0;
	struct entry *entries = NULL;

	for (size_t i = 0; i < snap->nr_events; i++) {
		const struct snap_event *event = snap->events[i];
		int key = snap_event_timestamp_key(event);

		nr_logged += key >= 0;
		for (size_t j = 0; key >= 0 && j < event->nr_rows; j++) {
			const struct snap_row *row = event->rows[j];
			struct entry entry = { .position = nr_entries, .event = event, .row = row };

			if (row->other)
				continue;
			if (row->keys[key].type == SNAP_KEY_NUMBER)
				entry.timestamp = row->keys[key].number;
			*APPEND(entries, nr_entries) = entry;
		}
	}
	SORT(entries, nr_entries, compare_entries);
	log_clock_update(&out->clock);
	if (nr_entries && nr_logged == 1)
		print_heading(out, entries[0].event);
	for (size_t i = 0; i < nr_entries; i++)
		print_entry(out, &entries[i], nr_logged > 1);
	for (size_t i = 0; i < snap->nr_events; i++)
		if (snap_event_timestamp_key(snap->events[i]) >= 0)
			print_losses(out, snap->events[i]);
	free(entries);
}
