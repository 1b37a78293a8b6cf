/* SPDX-License-Identifier: GPL-2.0 */
/* A sample on its way into a report, and the names that belong to it. */
#ifndef CPUTRACE_REPORT_HIT_H
#define CPUTRACE_REPORT_HIT_H

#include "function.h"
#include "input.h"
#include "perfdata/symbolizer.h"

/* One thread's caches. */
struct hit_cache;

struct hit {
	struct perf_sample sample;
	uint64_t moment;		/* its place in the history */
	const struct input *input;
	struct hit_cache *cache;
	uint64_t duration;		/* of the scope that it ends */
};

struct hit_cache *hit_cache_new(const struct inputs *inputs);
/* Frees the caches of every input but @kept, which may be NULL. */
void hit_cache_narrow(struct hit_cache *cache, const struct input *kept);
void hit_cache_free(struct hit_cache *cache);	/* accepts NULL */

/* NULL for a task that is not known. */
const struct task_state *hit_task(const struct hit *hit, int32_t tid);
/* A shared text. As in perf, a task with no name is ":TID", and every idle one "swapper". */
const char *hit_comm(const struct hit *hit);
const struct function *hit_function(const struct hit *hit);
const struct symbol *hit_kernel_symbol(const struct hit *hit, uint64_t address);
/* Leaf first. @frames needs room for SYMBOLIZER_FRAMES_MAX. Returns how many there are. */
size_t hit_stack(const struct hit *hit, enum symbolizer_frames which,
		 const struct function **frames);

#endif
