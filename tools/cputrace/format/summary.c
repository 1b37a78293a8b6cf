// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formula.h"
#include "summary.h"

#define ELAPSED "seconds"

int summary_find_column(const struct summary *summary, const char *name)
{
	for (size_t i = 0; name && i < summary->nr_columns; i++)
		if (!strcmp(summary->columns[i].name, name))
			return i;
	return -1;
}

static char *event_of(const char *operand)
{
	return xstrndup(operand, strcspn(operand, "."));
}

/* Declaring */

struct declaration {
	struct summary *summary;
	const struct strings *events;
	bool has_fraction;
};

static bool declare_name(void *context, const char *name, double *value)
{
	struct declaration *declaration = context;
	struct summary *summary = declaration->summary;
	int column = summary_find_column(summary, name);
	auto_string event = event_of(name);

	*value = 1;
	if (column >= 0 || !strcmp(name, ELAPSED)) {
		declaration->has_fraction |= column < 0 || summary->columns[column].has_fraction;
		return true;
	}
	declaration->has_fraction |= ends_with(name, ".avg");
	strings_add(&summary->operands, xstrdup(name));
	strings_sort(&summary->operands);
	return strings_have(declaration->events, event);
}

int summary_add_column(struct summary *summary, const char *line, const struct strings *events)
{
	struct declaration declaration = { summary, events, false };
	const char *equals = strchr(line, '='), *end = equals, *fault;
	double value;

	while (end && end > line && cpt_is_blank(end[-1]))
		end--;
	if (!end || end == line)
		return fail("table %s: write column NAME = FORMULA, not '%s'", summary->name, line);
	fault = formula_evaluate(equals + 1, &(struct formula_names){ declare_name, &declaration },
				 &value);
	if (fault) {
		print_error("table %s: '%s' is wrong from '%s' on", summary->name, line,
			    *fault ? fault : "its end");
		print_cure("Use numbers, + - * /, min(), max(), seconds and earlier columns.");
		print_cure("An event needs a name=, and must come before the column.");
		return -1;
	}
	*APPEND(summary->columns, summary->nr_columns) = (struct summary_column){
		xstrndup(line, end - line), xstrdup(equals + 1),
		declaration.has_fraction || strchr(equals, '/'),
	};
	return 0;
}

void summaries_keep_first(struct summaries *summaries, size_t count)
{
	while (summaries->count > count) {
		struct summary *summary = &summaries->items[--summaries->count];

		for_each_item(column, summary->columns, summary->nr_columns) {
			free(column->name);
			free(column->formula);
		}
		free(summary->columns);
		free(summary->name);
		strings_release(&summary->operands);
	}
}

bool summary_reads(const struct summary *summary, const struct snap_event *event)
{
	for_each_string(operand, &summary->operands) {
		auto_string name = event_of(operand);

		if (!strcmp(name, event->name))
			return true;
	}
	return false;
}

/* Joining: the joined event has a value for each operand, in their order. */

static bool has_keys_of(const struct snap_event *joined, const struct snap_event *event)
{
	for (size_t i = 0; i < joined->nr_keys && i < event->nr_keys; i++)
		if (strcmp(joined->key_names[i], event->key_names[i]))
			return false;
	return joined->nr_keys == event->nr_keys;
}

/* @spec is what follows the event's name in the operand. Fills the operand's *@measure. */
static bool join(struct snap_event *joined, size_t position, const struct snap_event *event,
		 const char *spec, enum snap_measure *measure)
{
	struct snap_order order = { SNAP_BY_COUNT, 0 };

	if (*spec && event->nr_rows &&
	    (!snap_order_parse(&order, event, spec + 1) || order.measure < SNAP_BY_SUM)) {
		print_warning("table %s: %s has no value '%s'", joined->name, event->name,
			      spec + 1);
		return false;
	}
	*measure = *spec && event->nr_rows ? order.measure : *measure;
	if (!*spec && !event->nr_keys) {
		snap_event_row(joined, NULL, 0)->values[position].sum = event->count;
		return true;
	}
	for_each_row(row, event) {
		struct snap_value *value =
			row->count ? &snap_event_row_like(joined, row)->values[position] : NULL;

		if (value && *spec)
			snap_value_merge(value, &row->values[order.column]);
		else if (value)
			value->sum += row->count;
	}
	return true;
}

