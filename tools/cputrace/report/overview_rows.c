// SPDX-License-Identifier: GPL-2.0
/* An overview as the rows of a snapshot, for every format but text. */
#include <stdlib.h>

#include "base/util.h"
#include "overview.h"

static bool is_key(const struct overview_options *options, enum column column)
{
	return !options->keeps_stacks || (column != COLUMN_DSO && column != COLUMN_SYM);
}

static void declare_columns(const struct overview_options *options, struct snap_event *event,
			    bool with_period)
{
	for (size_t i = 0; i < options->nr_columns; i++) {
		if (is_key(options, options->columns[i]))
			snap_event_add_key(event, column_names[options->columns[i]]);
	}
	if (options->keeps_stacks) {
		snap_event_add_key(event, "ustack");
		snap_event_add_key(event, "stack");
	}
	if (with_period)
		snap_event_add_value(event, "period");
}

static struct snap_key key_of(const struct place *place, enum column column)
{
	switch (column) {
	case COLUMN_COMM:
		return (struct snap_key){ .type = SNAP_KEY_TEXT, .text = place->owner.comm };
	case COLUMN_PID:
		return (struct snap_key){ .number = place->owner.pid };
	case COLUMN_TID:
		return (struct snap_key){ .number = place->owner.tid };
	case COLUMN_CPU:
		return (struct snap_key){ .number = (int32_t)place->owner.cpu };
	case COLUMN_DSO:
		return (struct snap_key){ .type = SNAP_KEY_TEXT, .text = place->dso };
	default:
		return (struct snap_key){ .type = SNAP_KEY_TEXT, .text = place->name };
	}
}

static size_t fill_keys(const struct overview_options *options, const struct place *place,
			struct snap_key *keys)
{
	size_t count = 0;

	for (size_t i = 0; i < options->nr_columns; i++) {
		if (is_key(options, options->columns[i]))
			keys[count++] = key_of(place, options->columns[i]);
	}
	return count;
}

static void add_row(struct snap_event *event, const struct snap_key *keys,
		    const struct weight *weight)
{
	struct snap_row *row = snap_event_row(event, keys, 0);
	const struct snap_value period = {
		.supported = true, .measured = weight->samples,
		.sum = weight->sum, .min = weight->min, .max = weight->max,
	};

	row->count += weight->samples;
	if (event->nr_values)
		snap_value_merge(&row->values[0], &period);
}

static void add_stack(const struct overview *overview, struct snapshot *snap, struct table_row *row)
{
	const struct stack *stack = row_table_key(&overview->stacks, row);
	const struct place place = { .owner = stack->owner };
	size_t depth = stack_depth(row), in_kernel = 0, count;
	const char **names = xcalloc(depth, sizeof(*names));
	struct snap_key keys[NR_COLUMNS];

	for (size_t i = 0; i < depth; i++) {
		names[i] = stack->frames[i]->frame;
		if (stack->frames[i]->kernel)
			in_kernel = i + 1;
	}
	count = fill_keys(overview->options, &place, keys);
	keys[count] = (struct snap_key){
		.type = SNAP_KEY_STACK, .frames = names + in_kernel, .nr_frames = depth - in_kernel,
	};
	keys[count + 1] = (struct snap_key){
		.type = SNAP_KEY_STACK, .frames = names, .nr_frames = in_kernel,
	};
	add_row(snap->events[stack->owner.event], keys, row_table_totals(row));
	free(names);
}

static void add_line(const struct overview *overview, struct snapshot *snap, struct table_row *row)
{
	const struct place *place = row_table_key(&overview->lines, row);
	const struct line_totals *line = row_table_totals(row);
	struct snap_key keys[NR_COLUMNS];

	fill_keys(overview->options, place, keys);
	if (line->self.samples)
		add_row(snap->events[place->owner.event], keys, &line->self);
}

void overview_to_rows(const struct overview *overview, struct snapshot *snap, bool with_period)
{
	for (size_t i = 0; i < snap->nr_events; i++)
		declare_columns(overview->options, snap->events[i], with_period);
	if (overview->options->keeps_stacks) {
		for (struct table_row *row = overview->stacks.first; row; row = row->next)
			add_stack(overview, snap, row);
	} else {
		for (struct table_row *row = overview->lines.first; row; row = row->next)
			add_line(overview, snap, row);
	}
}
