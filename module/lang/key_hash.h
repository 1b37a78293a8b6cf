/* SPDX-License-Identifier: GPL-2.0 */
/* The hash of keys, to be used by its top bits. Builds in user space too. */
#ifndef CPT_KEY_HASH_H
#define CPT_KEY_HASH_H

#include "portable.h"

/* Odd, and near 2^64 divided by the square of the golden ratio. */
#define CPT_HASH_FACTOR 0x61c8864680b583ebULL

/*
 * The seed keeps tasks from choosing names that collide. Between words both
 * halves of the product count, or a top bit's change could be undone by the next.
 */
static __always_inline u64 cpt_hash_words(u64 seed, const u64 *words, unsigned int count)
{
	if (!count)
		return seed;
	for (unsigned int i = 0; i < count - 1; i++) {
		unsigned __int128 product = (unsigned __int128)(seed ^ words[i]) * CPT_HASH_FACTOR;

		seed = (u64)product ^ (u64)(product >> 64);
	}
	return (seed ^ words[count - 1]) * CPT_HASH_FACTOR;
}

#endif
