// SPDX-License-Identifier: GPL-2.0
/* For people: the table of events, then each event's rows, histograms and losses. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "label.h"
#include "remarks.h"
#include "table.h"
#include "writer.h"

#define BAR_WIDTH 40
/* Without --top, rows beyond these have their percentiles but no bars. */
#define DEFAULT_HISTOGRAMS 10

struct layout {
	const struct snap_event *event;
	size_t nr_rows;			/* to be shown, from the first on */
	const struct snap_row *other;	/* (other) if it is not among those; it is shown too */
	enum snap_measure last_measure;	/* of the columns of statistics */
	bool stacks;
};

static void add_figure(struct table *table, struct figure figure)
{
	table_add(table, ALIGN_RIGHT, figure.text);
}

/* With -A, @all has the CPUs that are the table's columns. */
static void add_event(struct table *table, const struct snap_event *event,
		      const struct snap_event *all)
{
	table_take(table, ALIGN_LEFT, escape_text(event->name, NULL));
	add_figure(table, decimal(event->count));
	for (size_t column = 0, own = 0; column < all->nr_cpus; column++) {
		if (own < event->nr_cpus && event->cpus[own].cpu == all->cpus[column].cpu)
			add_figure(table, decimal(event->cpus[own++].count));
		else
			table_add(table, ALIGN_RIGHT, "-");
	}
	table_end_line(table, STYLE_PLAIN);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(struct snap_event *const *)a)->name,
		      (*(struct snap_event *const *)b)->name);
}

static int compare_counts(const void *a, const void *b)
{
	return COMPARE((*(struct snap_event *const *)b)->count,
		       (*(struct snap_event *const *)a)->count) ?: compare_names(a, b);
}

/* The members of a set that has no rows. @omitted gets a line on those beyond --top. */
static void add_members(struct table *table, const struct output_options *options,
			const struct event_group *group, const struct snap_event *all,
			struct strings *omitted)
{
	const struct snap_event **hit AUTO_FREE = xcalloc(group->nr_members, sizeof(void *));
	uint64_t rest = group->total->count;
	size_t nr_hit = 0, nr_shown;

	for_each_value(member, group->members, group->nr_members)
		if (member->count)
			hit[nr_hit++] = member;
	qsort(hit, nr_hit, sizeof(void *),
	      strcmp(options->sort ?: "", "key") ? compare_counts : compare_names);
	nr_shown = MIN(nr_hit, options->top ?: nr_hit);
	for_each_value(member, hit, nr_shown) {
		add_event(table, member, all);
		rest -= member->count;
	}
	if (nr_shown < nr_hit)
		strings_add(omitted,
			    xasprintf("%s: not shown: %zu of %zu functions with hits, counting %s",
				      group->total->name, nr_hit - nr_shown, nr_hit,
				      decimal(rest).text));
}

static void note_idle_members(const struct event_group *group, struct strings *omitted)
{
	size_t nr_idle = 0;

	for_each_value(member, group->members, group->nr_members)
		nr_idle += !member->count;
	if (nr_idle)
		strings_add(omitted, xasprintf("%s: %zu of %zu functions counted nothing",
					       group->total->name, nr_idle, group->nr_members));
}

/* Prints the table of events. A set that has a table of its own takes one line of this one. */
static void print_events(struct output *out, const struct snapshot *snap,
			 const struct event_groups *groups)
{
	struct snap_event all = {};
	auto_strings omitted = {};
	struct table table = {};

	for (size_t i = 0; out->options.per_cpu && i < snap->nr_events; i++)
		for (size_t j = 0; j < snap->events[i]->nr_cpus; j++)
			snap_event_add_cpu(&all, snap->events[i]->cpus[j].cpu, 0);
	table_add(&table, ALIGN_LEFT, "EVENT");
	table_add(&table, ALIGN_RIGHT, "  COUNT");
	for (size_t i = 0; i < all.nr_cpus; i++)
		table_take(&table, ALIGN_RIGHT, xasprintf("CPU%u", all.cpus[i].cpu));
	table_end_line(&table, STYLE_HEADING);

	for_each_item(group, groups->items, groups->count) {
		if (group->total && group->total->count && !group->total->nr_rows)
			add_members(&table, &out->options, group, &all, &omitted);
		else
			add_event(&table, group->total ?: group->members[0], &all);
		if (group->total)
			note_idle_members(group, &omitted);
	}
	table_print(&table, &out->file);
	for_each_string(raw, &omitted) {
		auto_string line = escape_text(raw, NULL);

		print_styled(&out->file, STYLE_FAINT, "# %s", line);
	}
	free(all.cpus);
}

