/* SPDX-License-Identifier: GPL-2.0 */
/* The figures of a scope: plain memory, which only one thread touches at a time. */
#ifndef LIBCPUTRACE_TOTALS_H
#define LIBCPUTRACE_TOTALS_H

#include "../../module/lang/histogram.h"
#include "counters.h"

/* The values of a call are its counters, and time. */
#define VALUE_TIME CPT_NR_COUNTERS
#define NR_VALUES (CPT_NR_COUNTERS + 1)

enum loss {
	LOST_STOPPED,	/* a stop came between its begin and its end */
	LOST_ABANDONED,	/* its thread ended first */
	LOST_NESTED,	/* in a signal handler that interrupted the same scope's end */
	LOST_MEMORY,
	NR_LOSSES
};

struct value {
	uint64_t sum, measured, min, max;
};

struct summary {
	struct value value[NR_VALUES];
	uint64_t switched;
	uint64_t lost[NR_LOSSES];
	unsigned int asked, multiplexed, user_only;	/* flags */
};

/* One thread's share of a scope's totals since it was last drained. 32-bit counts keep it small. */
struct shard {
	struct summary summary;
	uint32_t buckets[CPT_BUCKETS];
	uint32_t cpus[];
};

/* All threads together. */
struct totals {
	struct summary summary;
	uint64_t unmatched;
	uint64_t buckets[CPT_BUCKETS];
	uint64_t cpus[];
};

/* The length of both ->cpus. Set by the first allocation. */
extern unsigned int nr_cpus HIDDEN;

/* Each returns memory for free(), or NULL. */
struct shard *shard_new(void);
struct totals *totals_new(void);
struct totals *totals_copy(const struct totals *totals);

void totals_clear(struct totals *totals);
/* Leaves @shard clear. */
void totals_absorb(struct totals *totals, struct shard *shard);
void totals_merge(struct totals *into, const struct totals *from);
uint64_t totals_lost(const struct totals *totals);

static inline uint64_t totals_count(const struct totals *totals)
{
	return totals->summary.value[VALUE_TIME].measured;
}

static inline HOT void value_record(struct value *value, uint64_t amount)
{
	value->sum += amount;
	value->measured++;
	if (unlikely(amount < value->min))
		value->min = amount;
	if (unlikely(amount > value->max))
		value->max = amount;
}

#endif
