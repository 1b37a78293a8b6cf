/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One event's numbers on one CPU. Only that CPU writes them, in any context,
 * with preemption off. Its memory holds, in this order: the hash heads, the
 * (other) row with a whole histogram, the rows, free room, and the chunks of
 * the rows' histograms.
 */
#ifndef CPT_BUFFER_H
#define CPT_BUFFER_H

#include <asm/local64.h>

#include "../lang/counter.h"
#include "../lang/key_hash.h"
#include "../value/plan.h"
#include "snapshot.h"

/* A scope's time, the sums, and the counters. */
#define CPT_STATS_MAX (1 + CPT_PLAN_SUMS_MAX + CPT_NR_COUNTERS)
#define CPT_HISTS_MAX 2
#define CPT_CHUNK_SIZE (CPT_CHUNK_BUCKETS * sizeof(u64))

/* min and max have their sign bit flipped if signed, so that one comparison serves both. */
struct cpt_stat {
	u64 sum, min, max;
	u64 unmeasured;
};

/* What follows a row's key, if the event sums anything. The chunk tables come last. */
struct cpt_totals {
	u64 switched;
	struct cpt_stat stats[];
};

struct cpt_row {
	struct cpt_row *next;
	local64_t count;
	u32 sequence;		/* odd while the count and the totals disagree */
	u32 key_words;
	u64 key[];
};

/* The same on every CPU, and constant. */
struct cpt_layout {
	unsigned int nr_stats, nr_hists;
	unsigned int is_signed;		/* a bit for each stat */
	struct cpt_hist_layout {
		unsigned int stat;
		unsigned int table;	/* where in the totals its chunks' offsets are */
		unsigned int nr_chunks;
	} hists[CPT_HISTS_MAX];
	unsigned int totals_size;
	unsigned int max_rows;		/* 0 without keys: (other) is then the only row */
	unsigned int hash_bits;
	size_t memory_size;
};

/* Each is counted on its own, so that their balance means something. */
struct cpt_stats {
	local64_t hits, filtered, opened, closed, unmatched, dropped_ends;
	local64_t lost[CPT_NR_LOSSES];
};

struct cpt_buffer {
	struct cpt_row **heads;		/* valid, and empty, even without memory */
	u64 seed;
	unsigned int hash_shift;
	bool busy;
	struct cpt_row *other;		/* NULL without memory; published last */
	struct cpt_stats stats;
	void *memory;
	unsigned int nr_rows;
	size_t rows_start, rows_end;	/* rows_end is published after its row */
	size_t chunks_start;
};

/* What one hit, or one finished scope, adds to a row. */
struct cpt_entry {
	const u64 *key;
	unsigned int key_words;
	unsigned int unmeasured;	/* a bit for each stat */
	bool switched;
	u64 values[CPT_STATS_MAX];
};

void cpt_layout_add_stat(struct cpt_layout *layout, bool is_signed, bool has_hist);
void cpt_layout_finish(struct cpt_layout *layout, const struct cpt_keys *keys, unsigned int rows);

void cpt_buffer_clear(struct cpt_buffer *buffer, const struct cpt_layout *layout);
void cpt_buffer_add(struct cpt_buffer *buffer, const struct cpt_layout *layout,
		    const struct cpt_entry *entry);

static __always_inline struct cpt_totals *cpt_row_totals(const struct cpt_row *row)
{
	return (struct cpt_totals *)(row->key + row->key_words);
}

static inline size_t cpt_row_size(const struct cpt_layout *layout, unsigned int key_words)
{
	return sizeof(struct cpt_row) + key_words * sizeof(u64) + layout->totals_size;
}

/* For readers on any CPU: (other), then every keyed row that is there by now. */
static inline struct cpt_row *cpt_buffer_first_row(const struct cpt_buffer *buffer)
{
	/* Pairs with cpt_buffer_clear(). */
	return smp_load_acquire(&buffer->other);
}

