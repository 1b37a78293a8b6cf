/* SPDX-License-Identifier: GPL-2.0 */
/* The module says beside a user stack that it was cut short. Here its root frame says so. */
#ifndef CPUTRACE_MODEL_CUT_STACK_H
#define CPUTRACE_MODEL_CUT_STACK_H

#include "snapshot.h"

/*
 * Adds the mark for @end, a row's "ustack_end" or NULL, if @key is a user stack that it cut short.
 * @key is the value of the event's key number @column, with frames from the heap.
 */
void mark_cut_stack(struct snap_event *event, size_t column, struct snap_key *key, const char *end);
/* A word of a user stack in a log's record as a frame, to be freed: an address, or such a mark. */
char *frame_text(uint64_t word, size_t index);

#endif
