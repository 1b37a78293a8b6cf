/* SPDX-License-Identifier: GPL-2.0 */
/* Names the tasks and frames of samples. It caches without locking, so each thread has its own. */
#ifndef CPUTRACE_PERFDATA_SYMBOLIZER_H
#define CPUTRACE_PERFDATA_SYMBOLIZER_H

#include "lang/bounds.h"
#include "sample.h"
#include "symbol/history.h"

/* Those of a call chain, of a copied stack, and those that were inlined. */
#define INLINED_MAX		1024
#define SYMBOLIZER_FRAMES_MAX	(RECORD_SIZE_MAX / sizeof(uint64_t) + CPT_FRAMES_MAX + INLINED_MAX)

struct symbolizer;

enum symbolizer_frames {
	FRAMES_KERNEL = 1,
	FRAMES_USER = 2,
	FRAMES_ALL = FRAMES_KERNEL | FRAMES_USER,
};

/* @history must have been replayed, and must outlive the symbolizer. */
struct symbolizer *symbolizer_new(const struct history *history);
void symbolizer_free(struct symbolizer *symbolizer);

/* In all of these, @moment is where the sample stands in the history: its time, as a rule. */

/* NULL for a task that is not known. */
const struct task_state *symbolizer_task(struct symbolizer *symbolizer, int32_t tid,
					 uint64_t moment);
/* The function that was running. Never NULL. */
const struct symbol *symbolizer_leaf(struct symbolizer *symbolizer,
				     const struct perf_sample *sample, uint64_t moment);
/*
 * Fills @frames, which has room for SYMBOLIZER_FRAMES_MAX, leaf first, and returns
 * how many there are. A sample without a call chain has its leaf alone. A copy of
 * the user stack is walked, and ends with one of cut_symbols if it was cut short.
 */
size_t symbolizer_stack(struct symbolizer *symbolizer, const struct perf_sample *sample,
			uint64_t moment, enum symbolizer_frames which,
			const struct symbol **frames);
const struct symbol *symbolizer_kernel(struct symbolizer *symbolizer, uint64_t address,
				       uint64_t moment);

#endif
