// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/escape.h"
#include "diff.h"
#include "format/label.h"
#include "format/stacks.h"
#include "format/table.h"
#include "format/writer.h"

/* The measure's name as --by takes it; unescaped, and to be freed. */
static char *measure_name(const struct change *change)
{
	if (!change->value)
		return xstrdup(snap_measure_name(change->measure));
	return xasprintf("%s.%s", change->value, snap_measure_name(change->measure));
}

static char *measure_label(const struct change *change)
{
	auto_string raw = measure_name(change);

	return escape_text(raw, NULL);
}

static struct figure exact(__int128 scaled, int places)
{
	return scaled % DIFF_SCALE ? quotient(scaled, DIFF_SCALE, places) :
				     decimal(scaled / DIFF_SCALE);
}

static struct figure readable(const struct change *change, struct quantity quantity)
{
	if (!quantity.known)
		return (struct figure){ "-" };
	if (change->value && is_time(change->value))
		return duration(quantity.scaled / DIFF_SCALE);
	return exact(quantity.scaled, 3);
}

static struct figure percent_text(const struct change *change)
{
	double percent = change_percent(change);
	struct figure figure;

	if (isnan(percent))
		return change->before.known ? (struct figure){ "gone" } : (struct figure){ "new" };
	if (isinf(percent))
		return (struct figure){ "from 0" };
	snprintf(figure.text, sizeof(figure.text), percent ? "%+.2f%%" : "%.0f%%", percent);
	return figure;
}

static void add_line(struct table *table, const struct comparison *comparison,
		     const struct change *change)
{
	const struct snap_event *event = change->event;
	bool has_unit = comparison->before.from_stat && comparison->after.from_stat &&
			*event->value_names[0];
	auto_string label = change->row ? row_label(event, change->row) :
					  escape_text(event->name, NULL);

	table_take(table, ALIGN_LEFT, xasprintf("%s%s", change->row ? "  " : "", label));
	table_take(table, ALIGN_LEFT, has_unit ? escape_text(event->value_names[0], NULL) :
						 measure_label(change));
	table_add(table, ALIGN_RIGHT, readable(change, change->before).text);
	table_add(table, ALIGN_RIGHT, readable(change, change->after).text);
	table_add(table, ALIGN_RIGHT, percent_text(change).text);
	table_add(table, ALIGN_LEFT, change->failed ? "FAIL" : "");
	table_end_line(table, change->failed ? STYLE_WARNING : STYLE_PLAIN);
}

/*
 * Whether --top lets @change through, counting in *@nr_rows. (other) and failed rows always pass.
 */
static bool is_shown(const struct change *change, size_t top, size_t *nr_rows)
{
	if (change->row && change->row->other)
		return true;
	*nr_rows = change->row ? *nr_rows + 1 : 0;
	return !top || *nr_rows <= top || change->failed;
}

static void print_text(const struct comparison *comparison, struct output *out)
{
	static const char *const names[] = { "EVENT", "MEASURE", "BEFORE", "AFTER", "CHANGE" };
	struct table table = {};
	size_t nr_rows = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		table_add(&table, i < 2 ? ALIGN_LEFT : ALIGN_RIGHT, names[i]);
	table_end_line(&table, STYLE_HEADING);
	for_each_item(change, comparison->changes, comparison->nr_changes)
		if (is_shown(change, out->options.top, &nr_rows) &&
		    (!change->row || change_percent(change) != 0))
			add_line(&table, comparison, change);
	table_print(&table, &out->file);
}

static struct figure number_or(struct quantity quantity, struct figure unknown)
{
	return quantity.known ? exact(quantity.scaled, 6) : unknown;
}

static struct figure percent_or(const struct change *change, struct figure unknown)
{
	if (isfinite(change_percent(change)))
		snprintf(unknown.text, sizeof(unknown.text), "%.4f", change_percent(change));
	return unknown;
}

static void put_json_change(FILE *stream, const struct change *change)
{
	const struct figure null = { "null" };
	auto_string measure = measure_name(change);

	fputs("\n  {\"event\": ", stream);
	put_json_string(stream, change->event->name);
	if (change->row) {
		fputs(", \"key\": ", stream);
		put_json_key(stream, change->event, change->row);
	}
	fputs(", \"measure\": ", stream);
	put_json_string(stream, measure);
	fprintf(stream, ", \"before\": %s, \"after\": %s, \"percent\": %s, \"failed\": %s}",
		number_or(change->before, null).text, number_or(change->after, null).text,
		percent_or(change, null).text, change->failed ? "true" : "false");
}

