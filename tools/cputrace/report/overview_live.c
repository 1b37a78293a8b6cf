// SPDX-License-Identifier: GPL-2.0
/* The rows of a live profile as an overview. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "format/label.h"
#include "lang/bounds.h"
#include "overview.h"

/* With the mark of a cut. */
#define STACK_MAX (CPT_FRAMES_MAX + 1)

/* Every wait ends in these, so they say nothing of why a task waits. */
static bool is_scheduler(const char *frame)
{
	return !strcmp(frame, "__schedule") || !strcmp(frame, "schedule") ||
	       starts_with(frame, "__traceiter_") || strstr(frame, " [cputrace]");
}

static const struct snap_key *key_named(const struct snap_event *event, const struct snap_row *row,
					const char *name)
{
	int key = snap_event_find_builtin(event, name);

	return row->keys && key >= 0 ? &row->keys[key] : NULL;
}

static int32_t number_named(const struct snap_event *event, const struct snap_row *row,
			    const char *name)
{
	const struct snap_key *key = key_named(event, row, name);

	return key && key->type == SNAP_KEY_NUMBER ? key->number : 0;
}

static size_t add_frames(struct stack *stack, size_t depth, const struct snap_key *key, bool kernel,
			 bool waits)
{
	if (!key || key->type != SNAP_KEY_STACK)
		return depth;
	for (size_t i = 0; i < key->nr_frames && i < STACK_MAX; i++) {
		if (!waits || !kernel || depth || !is_scheduler(key->frames[i]))
			stack->frames[depth++] = function_named(key->frames[i], key->frames[i], "",
								kernel);
	}
	return depth;
}

static void add_row(struct overview *overview, struct stack *stack, const struct snap_event *event,
		    const struct snap_row *row)
{
	const struct snap_key *comm = key_named(event, row, "comm");
	const char *nothing = row->other ? OTHER_LABEL : "[no stack]";
	struct weight weight = { .samples = row->count, .sum = row->count };
	size_t depth;

	if (overview_has_column(overview->options, COLUMN_COMM))
		stack->owner.comm = shared_text(comm && comm->type == SNAP_KEY_TEXT ?
						comm->text : "");
	stack->owner.pid = number_named(event, row, "pid");
	stack->owner.tid = number_named(event, row, "tid");
	stack->owner.cpu = number_named(event, row, "cpu");
	depth = add_frames(stack, 0, key_named(event, row, "stack"), true, event->scope);
	depth = add_frames(stack, depth, key_named(event, row, "ustack"), false, event->scope);
	if (!depth)
		stack->frames[depth++] = function_named(nothing, nothing, "", false);
	if (overview->options->weighs_time && event->nr_values)
		weight.sum = row->values[0].sum;
	overview_add(overview, stack, depth, &weight);
}

void overview_from_rows(struct overview *overview, const struct snapshot *snap)
{
	struct stack *stack = xcalloc(STACK_WORDS(2 * STACK_MAX), sizeof(uint64_t));

	for (size_t i = 0; i < snap->nr_events; i++) {
		stack->owner.event = i;
		for (size_t j = 0; j < snap->events[i]->nr_rows; j++)
			add_row(overview, stack, snap->events[i], snap->events[i]->rows[j]);
	}
	free(stack);
	overview_fold(overview);
}