static struct layout plan_layout(const struct snap_event *event, size_t top)
{
	struct layout layout = { event, event->nr_rows, NULL, SNAP_BY_MAX, false };

	if (top && top < layout.nr_rows) {
		layout.nr_rows = top;
		/*
		 * (other) is sorted last whatever its size, and may be larger than any row shown.
		 */
		if (event->rows[event->nr_rows - 1]->other)
			layout.other = event->rows[event->nr_rows - 1];
	}
	for_each_value(row, event->rows, layout.nr_rows) {
		for (size_t j = 0; j < event->nr_values; j++)
			if (row->values[j].hist.nr_bins)
				layout.last_measure = SNAP_BY_P99;
		for (size_t j = 0; row->keys && j < event->nr_keys; j++)
			layout.stacks |= row->keys[j].type == SNAP_KEY_STACK;
	}
	return layout;
}

static void print_title(struct output *out, const struct snap_event *event)
{
	size_t first = !!event->set;	/* a set's first key is the function */
	auto_buffer title = {};
	auto_string shown = NULL;

	buffer_printf(&title, "%s", event->name);
	for (size_t i = first; i < event->nr_keys; i++)
		buffer_printf(&title, "%s%s", i > first ? "," : " by ", event->key_names[i]);
	if (event->open_rows)
		buffer_printf(&title, ", still open");
	if (event->nr_values == 1)
		buffer_printf(&title, ": %s", event->value_names[0]);
	shown = escape_text(title.data, NULL);
	putc('\n', out->file.stream);
	print_styled(&out->file, STYLE_HEADING, "# %s", shown);
}

static void add_column_names(struct table *table, const struct layout *layout)
{
	static const char *const names[] = { "SUM", "AVG", "MIN", "MAX", "P50", "P90", "P99" };
	const struct snap_event *event = layout->event;

	table_add(table, ALIGN_RIGHT, "  COUNT");
	if (event->scope)
		table_add(table, ALIGN_RIGHT, "SWITCHED");
	if (event->nr_values > 1)
		table_add(table, ALIGN_LEFT, "VALUE");
	for (size_t i = 0; i <= layout->last_measure - SNAP_BY_SUM; i++)
		table_add(table, ALIGN_RIGHT, names[i]);
	for (size_t i = 0; event->rows[0]->keys && i < event->nr_keys; i++)
		if (event->rows[0]->keys[i].type != SNAP_KEY_STACK)
			table_take(table, ALIGN_LEFT, escape_text(event->key_names[i], NULL));
	table_end_line(table, STYLE_FAINT);
}

static void add_value(struct table *table, const struct layout *layout, const struct snap_row *row,
		      size_t column)
{
	const struct snap_event *event = layout->event;

	if (event->nr_values > 1)
		table_take(table, ALIGN_LEFT, escape_text(event->value_names[column], NULL));
	if (column && !row->values[column].supported) {
		table_add(table, ALIGN_FREE, "not supported");
		return;
	}
	for (enum snap_measure measure = SNAP_BY_SUM; measure <= layout->last_measure; measure++)
		add_figure(table, statistic(event, row, column, measure));
	if (column && row->values[column].unmeasured)
		table_take(table, ALIGN_FREE, xasprintf("(%" PRIu64 " calls not measured)",
							row->values[column].unmeasured));
}