static void print_json(const struct comparison *comparison, struct output *out)
{
	FILE *stream = out->file.stream;
	size_t nr_rows = 0;

	fprintf(stream, "{\"failed\": %s, \"changes\": [",
		comparison->nr_failed ? "true" : "false");
	for (size_t i = 0, printed = 0; i < comparison->nr_changes; i++) {
		if (!is_shown(&comparison->changes[i], out->options.top, &nr_rows))
			continue;
		fputs(printed++ ? "," : "", stream);
		put_json_change(stream, &comparison->changes[i]);
	}
	fputs("]}\n", stream);
}

static void print_csv(const struct comparison *comparison, struct output *out)
{
	const struct figure empty = {};
	FILE *stream = out->file.stream;
	size_t nr_rows = 0;

	fputs("event,key,measure,before,after,percent,failed\n", stream);
	for_each_item(change, comparison->changes, comparison->nr_changes) {
		if (!is_shown(change, out->options.top, &nr_rows))
			continue;
		put_csv_text(stream, escape_text(change->event->name, NULL));
		putc(',', stream);
		if (change->row)
			put_csv_text(stream, row_label(change->event, change->row));
		putc(',', stream);
		put_csv_text(stream, measure_label(change));
		fprintf(stream, ",%s,%s,%s,%d\n", number_or(change->before, empty).text,
			number_or(change->after, empty).text, percent_or(change, empty).text,
			change->failed);
	}
}

struct fold {
	struct snap_event *stacks;	/* keyed by folded stack, with a value for each side */
	size_t side;
};

static void add_stack(const struct weighted_stack *stack, void *context)
{
	const struct fold *fold = context;
	auto_string line = fold_stack(stack);
	struct snap_key key = { .type = SNAP_KEY_TEXT, .text = line };

	if (stack->weight > 0)
		snap_event_row(fold->stacks, &key, 0)->values[fold->side].sum +=
			stack->weight;
}

/* "stack BEFORE AFTER", from which flamegraph.pl draws a differential graph. */
static void print_folded(const struct comparison *comparison, struct output *out)
{
	auto_snapshot scratch = snapshot_new();
	struct snap_event *stacks = snapshot_event(scratch, "");

	snap_event_add_key(stacks, "stack");
	snap_event_add_value(stacks, "before");
	snap_event_add_value(stacks, "after");
	visit_stacks(comparison->before.snap, comparison->by, add_stack,
		     &(struct fold){ stacks, 0 });
	visit_stacks(comparison->after.snap, comparison->by, add_stack,
		     &(struct fold){ stacks, 1 });
	for_each_row(row, stacks)
		fprintf(out->file.stream, "%s %s %s\n", row->keys[0].text,
			decimal(row->values[0].sum).text, decimal(row->values[1].sum).text);
}

int print_comparison(const struct comparison *comparison, struct output *out)
{
	bool snapshots = !comparison->before.from_stat && !comparison->after.from_stat;

	if (out->options.format == FORMAT_TEXT)
		print_text(comparison, out);
	else if (out->options.format == FORMAT_JSON)
		print_json(comparison, out);
	else if (out->options.format == FORMAT_CSV)
		print_csv(comparison, out);
	else if (out->options.format == FORMAT_FOLDED && snapshots)
		print_folded(comparison, out);
	else
		return fail("diff writes text, json or csv, and from snapshots also folded");
	return 0;
}

static void explain_failure(const struct change *change, double limit)
{
	auto_string name = escape_text(change->event->name, NULL), measure = measure_label(change);
	auto_string row = change->row ? row_label(change->event, change->row) : NULL;

	if (change->incomplete)
		print_error("%s: %s cannot pass: the second run lost too many hits", name, measure);
	else if (change->after.known)
		print_error("%s%s%s: %s went from %s to %s, more than %g%% up", name,
			    row ? ", " : "", row ?: "", measure,
			    readable(change, change->before).text,
			    readable(change, change->after).text, limit);
	else
		print_error("%s: %s was not measured in the second file", name, measure);
}

void explain_failures(const struct comparison *comparison)
{
	for_each_item(change, comparison->changes, comparison->nr_changes)
		if (change->failed)
			explain_failure(change, comparison->limit);
}