/* An event that an alternative left out, or that has no row for a key, counts 0. */
static bool join_all(struct snap_event *joined, const struct summary *summary,
		     const struct snapshot *snap, enum snap_measure *measures)
{
	const struct snap_event *first = NULL;

	for_each_string(operand, &summary->operands)
		snap_event_add_value(joined, operand);
	for (size_t i = 0; i < summary->operands.count; i++) {
		const char *operand = summary->operands.items[i];
		auto_string name = event_of(operand);
		const struct snap_event *event = snapshot_find(snap, name);

		measures[i] = name_is_among(operand, "*.*.avg *.*.min *.*.max *.*.p[59][09]") ?
			      SNAP_BY_AVG : SNAP_BY_SUM;
		if (!event)
			continue;
		for (size_t key = 0; !first && key < event->nr_keys; key++)
			snap_event_add_key(joined, event->key_names[key]);
		first = first ?: event;
		if (!has_keys_of(joined, event)) {
			print_warning("table %s: %s and %s have different keys", summary->name,
				      first->name, event->name);
			return false;
		}
		joined->elapsed_ns = MAX(joined->elapsed_ns, event->elapsed_ns);
		if (!join(joined, i, event, operand + strlen(name), &measures[i]))
			return false;
	}
	if (!joined->nr_keys)
		snap_event_row(joined, NULL, 0);
	return true;
}

/* Working out */

struct evaluation {
	const struct summary_result *result;
	const enum snap_measure *measures;	/* by operand */
	const struct summary_row *row;
	int column;
};

static bool look_up(void *context, const char *name, double *number)
{
	const struct evaluation *at = context;
	const struct snap_event *joined = at->result->joined;
	int column = summary_find_column(at->result->summary, name);
	int operand = snap_event_find_value(joined, name);
	const struct snap_value *value;

	if (column >= 0 && column < at->column) {
		*number = at->row->cells[column];
		return true;
	}
	if (operand < 0) {
		*number = joined->elapsed_ns / 1e9;
		return true;
	}
	value = &at->row->row->values[operand];
	if (at->measures[operand] == SNAP_BY_SUM)
		*number = value->unmeasured && !value->measured ? NAN : (double)value->sum;
	else if (!snap_value_has(value, at->measures[operand]))
		*number = NAN;
	else if (at->measures[operand] == SNAP_BY_AVG)
		*number = (double)value->sum / value->measured;
	else
		*number = snap_row_measure(at->row->row,
					   &(struct snap_order){ at->measures[operand], operand });
	return true;
}

/* The joined event is sorted by key, so the place of a row's cells breaks a tie. */
static int compare_rows(const void *first, const void *second, void *column)
{
	const struct summary_row *a = first, *b = second;
	double x = a->cells[*(int *)column], y = b->cells[*(int *)column];

	return (a->row->other - b->row->other) ?: (!!isnan(x) - !!isnan(y)) ?: COMPARE(y, x) ?:
	       COMPARE(a->cells, b->cells);
}

bool summary_work_out(struct summary_result *result, const struct summary *summary,
		      const struct snapshot *snap, const char *sort)
{
	enum snap_measure *measures AUTO_FREE = xcalloc(summary->operands.count + 1,
							sizeof(*measures));
	struct snap_event *joined = snapshot_event(snapshot_new(), summary->name);
	int column = MAX(summary_find_column(summary, sort), 0);
	double *cells;
	bool is_by_key;

	*result = (struct summary_result){ .summary = summary, .joined = joined };
	if (!summary->nr_columns || !join_all(joined, summary, snap, measures)) {
		snapshot_free(joined->snapshot);
		return false;
	}
	is_by_key = sort && (!strcmp(sort, "key") || snap_event_find_key(joined, sort) >= 0);
	snap_event_sort(joined, is_by_key ? sort : "key");
	result->cells = xcalloc(joined->nr_rows + 1, summary->nr_columns * sizeof(*cells));
	cells = result->cells;
	for_each_row(row, joined) {
		struct summary_row *line = APPEND(result->rows, result->nr_rows);
		struct evaluation at = { result, measures, line, 0 };

		*line = (struct summary_row){ row, cells };
		for (; at.column < (int)summary->nr_columns; at.column++)
			formula_evaluate(summary->columns[at.column].formula,
					 &(struct formula_names){ look_up, &at }, cells++);
	}
	if (result->nr_rows && !is_by_key)
		qsort_r(result->rows, result->nr_rows, sizeof(*result->rows), compare_rows,
			&column);
	return true;
}

void summary_result_release(struct summary_result *result)
{
	snapshot_free(result->joined->snapshot);
	free(result->rows);
	free(result->cells);
}
