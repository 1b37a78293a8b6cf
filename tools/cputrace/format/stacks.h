/* SPDX-License-Identifier: GPL-2.0 */
/* Any snapshot seen as weighted stacks, for the formats that profilers read. */
#ifndef CPUTRACE_FORMAT_STACKS_H
#define CPUTRACE_FORMAT_STACKS_H

#include "model/snapshot.h"

enum frame_kind {
	FRAME_KEY,		/* an event's name, or a key that is no stack */
	FRAME_OTHER,		/* the (other) row */
	FRAME_USER,
	FRAME_KERNEL,
};

/**
 * struct frame - one level of a stack
 * @name: unescaped
 * @kind: what it stands for
 */
struct frame {
	const char *name;
	enum frame_kind kind;
};

/**
 * struct weighted_stack - one row as a stack
 * @event: that the row belongs to
 * @row: NULL for a plain count
 * @frames: root first
 * @nr_frames: the length of @frames
 * @first_key: the first frame that is a plain key
 * @nr_keys: how many frames are
 * @weight: the row's measure under --sort
 *
 * Root first: the event, if several have hits or it has no keys; the plain keys; the user stack;
 * the kernel stack. Valid only during the visit.
 */
struct weighted_stack {
	const struct snap_event *event;
	const struct snap_row *row;
	struct frame *frames;
	size_t nr_frames;
	size_t first_key, nr_keys;
	__int128 weight;
};

/* What @event's rows weigh when sorted by @sort. */
struct snap_order weight_order(const struct snap_event *event, const char *sort);
void visit_stacks(const struct snapshot *snap, const char *sort,
		  void (*visit)(const struct weighted_stack *stack, void *context), void *context);
/* Whether a task or key calls itself "(other)", and so needs its "(" escaped. */
bool frame_mimics_other(const struct frame *frame);
/* "root;...;leaf", escaped and to be freed. */
char *fold_stack(const struct weighted_stack *stack);
/* A width cannot be negative: warns if rows are left out for that. */
void warn_of_negative_weights(const struct snapshot *snap, const char *sort);

#endif
