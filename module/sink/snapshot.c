// SPDX-License-Identifier: GPL-2.0
/* A snapshot's memory, and what follows from its numbers. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "snapshot.h"

#define BLOCK_SIZE_MIN SZ_32K

struct cpt_block {
	struct cpt_block *next;
	size_t size, used;
	u64 body[];
};

struct cpt_snapshot *cpt_snapshot_new(void)
{
	struct cpt_snapshot *snapshot = kzalloc(sizeof(*snapshot), CPT_GFP_READER);
	static atomic64_t last_id;

	if (!snapshot)
		return NULL;
	snapshot->id = atomic64_inc_return(&last_id);
	INIT_LIST_HEAD(&snapshot->results);
	return snapshot;
}

/* Zeroed, and freed with the snapshot. */
void *cpt_snapshot_alloc(struct cpt_snapshot *snapshot, size_t size)
{
	struct cpt_block *block = snapshot->blocks;

	size = ALIGN(size, sizeof(u64));
	if (!block || block->size - block->used < size) {
		size_t total = max_t(size_t, BLOCK_SIZE_MIN, sizeof(*block) + size);

		block = kvmalloc(total, CPT_GFP_READER);
		if (!block)
			return NULL;
		*block = (struct cpt_block){ snapshot->blocks, total - sizeof(*block) };
		snapshot->blocks = block;
	}
	block->used += size;
	return memset((void *)block->body + block->used - size, 0, size);
}

void *cpt_snapshot_copy(struct cpt_snapshot *snapshot, const void *data, size_t size)
{
	void *copy = cpt_snapshot_alloc(snapshot, size);

	return copy ? memcpy(copy, data, size) : NULL;
}

void cpt_snapshot_free(struct cpt_snapshot *snapshot)
{
	while (snapshot && snapshot->blocks) {
		struct cpt_block *block = snapshot->blocks;

		snapshot->blocks = block->next;
		kvfree(block);
	}
	kfree(snapshot);
}

const char *cpt_loss_name(enum cpt_loss loss)
{
	static const char *const names[CPT_NR_LOSSES] = {
		"nested", "memory", "abandoned", "replaced", "full", "busy", "stopped",
	};

	return names[loss];
}

u64 cpt_result_lost(const struct cpt_result *result)
{
	u64 total = 0;

	for (int loss = 0; loss < CPT_NR_LOSSES; loss++)
		total += result->lost[loss];
	return total;
}

/* Step through the buckets that were hit, lowest first. @position starts at 0. */
bool cpt_next_bar(const struct cpt_summary *summary, unsigned int *position, struct cpt_bar *bar)
{
	while (*position < 2 * CPT_NEGATIVE_BUCKETS) {
		bool negative = *position < CPT_NEGATIVE_BUCKETS;
		unsigned int bucket = negative ? CPT_NEGATIVE_BUCKETS - 1 - *position :
						 *position - CPT_NEGATIVE_BUCKETS;
		const u64 *chunk = summary->chunks[bucket / CPT_CHUNK_BUCKETS +
						   negative * CPT_CHUNKS];

		*position += chunk ? 1 : CPT_CHUNK_BUCKETS;
		if (!chunk || !chunk[bucket % CPT_CHUNK_BUCKETS])
			continue;
		bar->count = chunk[bucket % CPT_CHUNK_BUCKETS];
		bar->min = negative ? -min(cpt_bucket_max(bucket), BIT_ULL(63)) :
				      cpt_bucket_min(bucket);
		bar->max = negative ? -cpt_bucket_min(bucket) : cpt_bucket_max(bucket);
		return true;
	}
	return false;
}

/* By the rule of struct cpt_estimate, and never outside what was seen. */
u64 cpt_percentile(const struct cpt_summary *summary, bool is_signed, u64 measured,
		   unsigned int percent)
{
	struct cpt_estimate estimate = {
		.count = measured, .sum = summary->stat.sum,
		.min = summary->stat.min, .max = summary->stat.max,
		.rank = cpt_rank_of(measured, percent),
	};
	unsigned int position = 0;
	struct cpt_bar bar;
	u64 value;

	while (cpt_next_bar(summary, &position, &bar))
		cpt_estimate_add(&estimate, bar.min, bar.max, bar.count);
	value = cpt_estimate_finish(&estimate);
	if (cpt_is_less(value, summary->stat.min, is_signed))
		return summary->stat.min;
	return cpt_is_less(summary->stat.max, value, is_signed) ? summary->stat.max : value;
}