void table_add_keys(struct table *table, const struct snap_event *event, const struct snap_row *row)
{
	if (row->other) {
		table_add(table, ALIGN_LEFT, OTHER_LABEL);
		return;
	}
	for (size_t i = 0; i < event->nr_keys; i++)
		if (row->keys[i].type != SNAP_KEY_STACK)
			table_take(table, ALIGN_LEFT, key_label(&row->keys[i]));
	if (row->ustack_pid)
		table_take(table, ALIGN_LEFT, xasprintf("(process %" PRIu32 ")", row->ustack_pid));
}

void table_add_stacks(struct table *table, const struct snap_event *event,
		      const struct snap_row *row)
{
	bool first = true;

	for (size_t i = 0; row->keys && i < event->nr_keys; i++) {
		const struct snap_key *key = &row->keys[i];

		if (key->type != SNAP_KEY_STACK || !key->nr_frames)
			continue;
		if (!first) {
			table_add(table, ALIGN_FREE, "           --");
			table_end_line(table, STYLE_FAINT);
		}
		first = false;
		for (unsigned int j = 0; j < key->nr_frames; j++) {
			auto_string frame = escape_text(key->frames[j], NULL);

			table_take(table, ALIGN_FREE, xasprintf("           %s", frame));
			table_end_line(table, STYLE_PLAIN);
		}
	}
}

static void add_row(struct table *table, const struct layout *layout, const struct snap_row *row)
{
	const struct snap_event *event = layout->event;
	bool switched = event->scope && event->nr_values;

	table_take(table, ALIGN_RIGHT, xasprintf("%7" PRIu64, row->count));
	if (switched)
		table_add(table, ALIGN_RIGHT,
			  event->switched_unknown ? "-" : decimal(row->switched).text);
	if (event->nr_values)
		add_value(table, layout, row, 0);
	table_add_keys(table, event, row);
	table_end_line(table, STYLE_PLAIN);
	for (size_t column = 1; column < event->nr_values; column++) {
		table_add(table, ALIGN_RIGHT, "");
		if (switched)
			table_add(table, ALIGN_RIGHT, "");
		add_value(table, layout, row, column);
		table_end_line(table, STYLE_PLAIN);
	}
	table_add_stacks(table, event, row);
}

static void print_rows(struct output *out, const struct layout *layout)
{
	const struct snap_event *event = layout->event;
	size_t nr_hidden = event->nr_rows - layout->nr_rows - !!layout->other;
	struct table table = {};
	uint64_t rest = 0;

	print_title(out, event);
	if (event->nr_values)
		add_column_names(&table, layout);
	for (size_t i = 0; i < layout->nr_rows + !!layout->other; i++) {
		if (i && layout->stacks)
			table_end_line(&table, STYLE_PLAIN);
		add_row(&table, layout, i < layout->nr_rows ? event->rows[i] : layout->other);
	}
	table_print(&table, &out->file);
	for (size_t i = 0; i < nr_hidden; i++)
		rest += event->rows[layout->nr_rows + i]->count;
	if (nr_hidden)
		print_styled(&out->file, STYLE_FAINT,
			     "# not shown: %zu of %zu rows, counting %" PRIu64,
			     nr_hidden, event->nr_rows, rest);
}

static void print_bars(const struct outfile *file, const struct histogram *hist, const char *name)
{
	int first = histogram_octave(hist->bins[0].bucket);
	int last = histogram_octave(hist->bins[hist->nr_bins - 1].bucket);
	int low_width = 7, high_width = 0, count_width;
	uint64_t tallest = 1;

	for (int octave = first; octave <= last; octave++) {
		uint64_t count = histogram_octave_count(hist, octave);
		int low = strlen(amount(name, histogram_octave_min(octave)).text);
		int high = strlen(amount(name, histogram_octave_max(octave)).text);

		tallest = MAX(tallest, count);
		low_width = MAX(low_width, low);
		high_width = MAX(high_width, high);
	}
	count_width = strlen(decimal(tallest).text);
	for (int octave = first; octave <= last; octave++) {
		uint64_t count = histogram_octave_count(hist, octave);
		int length = ((__int128)count * BAR_WIDTH + tallest - 1) / tallest;

		fprintf(file->stream, "%*s .. %-*s  %*" PRIu64 " |",
			low_width, amount(name, histogram_octave_min(octave)).text,
			high_width, amount(name, histogram_octave_max(octave)).text,
			count_width, count);
		print_styled(file, STYLE_BAR, "%.*s", length,
			     "########################################");
	}
}

