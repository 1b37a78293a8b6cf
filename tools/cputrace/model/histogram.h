/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's histogram: 0 to 3 have a bucket each, every later power of two
 * has four, and negative values mirror the positive ones. Buckets are numbered
 * in the order of their values, with 0 for the value 0.
 */
#ifndef CPUTRACE_MODEL_HISTOGRAM_H
#define CPUTRACE_MODEL_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

struct histogram_bin {
	int bucket;
	uint64_t count;
};

/* Only buckets with hits are kept, lowest first. All zeros is an empty one. */
struct histogram {
	struct histogram_bin *bins;
	size_t nr_bins;
};

int histogram_bucket(__int128 value);
/* Both bounds are inclusive. */
__int128 histogram_bucket_min(int bucket);
__int128 histogram_bucket_max(int bucket);

void histogram_add(struct histogram *hist, int bucket, uint64_t count);
void histogram_merge(struct histogram *into, const struct histogram *from);
void histogram_release(struct histogram *hist);

uint64_t histogram_count(const struct histogram *hist);
/* By the module's rule. @sum is that of the histogram's values, or NULL if it is not known. */
__int128 histogram_percentile(const struct histogram *hist, unsigned int percent,
			      __int128 min, __int128 max, const __int128 *sum);

/*
 * An octave is a whole power of two: number N holds 2^(N-1) to 2^N - 1, -N
 * mirrors it, and 0 holds 0.
 */
int histogram_octave(int bucket);
__int128 histogram_octave_min(int octave);
__int128 histogram_octave_max(int octave);
uint64_t histogram_octave_count(const struct histogram *hist, int octave);

#endif
