/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A copy in memory of a stream's samples, without call chains or raw data, at about 12 bytes
 * each. If a report needs no more, the first pass over a compressed stream fills the cache and
 * the second need not decompress again, which saves a third of the report's CPU time.
 */
#ifndef CPUTRACE_PERFDATA_SAMPLE_CACHE_H
#define CPUTRACE_PERFDATA_SAMPLE_CACHE_H

#include "sample.h"

#define SAMPLE_CACHE_FIELDS 8

/**
 * struct sample_cache_block - packed samples, which can be read without the other blocks
 * @next: the block before it
 * @size: the bytes in use
 * @bytes: the samples
 */
struct sample_cache_block {
	struct sample_cache_block *next;
	size_t size;
	uint8_t bytes[];
};

/**
 * struct sample_cache - the samples of one stream
 * @blocks: the latest first
 *
 * All zeros is an empty one. One thread fills it, and then any may read it until it is released.
 */
struct sample_cache {
	struct sample_cache_block *blocks;

	/* private: */
	uint64_t previous[SAMPLE_CACHE_FIELDS];
};

/**
 * struct sample_cache_reader - one thread's position in a block
 * @block: to be read
 * @events: of the recording
 * @at: the offset of the next sample
 * @previous: the fields of the last one
 *
 * Set @block and @events, and leave the rest zero.
 */
struct sample_cache_reader {
	const struct sample_cache_block *block;
	const struct perf_events *events;
	size_t at;
	uint64_t previous[SAMPLE_CACHE_FIELDS];
};

/*
 * Memory comes out of *@budget, in bytes, which threads may share. False if
 * that is spent, which leaves the cache incomplete.
 */
bool sample_cache_add(struct sample_cache *cache, const struct perf_sample *sample,
		      int64_t *budget);
void sample_cache_release(struct sample_cache *cache);

/* Sets the event, mode, pid, tid, cpu, period, ip and time alone. False at the block's end. */
bool sample_cache_next(struct sample_cache_reader *reader, struct perf_sample *sample);

#endif
