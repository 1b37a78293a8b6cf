// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "label.h"
#include "stacks.h"

struct snap_order weight_order(const struct snap_event *event, const char *sort)
{
	struct snap_order order;

	snap_order_parse(&order, event, sort);
	if (order.measure == SNAP_BY_KEY)
		snap_order_parse(&order, event, NULL);
	return order;
}

bool frame_mimics_other(const struct frame *frame)
{
	return frame->kind != FRAME_OTHER && !strcmp(frame->name, OTHER_LABEL);
}

static void push(struct weighted_stack *stack, const char *name, enum frame_kind kind)
{
	*APPEND(stack->frames, stack->nr_frames) = (struct frame){ *name ? name : "\"\"", kind };
}

static void push_stacks(struct weighted_stack *stack, enum frame_kind kind)
{
	for (size_t i = 0; i < stack->event->nr_keys; i++) {
		const struct snap_key *key = &stack->row->keys[i];
		bool user = snap_key_is_ustack(stack->event, i);

		if (key->type != SNAP_KEY_STACK || kind != (user ? FRAME_USER : FRAME_KERNEL))
			continue;
		for (unsigned int frame = key->nr_frames; frame--;)
			push(stack, key->frames[frame], kind);
	}
}

/* A numeric key becomes the frame NAME=NUMBER, whose text @made owns. */
static void push_keys(struct weighted_stack *stack, struct strings *made)
{
	for (size_t i = 0; i < stack->event->nr_keys; i++) {
		const struct snap_key *key = &stack->row->keys[i];

		if (key->type == SNAP_KEY_TEXT) {
			push(stack, key->text, FRAME_KEY);
		} else if (key->type == SNAP_KEY_NUMBER) {
			char *name = xasprintf("%s=%s", stack->event->key_names[i],
					       decimal(key->number).text);

			strings_add(made, name);
			push(stack, name, FRAME_KEY);
		}
	}
	stack->nr_keys = stack->nr_frames - stack->first_key;
}

static void build(struct weighted_stack *stack, bool with_event, struct strings *made)
{
	if (with_event || !stack->row || !stack->event->nr_keys)
		push(stack, stack->event->name, FRAME_KEY);
	stack->first_key = stack->nr_frames;
	if (!stack->row)
		return;
	if (stack->row->other) {
		push(stack, OTHER_LABEL, FRAME_OTHER);
		return;
	}
	push_keys(stack, made);
	push_stacks(stack, FRAME_USER);
	push_stacks(stack, FRAME_KERNEL);
	if (!stack->nr_frames)
		push(stack, "[no stack]", FRAME_KEY);
}

void visit_stacks(const struct snapshot *snap, const char *sort,
		  void (*visit)(const struct weighted_stack *stack, void *context), void *context)
{
	size_t nr_active = 0;

	for (size_t i = 0; i < snap->nr_events; i++)
		nr_active += snap->events[i]->count || snap->events[i]->nr_rows;
	for (size_t i = 0; i < snap->nr_events; i++) {
		const struct snap_event *event = snap->events[i];
		struct snap_order order = weight_order(event, sort);
		size_t nr_stacks = event->nr_rows ?: event->count > 0;

		for (size_t j = 0; j < nr_stacks; j++) {
			struct weighted_stack stack = { .event = event, .weight = event->count };
			auto_strings made = {};

			if (event->nr_rows) {
				stack.row = event->rows[j];
				stack.weight = snap_row_measure(stack.row, &order);
			}
			build(&stack, nr_active > 1, &made);
			visit(&stack, context);
			free(stack.frames);
		}
	}
}

void warn_of_negative_weights(const struct snapshot *snap, const char *sort)
{
	size_t negative = 0;

	for_each_event(event, snap) {
		struct snap_order order = weight_order(event, sort);

		for (size_t j = 0; j < event->nr_rows; j++)
			negative += snap_row_measure(event->rows[j], &order) < 0;
	}
	if (negative)
		print_warning("rows with a negative weight are left out (%zu); try --sort count",
			      negative);
}
