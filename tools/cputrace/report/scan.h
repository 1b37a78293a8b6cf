/* SPDX-License-Identifier: GPL-2.0 */
/* The second pass, which hands out the samples. */
#ifndef CPUTRACE_REPORT_SCAN_H
#define CPUTRACE_REPORT_SCAN_H

#include "hit.h"

struct scan {
	const struct inputs *inputs;
	void *context;
	/* @hit lasts for the call. @worker is below inputs->nr_threads. */
	void (*take)(void *context, const struct hit *hit, unsigned int worker);
	/* For scan_in_order(): whether the hit is worth copying and sorting. */
	bool (*wants)(void *context, const struct hit *hit);
	const bool *gives_up;	/* likewise: @take may set it, to end the scan; or NULL */
	bool is_silent;		/* likewise: no progress bar */
};

/* From several threads, in no order. */
void scan_in_parallel(const struct scan *scan);
/* From one thread, by time across all files. The hits are named through @cache. */
void scan_in_order(const struct scan *scan, struct hit_cache *cache);

/* A copy that owns its call chain and its record; to be freed. */
struct hit *hit_copy(const struct hit *hit);

#endif
