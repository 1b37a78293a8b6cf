/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Histogram buckets: 0 to 3 stand alone, then each power of two has four.
 * A negative value uses the bucket of its magnitude in a second, mirrored set.
 * Builds in user space too.
 */
#ifndef CPT_HISTOGRAM_H
#define CPT_HISTOGRAM_H

#include <linux/types.h>

#define CPT_BUCKETS 252

static inline unsigned int cpt_bucket_of(__u64 value)
{
	unsigned int shift = 61 - __builtin_clzll(value | 4);

	return 4 * shift + (value >> shift);
}

static inline __u64 cpt_bucket_min(unsigned int bucket)
{
	if (bucket < 4)
		return bucket;
	return (__u64)(4 + bucket % 4) << (bucket / 4 - 1);
}

static inline __u64 cpt_bucket_max(unsigned int bucket)
{
	if (bucket < 4)
		return bucket;
	return cpt_bucket_min(bucket) + ((1ULL << (bucket / 4 - 1)) - 1);
}

/*
 * The one rule for percentiles, which the module, the command and the library share.
 *
 * The value of the wanted rank lies in a known bucket. The minimum, the maximum
 * and the sum may narrow that range, down to a single number. The estimate is
 * the middle of what is left, so it is never off by more than 12.5%.
 *
 * Fill in the first five members and zero the rest, pass each bucket that has
 * hits to cpt_estimate_add(), lowest first, and call cpt_estimate_finish().
 * All arithmetic is modulo 2^64, so signed values work as well.
 */
struct cpt_estimate {
	__u64 count, sum, min, max;
	__u64 rank;		/* from 1; see cpt_rank_of() */

	__u64 seen;		/* values so far */
	__u64 least_sum;	/* their sum, if each were as low as its range allows */
	__u64 spread;		/* how much higher their sum could be */
	__u8 ignores_sum;	/* @spread overflowed, or the caller distrusts @sum */
	__u64 low, high;	/* the range that holds @rank */
	__u64 up_to, from;	/* that range's values up to @rank and from it on; both count it */
};

static inline __u64 cpt_rank_of(__u64 count, unsigned int percent)
{
	return count / 100 * percent + (count % 100 * percent + 99) / 100;
}

static inline void cpt_estimate_range(struct cpt_estimate *estimate, __u64 low, __u64 high,
				      __u64 count)
{
	if (estimate->seen < estimate->rank && estimate->rank - estimate->seen <= count) {
		estimate->low = low;
		estimate->high = high;
		estimate->up_to = estimate->rank - estimate->seen;
		estimate->from = count - estimate->up_to + 1;
	}
	if (count && high - low > ~estimate->spread / count)
		estimate->ignores_sum = 1;
	estimate->seen += count;
	estimate->least_sum += low * count;
	estimate->spread += (high - low) * count;
}

/* The lowest and the highest value are known exactly, so each is a range of its own. */
static inline void cpt_estimate_add(struct cpt_estimate *estimate, __u64 low, __u64 high,
				    __u64 count)
{
	if (count && !estimate->seen && estimate->min - low <= high - low) {
		low = estimate->min;
		cpt_estimate_range(estimate, low, low, 1);
		count--;
	}
	if (count && estimate->seen + count == estimate->count &&
	    estimate->max - low <= high - low) {
		high = estimate->max;
		cpt_estimate_range(estimate, low, high, count - 1);
		low = high;
		count = 1;
	}
	cpt_estimate_range(estimate, low, high, count);
}

/*
 * The value of the rank cannot rise above the bottom of its range without the
 * later values of that range rising too, and the sum limits how far they can.
 * In the same way it limits how far the earlier ones can lie below the top.
 */
static inline __u64 cpt_estimate_finish(const struct cpt_estimate *estimate)
{
	__u64 excess = estimate->sum - estimate->least_sum;
	__u64 width = estimate->high - estimate->low, least = 0, most = width;

	if (!estimate->up_to)
		return estimate->max;
	if (!estimate->ignores_sum && estimate->seen == estimate->count &&
	    excess <= estimate->spread) {
		__u64 rise = excess / estimate->from;
		__u64 fall = (estimate->spread - excess) / estimate->up_to;

		most = rise < width ? rise : width;
		least = fall < width ? width - fall : 0;
	}
	return estimate->low + least + (most - least) / 2;
}

#endif
