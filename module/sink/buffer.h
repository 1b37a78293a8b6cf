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

#include "../lang/key_hash.h"
#include "../value/plan.h"
#include "snapshot.h"

#define CPT_HISTS_MAX 2
#define CPT_CHUNK_SIZE (CPT_CHUNK_BUCKETS * sizeof(u64))

struct cpt_stat {
	u64 sum, min, max;
	u64 unmeasured;
};

/* What follows a row's key, if the event sums anything. The chunk tables come last. */
struct cpt_totals {
	u64 switched;
	struct cpt_stat stats[];
};

/*
 * A hit ends with an increment of @count that is safe against interrupts. In a row with
 * totals, the count starts at the second byte, and a hit sets the first to CPT_UPDATING
 * before it adds to them. The one increment then clears that byte and carries into the
 * count. A hit that finds the byte set is lost, and a reader tries again.
 */
#define CPT_UPDATING 0xff

struct cpt_row {
	union {
		local64_t count;
		u8 updating;
	};
	struct cpt_row *next;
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
	struct cpt_stats stats;		/* first, for struct cpt_listener's code */
	struct cpt_row **heads;		/* valid, and empty, even without memory */
	u64 seed;
	unsigned int hash_shift, head_mask;	/* from a hash to its head's offset in bytes */
	bool busy;			/* a row or a chunk may be on its way in */
	struct cpt_row *other;		/* NULL without memory; published last */
	void *memory;
	unsigned int nr_rows;
	size_t rows_start, rows_end;	/* rows_end is published after its row */
	size_t chunks_start;
};

void cpt_layout_add_stat(struct cpt_layout *layout, bool is_signed, bool has_hist);
void cpt_layout_finish(struct cpt_layout *layout, const struct cpt_exprs *keys, unsigned int rows);

void cpt_buffer_clear(struct cpt_buffer *buffer, const struct cpt_layout *layout);
struct cpt_row *cpt_buffer_find(const struct cpt_buffer *buffer, struct cpt_entry *entry);
local64_t *cpt_buffer_add(struct cpt_buffer *buffer, const struct cpt_layout *layout,
			  const struct cpt_entry *entry);

static inline unsigned int cpt_hash_shift(const struct cpt_layout *layout)
{
	return 64 - layout->hash_bits - ilog2(sizeof(struct cpt_row *));
}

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

#endif
