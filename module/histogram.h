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

/* No value in a bucket is further than 12.5% from its middle. */
static inline __u64 cpt_bucket_middle(unsigned int bucket)
{
	return cpt_bucket_min(bucket) + (cpt_bucket_max(bucket) - cpt_bucket_min(bucket)) / 2;
}

#endif
