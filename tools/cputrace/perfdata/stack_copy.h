/* SPDX-License-Identifier: GPL-2.0 */
/* Walks the copy of a user stack that `perf record --call-graph dwarf` puts in each sample. */
#ifndef CPUTRACE_PERFDATA_STACK_COPY_H
#define CPUTRACE_PERFDATA_STACK_COPY_H

#include "lang/bounds.h"
#include "lang/walk_end.h"
#include "sample.h"
#include "symbol/history.h"

/* One less than a key holds, which leaves room for the mark of a cut stack. */
#define STACK_COPY_FRAMES_MAX (CPT_FRAMES_MAX - 1)

/* Whether @event records copies, with the registers of x86-64 or arm64 that a walk starts from. */
bool stack_copy_is_usable(const struct perf_event *event);
/*
 * Fills @frames as cpt_walk_stack() does, and returns how many there are: 0 for a sample without
 * user registers. @space, which may be NULL, is that of the sample's process at @moment.
 */
size_t stack_copy_walk(const struct perf_sample *sample, const struct space *space, uint64_t moment,
		       uint64_t *frames, enum cpt_walk_end *end);

#endif
