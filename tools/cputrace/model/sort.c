// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "snapshot.h"

const char *snap_measure_name(enum snap_measure measure)
{
	static const char *const names[] = {
		"count", "switched", "key", "sum", "avg", "min", "max", "p50", "p90", "p99",
	};

	return names[measure];
}

bool snap_value_has(const struct snap_value *value, enum snap_measure measure)
{
	if (measure >= SNAP_BY_P50)
		return value->hist.nr_bins;
	return value->supported && value->measured;
}

static struct snap_order default_order(const struct snap_event *event)
{
	int time = event->scope ? snap_event_find_value(event, "time_ns") : -1;

	if (!event->nr_values)
		return (struct snap_order){ SNAP_BY_COUNT, 0 };
	return (struct snap_order){ SNAP_BY_SUM, time < 0 ? 0 : time };
}

/* VALUE.STATISTIC, or a bare statistic of the value that rows go by anyway. */
static bool parse_statistic(struct snap_order *order, const struct snap_event *event,
			    const char *spec)
{
	const char *dot = strrchr(spec, '.');
	int column = event->nr_values ? (int)order->column : -1;

	if (dot) {
		auto_string name = xstrndup(spec, dot - spec);

		column = snap_event_find_value(event, name);
	}
	for (int measure = SNAP_BY_SUM; column >= 0 && measure <= SNAP_BY_P99; measure++) {
		if (!strcmp(dot ? dot + 1 : spec, snap_measure_name(measure))) {
			*order = (struct snap_order){ measure, column };
			return true;
		}
	}
	return false;
}

bool snap_order_parse(struct snap_order *order, const struct snap_event *event, const char *spec)
{
	int column;

	*order = default_order(event);
	if (!spec)
		return true;
	for (int measure = SNAP_BY_COUNT; measure <= SNAP_BY_KEY; measure++) {
		if (!strcmp(spec, snap_measure_name(measure))) {
			*order = (struct snap_order){ measure, 0 };
			return true;
		}
	}
	column = snap_event_find_value(event, spec);
	if (column >= 0) {
		*order = (struct snap_order){ SNAP_BY_SUM, column };
		return true;
	}
	column = snap_event_find_key(event, spec);
	if (column >= 0) {
		*order = (struct snap_order){ SNAP_BY_KEY, column };
		return true;
	}
	return parse_statistic(order, event, spec);
}

__int128 snap_row_measure(const struct snap_row *row, const struct snap_order *order)
{
	const struct snap_value *value;

	if (order->measure < SNAP_BY_SUM)
		return order->measure == SNAP_BY_SWITCHED ? row->switched : row->count;
	value = &row->values[order->column];
	switch (order->measure) {
	case SNAP_BY_SUM:
		return value->sum;
	case SNAP_BY_AVG:
		return value->measured ? value->sum / value->measured : 0;
	case SNAP_BY_MIN:
		return value->min;
	case SNAP_BY_MAX:
		return value->max;
	default:
		return snap_value_percentile(value, order->measure - SNAP_BY_P50);
	}
}

int snap_key_compare(const struct snap_key *a, const struct snap_key *b)
{
	if (a->type != b->type)
		return COMPARE(a->type, b->type);
	if (a->type == SNAP_KEY_NUMBER)
		return COMPARE(a->number, b->number);
	if (a->type == SNAP_KEY_TEXT)
		return strcmp(a->text, b->text);
	for (unsigned int i = 0; i < a->nr_frames && i < b->nr_frames; i++) {
		int result = a->frames[i] == b->frames[i] ? 0 : strcmp(a->frames[i], b->frames[i]);

		if (result)
			return result;
	}
	return COMPARE(a->nr_frames, b->nr_frames);
}

struct ranking {
	const struct snap_order *order;
	size_t nr_keys;
};

static int compare_measures(const struct snap_row *a, const struct snap_row *b,
			    const struct snap_order *order)
{
	/* Averages of counters are often below 1, so the fraction decides. */
	if (order->measure == SNAP_BY_AVG)
		return COMPARE(snap_value_avg(&b->values[order->column]),
			       snap_value_avg(&a->values[order->column]));
	return COMPARE(snap_row_measure(b, order), snap_row_measure(a, order));
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct snap_row *a = *(struct snap_row *const *)first;
	const struct snap_row *b = *(struct snap_row *const *)second;
	const struct ranking *ranking = context;
	const struct snap_order *order = ranking->order;
	int result = 0;

	if (a->other || b->other)
		return a->other - b->other;
	if (order->measure != SNAP_BY_KEY)
		result = compare_measures(a, b, order);
	else if (ranking->nr_keys)
		result = snap_key_compare(&a->keys[order->column], &b->keys[order->column]);
	for (size_t i = 0; !result && i < ranking->nr_keys; i++)
		result = snap_key_compare(&a->keys[i], &b->keys[i]);
	return result ?: COMPARE(a->ustack_pid, b->ustack_pid);
}

bool snap_event_sort(struct snap_event *event, const char *spec)
{
	struct snap_order order;
	bool known = snap_order_parse(&order, event, spec);

	if (event->nr_rows)
		qsort_r(event->rows, event->nr_rows, sizeof(struct snap_row *), compare_rows,
			&(struct ranking){ &order, event->nr_keys });
	return known;
}

int snapshot_sort(struct snapshot *snap, const char *spec)
{
	bool known = false, has_rows = false, has_idle = false;

	for_each_event(event, snap) {
		known |= snap_event_sort(event, spec);
		has_rows |= event->nr_rows > 0;
		/* Values are named in rows alone, so an idle event may yet have the one. */
		has_idle |= !event->count && (event->nr_keys || event->scope);
	}
	if (known || !has_rows || has_idle)
		return 0;
	print_error("--sort: no event has '%s'", spec);
	print_cure("Use count, key, the name of a key or a value, or such as time_ns.p99.");
	return -1;
}
