// SPDX-License-Identifier: GPL-2.0
/* An overview as a table for each event. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "callgraph.h"
#include "format/label.h"
#include "format/table.h"

/* A longer cell pushes the rest of its own line aside, and not every line's. */
#define WIDTH_MAX 32

static const char *const headings[NR_COLUMNS] = { "COMM", "PID", "TID", "CPU", "DSO", "SYMBOL" };

struct shown_line {
	struct line_totals *totals;
	uint64_t rank;
	char *cells[NR_COLUMNS];	/* escaped; in the order of the columns */
};

/* What is shown of one event. */
struct listing {
	struct shown_line *lines;
	size_t count;
	uint64_t total;
};

static char *cell_text(const struct place *place, enum column column)
{
	char *name, *marked;

	switch (column) {
	case COLUMN_COMM:
		return escape_text(place->owner.comm, NULL);
	case COLUMN_PID:
		return xasprintf("%" PRId32, place->owner.pid);
	case COLUMN_TID:
		return xasprintf("%" PRId32, place->owner.tid);
	case COLUMN_CPU:
		return xasprintf("%" PRId32, (int32_t)place->owner.cpu);
	case COLUMN_DSO:
		return escape_text(place->dso, NULL);
	default:
		name = escape_text(place->name, NULL);
		marked = xasprintf("[%c] %s", place->kernel ? 'k' : '.', name);
		free(name);
		return marked;
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct shown_line *a = left, *b = right;
	int order = 0;

	if (a->rank != b->rank)
		return a->rank > b->rank ? -1 : 1;
	if (a->totals->children != b->totals->children)
		return a->totals->children > b->totals->children ? -1 : 1;
	for (size_t i = 0; i < NR_COLUMNS && a->cells[i] && !order; i++)
		order = strcmp(a->cells[i], b->cells[i]);
	return order;
}

static void free_cells(struct shown_line *line)
{
	for (size_t i = 0; i < NR_COLUMNS; i++)
		free(line->cells[i]);
}

static void list_line(struct listing *listing, const struct overview_options *options,
		      const struct place *place, struct line_totals *totals)
{
	struct shown_line line = {
		.totals = totals,
		.rank = options->by_children ? totals->children : totals->self.sum,
	};

	if (100.0 * line.rank < options->percent_limit * listing->total)
		return;
	for (size_t i = 0; i < options->nr_columns; i++)
		line.cells[i] = cell_text(place, options->columns[i]);
	listing->lines = must_grow(listing->lines, listing->count, sizeof(line));
	listing->lines[listing->count++] = line;
}

static void rank_lines(struct listing *listing, const struct overview_options *options)
{
	if (listing->count)
		qsort(listing->lines, listing->count, sizeof(*listing->lines), compare_lines);
	while (options->top && listing->count > options->top)
		free_cells(&listing->lines[--listing->count]);
	for (size_t i = 0; options->graph && i < listing->count; i++) {
		struct line_totals *totals = listing->lines[i].totals;

		if (100.0 * totals->children >= options->branch_limit * listing->total)
			totals->graph = xcalloc(1, sizeof(*totals->graph));
	}
}

static struct listing *make_listings(struct overview *overview, size_t nr_events)
{
	struct listing *listings = xcalloc(nr_events + 1, sizeof(*listings));
	const struct place *place;
	struct table_row *row;

	for (row = overview->lines.first; row; row = row->next) {
		const struct line_totals *totals = row_table_totals(row);

		place = row_table_key(&overview->lines, row);
		listings[place->owner.event].total += totals->self.sum;
	}
	for (row = overview->lines.first; row; row = row->next) {
		place = row_table_key(&overview->lines, row);
		list_line(&listings[place->owner.event], overview->options, place,
			  row_table_totals(row));
	}
	for (size_t i = 0; i < nr_events; i++)
		rank_lines(&listings[i], overview->options);
	return listings;
}

static void print_cells(FILE *stream, const char *const *cells, const size_t *widths, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t width = i + 1 < count ? text_width(cells[i]) : widths[i];

		fprintf(stream, "  %s%*s", cells[i],
			width < widths[i] ? (int)(widths[i] - width) : 0, "");
	}
}

static void print_title(const struct outfile *file, const struct snap_event *event,
			const struct overview_options *options, uint64_t total)
{
	char *name = escape_text(event->name, NULL);
	uint64_t lost = event->missed + snap_event_lost(event);
	struct buffer title = { 0 };

	if (options->weighs_time)
		buffer_printf(&title, "# %s: %" PRIu64 " waits, %s in all", name, event->count,
			      duration(total).text);
	else
		buffer_printf(&title, "# %s: %" PRIu64 " samples", name, event->count);
	if (!options->weighs_time && total != event->count)
		buffer_printf(&title, ", event count %" PRIu64, total);
	if (lost)
		buffer_printf(&title, ", %" PRIu64 " lost", lost);
	if (event->throttled)
		buffer_printf(&title, ", throttled %" PRIu64 " times", event->throttled);
	print_styled(file, STYLE_HEADING, "%s", title.data);
	free(title.data);
	free(name);
}

static void print_headings(const struct overview *overview, const struct listing *listing,
			   const struct outfile *file, size_t *widths)
{
	const struct overview_options *options = overview->options;
	const char *cells[NR_COLUMNS];

	for (size_t i = 0; i < options->nr_columns; i++) {
		cells[i] = headings[options->columns[i]];
		widths[i] = strlen(cells[i]);
		for (size_t j = 0; j < listing->count; j++) {
			size_t width = text_width(listing->lines[j].cells[i]);

			if (width > widths[i] && width <= WIDTH_MAX)
				widths[i] = width;
		}
	}
	style_begin(file, STYLE_HEADING);
	fprintf(file->stream, "%8s%s%10s", "SELF",
		options->children && overview->has_callers ? "  CHILDREN" : "",
		options->weighs_time ? "WAITS" : "SAMPLES");
	print_cells(file->stream, cells, widths, options->nr_columns);
	style_end(file, STYLE_HEADING);
	fputc('\n', file->stream);
}

static void print_listing(const struct overview *overview, struct listing *listing,
			  const struct outfile *file)
{
	const struct overview_options *options = overview->options;
	double whole = listing->total ?: 1;
	size_t widths[NR_COLUMNS];

	if (listing->count)
		print_headings(overview, listing, file, widths);
	for (size_t i = 0; i < listing->count; i++) {
		struct shown_line *line = &listing->lines[i];

		fprintf(file->stream, "%7.2f%%", 100.0 * line->totals->self.sum / whole);
		if (options->children && overview->has_callers)
			fprintf(file->stream, "%9.2f%%", 100.0 * line->totals->children / whole);
		fprintf(file->stream, "%10" PRIu64, line->totals->self.samples);
		print_cells(file->stream, (const char *const *)line->cells, widths,
			    options->nr_columns);
		fputc('\n', file->stream);
		if (line->totals->graph)
			callgraph_print(line->totals->graph, options, whole, file->stream);
		free(line->totals->graph);
		line->totals->graph = NULL;
		free_cells(line);
	}
	free(listing->lines);
}

void overview_print(struct overview *overview, const struct snapshot *snap,
		    const struct outfile *file)
{
	struct listing *listings = make_listings(overview, snap->nr_events);

	if (overview->options->graph)
		callgraphs_collect(overview);
	for (size_t i = 0; i < snap->nr_events; i++) {
		if (i)
			fputc('\n', file->stream);
		print_title(file, snap->events[i], overview->options, listings[i].total);
		print_listing(overview, &listings[i], file);
	}
	free(listings);
}