static void print_histograms(struct output *out, const struct snap_event *event,
			     const struct snap_row *row)
{
	auto_string name = escape_text(event->name, NULL), label = row_label(event, row);

	for (size_t i = 0; i < event->nr_values; i++) {
		auto_string value = NULL;

		if (!row->values[i].hist.nr_bins)
			continue;
		value = escape_text(event->value_names[i], NULL);
		putc('\n', out->file.stream);
		print_styled(&out->file, STYLE_HEADING, "# %s: %s%s%s", name, value,
			     event->nr_keys ? " of " : "", label);
		print_bars(&out->file, &row->values[i].hist, value);
	}
}

static void print_details(struct output *out, const struct snap_event *event)
{
	struct layout layout = plan_layout(event, out->options.top);
	size_t with_bars = out->options.top ?: DEFAULT_HISTOGRAMS;

	print_rows(out, &layout);
	if (layout.stacks || layout.last_measure != SNAP_BY_P99)
		return;
	/* Every scope has a histogram, and those of a glob's functions would bury their table. */
	if (event->scope && event->set && is_glob(event->set))
		return;
	for (size_t i = 0; i < layout.nr_rows && i < with_bars; i++)
		print_histograms(out, event, event->rows[i]);
	if (layout.nr_rows > with_bars)
		print_styled(&out->file, STYLE_FAINT, "\n# --top %zu draws all histograms",
			     layout.nr_rows);
}

static void print_remarks(struct output *out, const struct event_groups *groups)
{
	const char *gap = "\n";

	for_each_item(group, groups->items, groups->count) {
		auto_strings lines = {};
		size_t nr_harmless;

		describe_group(&lines, group, describe_uncounted);
		nr_harmless = lines.count;
		describe_group(&lines, group, describe_trouble);
		for (size_t i = 0; i < lines.count; i++, gap = "") {
			fputs(gap, out->file.stream);
			print_styled(&out->file, i < nr_harmless ? STYLE_PLAIN : STYLE_WARNING,
				     "# %s", lines.items[i]);
		}
	}
}

void write_text_heading(struct output *out, const struct snapshot *snap)
{
	/* The lines of a log that follow need their heading again. */
	if (out->has_log && out->last_heading)
		*out->last_heading = '\0';
	if (out->series)
		print_styled(&out->file, STYLE_FAINT, "# %.3f s to %.3f s",
			     (out->elapsed_ns - snap->elapsed_ns) / 1e9, out->elapsed_ns / 1e9);
	else
		print_styled(&out->file, STYLE_FAINT, "# %s, %.3f s",
			     snap->running ? "running" : "stopped", snap->elapsed_ns / 1e9);
}

int write_text_events(struct output *out, const struct snapshot *snap)
{
	auto_event_groups groups = event_groups_of(snap);

	for_each_item(group, groups.items, groups.count) {
		if (group->total) {
			event_group_gather_rows(group);
			snap_event_sort(group->total, out->options.sort);
		}
	}
	print_events(out, snap, &groups);
	for_each_item(group, groups.items, groups.count) {
		const struct snap_event *event = group->total ?: group->members[0];

		if (event->nr_rows)
			print_details(out, event);
	}
	print_remarks(out, &groups);
	if (out->series)
		putc('\n', out->file.stream);
	return 0;
}

int write_text(struct output *out, const struct snapshot *snap)
{
	if (out->nr_tables && !out->options.per_cpu)
		return write_tables_text(out, snap);
	write_text_heading(out, snap);
	return write_text_events(out, snap);
}
