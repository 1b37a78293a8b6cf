// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "histogram.h"
#include "lang/histogram.h"

int histogram_bucket(__int128 value)
{
	__int128 magnitude = value < 0 ? -value : value;
	int bucket = cpt_bucket_of(magnitude > UINT64_MAX ? UINT64_MAX : magnitude);

	return value < 0 ? -bucket : bucket;
}

__int128 histogram_bucket_min(int bucket)
{
	return bucket < 0 ? -(__int128)cpt_bucket_max(-bucket) : cpt_bucket_min(bucket);
}

__int128 histogram_bucket_max(int bucket)
{
	return -histogram_bucket_min(-bucket);
}

void histogram_add(struct histogram *hist, int bucket, uint64_t count)
{
	size_t low = PARTITION_POINT(i, 0, hist->nr_bins, hist->bins[i].bucket < bucket);

	if (!count)
		return;
	if (low == hist->nr_bins || hist->bins[low].bucket != bucket) {
		hist->bins = must_grow(hist->bins, hist->nr_bins, sizeof(*hist->bins));
		memmove(&hist->bins[low + 1], &hist->bins[low],
			(hist->nr_bins - low) * sizeof(*hist->bins));
		hist->bins[low] = (struct histogram_bin){ .bucket = bucket };
		hist->nr_bins++;
	}
	hist->bins[low].count += count;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	for (size_t i = 0; i < from->nr_bins; i++)
		histogram_add(into, from->bins[i].bucket, from->bins[i].count);
}

void histogram_release(struct histogram *hist)
{
	free(hist->bins);
	*hist = (struct histogram){};
}

uint64_t histogram_count(const struct histogram *hist)
{
	uint64_t count = 0;

	for (size_t i = 0; i < hist->nr_bins; i++)
		count += hist->bins[i].count;
	return count;
}

static __int128 clamp(__int128 value, __int128 min, __int128 max)
{
	if (value < min)
		return min;
	return value > max ? max : value;
}

__int128 histogram_percentile(const struct histogram *hist, unsigned int percent,
			      __int128 min, __int128 max, const __int128 *sum)
{
	struct cpt_estimate estimate = {
		.count = histogram_count(hist), .sum = sum ? *sum : 0, .min = min, .max = max,
		.ignores_sum = !sum,
	};
	__int128 base = max;

	estimate.rank = cpt_rank_of(estimate.count, percent);
	for_each_item(bin, hist->bins, hist->nr_bins) {
		if (!estimate.up_to)
			base = histogram_bucket_min(bin->bucket);
		cpt_estimate_add(&estimate, histogram_bucket_min(bin->bucket),
				 histogram_bucket_max(bin->bucket), bin->count);
	}
	/* The estimate has 64 bits and no sign, so it is taken as an offset into its bucket. */
	return clamp(base + (cpt_estimate_finish(&estimate) - (uint64_t)base), min, max);
}

int histogram_octave(int bucket)
{
	uint64_t size = cpt_bucket_min(abs(bucket));
	int octave = size ? 64 - __builtin_clzll(size) : 0;

	return bucket < 0 ? -octave : octave;
}

__int128 histogram_octave_min(int octave)
{
	return octave > 0 ? (__int128)1 << (octave - 1) : 1 - ((__int128)1 << -octave);
}

__int128 histogram_octave_max(int octave)
{
	return -histogram_octave_min(-octave);
}

uint64_t histogram_octave_count(const struct histogram *hist, int octave)
{
	uint64_t count = 0;

	for (size_t i = 0; i < hist->nr_bins; i++)
		if (histogram_octave(hist->bins[i].bucket) == octave)
			count += hist->bins[i].count;
	return count;
}
