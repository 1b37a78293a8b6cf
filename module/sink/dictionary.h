/* SPDX-License-Identifier: GPL-2.0 */
/* A growing map from bytes to a pointer, for one reader while it collates. */
#ifndef CPT_DICTIONARY_H
#define CPT_DICTIONARY_H

#include "snapshot.h"

/* Lives as long as the snapshot. */
struct cpt_term {
	struct cpt_term *next;
	void *value;		/* NULL when new */
	u32 hash, size;
	u64 key[];
};

/* Starts zeroed. */
struct cpt_dictionary {
	struct cpt_term **heads;
	size_t nr_heads, nr_terms;
	u32 seed;
};

struct cpt_term *cpt_dictionary_get(struct cpt_dictionary *dictionary,
				    struct cpt_snapshot *snapshot, const void *key, size_t size);
void cpt_dictionary_free(struct cpt_dictionary *dictionary);

#endif