static inline struct cpt_row *cpt_buffer_next_row(const struct cpt_buffer *buffer,
						  const struct cpt_layout *layout,
						  const struct cpt_row *row)
{
	void *next = row == buffer->other ? buffer->memory + buffer->rows_start :
					    (void *)row + cpt_row_size(layout, row->key_words);

	/* Pairs with find_or_add_row(). */
	return next < buffer->memory + smp_load_acquire(&buffer->rows_end) ? next : NULL;
}

static __always_inline u32 *cpt_chunk_table(const struct cpt_totals *totals,
					    const struct cpt_hist_layout *hist)
{
	return (void *)totals + hist->table;
}

static __always_inline struct cpt_row **cpt_buffer_head(const struct cpt_buffer *buffer,
							const u64 *key, unsigned int words)
{
	return &buffer->heads[cpt_hash_words(buffer->seed, key, words) >> buffer->hash_shift];
}

static __always_inline bool cpt_words_equal(const u64 *a, const u64 *b, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (a[i] != b[i])
			return false;
	return true;
}

/* Most keys are so short that a call to memcpy() would cost more than the copying. */
static __always_inline void cpt_copy_words(u64 *to, const u64 *from, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		to[i] = from[i];
}

/*
 * Safe while the buffer is busy, as a row is complete before it is linked.
 * Keys say their own lengths, so two that differ do so before either ends.
 */
static __always_inline struct cpt_row *cpt_row_find(struct cpt_row *const *head, const u64 *key,
						    unsigned int words)
{
	struct cpt_row *row = READ_ONCE(*head);

	while (row && !cpt_words_equal(row->key, key, words))
		row = row->next;
	return row;
}

/* Gives false, and counts the loss, if this hit interrupted another in the buffer. */
static __always_inline bool cpt_buffer_enter(struct cpt_buffer *buffer)
{
	if (unlikely(READ_ONCE(buffer->busy) || !buffer->other)) {
		local64_inc(&buffer->stats.lost[buffer->other ? CPT_LOST_NESTED : CPT_LOST_MEMORY]);
		return false;
	}
	WRITE_ONCE(buffer->busy, true);
	barrier();
	return true;
}

static __always_inline void cpt_buffer_leave(struct cpt_buffer *buffer)
{
	barrier();
	WRITE_ONCE(buffer->busy, false);
}

static __always_inline void cpt_row_begin_update(struct cpt_row *row)
{
	WRITE_ONCE(row->sequence, row->sequence + 1);
	/* Pairs with the second barrier in try_copy_row(). */
	smp_wmb();
	local64_inc(&row->count);
}

static __always_inline void cpt_row_end_update(struct cpt_row *row)
{
	/* Pairs with the acquire in try_copy_row(). */
	smp_store_release(&row->sequence, row->sequence + 1);
}

static __always_inline void cpt_stat_add(struct cpt_stat *stat, u64 value, u64 flip)
{
	stat->sum += value;
	if (unlikely((value ^ flip) < stat->min))
		stat->min = value ^ flip;
	if (unlikely((value ^ flip) > stat->max))
		stat->max = value ^ flip;
}

/* cpt_buffer_add() for a layout without keys whose only stat is unsigned, with a histogram. */
static __always_inline void cpt_buffer_add_time(struct cpt_buffer *buffer, u64 time, bool switched)
{
	struct cpt_totals *totals;
	struct cpt_row *row;
	u64 *buckets;

	if (!cpt_buffer_enter(buffer))
		return;
	row = buffer->other;
	totals = (struct cpt_totals *)row->key;
	buckets = (void *)&totals->stats[1] + CPT_CHUNKS * sizeof(u32);
	cpt_row_begin_update(row);
	if (switched)
		totals->switched++;
	cpt_stat_add(&totals->stats[0], time, 0);
	buckets[cpt_bucket_of(time)]++;
	cpt_row_end_update(row);
	cpt_buffer_leave(buffer);
}

#endif
