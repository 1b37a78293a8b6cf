// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "format/label.h"
#include "view.h"

struct sums {
	uint64_t count, measured;
	__int128 sum;
};

/* One event at both ends of the interval. */
struct span {
	const struct snap_event *now, *before;	/* @before may be NULL */
	const char *value;
	double seconds;
};

static uint64_t elapsed_of(const struct snap_event *event)
{
	return event->elapsed_ns ?: event->snapshot->elapsed_ns;
}

static struct span span_of(const struct view *view, const struct snap_event *event)
{
	const struct snap_event *before = view->before ? snapshot_find(view->before, event->name) :
							 NULL;
	struct span span = { .now = event };
	struct snap_order order;

	/* Somebody may have reset the shared session, or made the event anew. */
	if (before && snap_events_alike(event, before) && before->count <= event->count &&
	    elapsed_of(before) <= elapsed_of(event))
		span.before = before;
	span.seconds = (elapsed_of(event) - (span.before ? elapsed_of(before) : 0)) / 1e9;
	snap_order_parse(&order, event, NULL);
	if (order.measure == SNAP_BY_SUM)
		span.value = event->value_names[order.column];
	return span;
}

static void add_row(struct sums *sums, const struct span *span, const struct snap_event *event,
		    const struct snap_row *row)
{
	int column = span->value ? snap_event_find_value(event, span->value) : -1;

	sums->count += row->count;
	if (column < 0)
		return;
	sums->sum += row->values[column].sum;
	sums->measured += row->values[column].measured;
}

/* Adds what @row gained in the interval. */
static void add_gain(struct sums *gain, const struct span *span, const struct snap_row *row)
{
	const struct snap_row *earlier = span->before ? snap_event_find_row(span->before, row) :
							NULL;
	struct sums old = {};

	if (earlier && earlier->count <= row->count)
		add_row(&old, span, span->before, earlier);
	add_row(gain, span, span->now, row);
	gain->count -= old.count;
	gain->measured -= old.measured;
	gain->sum -= old.sum;
}

static void add_line(struct view *view, const struct span *span, char *label, uint64_t total,
		     const struct sums *gain)
{
	double per_second = span->seconds > 0 ? 1 / span->seconds : 0;

	*APPEND(view->lines, view->nr_lines) = (struct view_line){
		.event = span->now,
		.label = label,
		.value = span->value,
		.total = total,
		.rate = gain->count * per_second,
		.sum_rate = gain->sum * per_second,
		.avg = gain->measured ? (double)gain->sum / gain->measured : NAN,
	};
	view->has_values = view->has_values || span->value;
}

static void add_event(struct view *view, const struct span *span)
{
	struct sums gain = {};

	for (size_t i = 0; span->value && i < span->now->nr_rows; i++)
		add_gain(&gain, span, span->now->rows[i]);
	gain.count = span->now->count - (span->before ? span->before->count : 0);
	add_line(view, span, xstrdup(""), span->now->count, &gain);
}

static void add_rows(struct view *view, const struct span *span)
{
	for_each_row(row, span->now) {
		struct sums gain = {};

		add_gain(&gain, span, row);
		add_line(view, span, row_label(span->now, row), row->count, &gain);
	}
}

static void add_cpus(struct view *view, struct span *span)
{
	const struct snap_event *before = span->before;

	span->value = NULL;
	for (size_t i = 0, at = 0; i < span->now->nr_cpus; i++) {
		const struct snap_cpu *cpu = &span->now->cpus[i];
		struct sums gain = { .count = cpu->count };

		while (before && at < before->nr_cpus && before->cpus[at].cpu < cpu->cpu)
			at++;
		if (before && at < before->nr_cpus && before->cpus[at].cpu == cpu->cpu &&
		    before->cpus[at].count <= cpu->count)
			gain.count -= before->cpus[at].count;
		add_line(view, span, xasprintf("CPU%u", cpu->cpu), cpu->count, &gain);
	}
}

static double sort_figure(const struct view_line *line, enum view_order order)
{
	switch (order) {
	case ORDER_RATE:
		return line->rate;
	case ORDER_SUM:
		return line->value ? line->sum_rate : -INFINITY;
	case ORDER_AVG:
		return isnan(line->avg) ? -INFINITY : line->avg;
	default:
		return line->total;
	}
}

static int compare_lines(const void *first, const void *second, void *context)
{
	const struct view_line *a = first, *b = second;
	const struct view *view = context;
	int result = 0;

	if (view->order != ORDER_NAME) {
		double left = sort_figure(a, view->order), right = sort_figure(b, view->order);

		result = COMPARE(right, left);
		result = result ?: COMPARE(b->total, a->total);
	}
	result = result ?: strverscmp(a->event->name, b->event->name);
	result = result ?: strverscmp(a->label, b->label);
	return view->reversed ? -result : result;
}

static void clear_lines(struct view *view)
{
	while (view->nr_lines)
		free(view->lines[--view->nr_lines].label);
	view->has_values = false;
}

void view_rebuild(struct view *view)
{
	clear_lines(view);
	for (size_t i = 0; view->now && i < view->now->nr_events; i++) {
		struct span span = span_of(view, view->now->events[i]);

		if (view->kind == VIEW_CPUS)
			add_cpus(view, &span);
		else if (view->kind == VIEW_KEYS && span.now->nr_keys)
			add_rows(view, &span);
		else
			add_event(view, &span);
	}
	if (view->nr_lines)
		qsort_r(view->lines, view->nr_lines, sizeof(*view->lines), compare_lines, view);
}

void view_advance(struct view *view, struct snapshot *snap)
{
	/* An input file that has not changed since the last refresh gives no rates, so skip it. */
	if (view->now && snap->running && snap->elapsed_ns &&
	    snap->elapsed_ns == view->now->elapsed_ns) {
		snapshot_free(snap);
		return;
	}
	snapshot_free(view->before);
	view->before = view->now;
	view->now = snap;
	view_rebuild(view);
}

void view_release(struct view *view)
{
	clear_lines(view);
	free(view->lines);
	snapshot_free(view->now);
	snapshot_free(view->before);
}
