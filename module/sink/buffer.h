/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One event's numbers on one CPU: a buffer of counters, and stores of rows. Only that CPU
 * writes them, in any context, with preemption off.
 *
 * A store holds, in this order: the hash heads, the rows, free room, and the chunks of
 * the rows' histograms. Nothing in it ever moves. To grow, a buffer gets a larger store
 * in front of the old one, and readers add up the rows of both, as they do those of two CPUs.
 */
#ifndef CPT_BUFFER_H
#define CPT_BUFFER_H

#include <asm/local64.h>

#include "../lang/key_hash.h"
#include "../lib/hit_work.h"
#include "../value/plan.h"
#include "snapshot.h"

#define CPT_HISTS_MAX 2
#define CPT_CHUNK_SIZE (CPT_CHUNK_BUCKETS * sizeof(u64))

struct cpt_member;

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
	bool is_other;		/* in no hash chain, and followed by all its chunks */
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
	unsigned int max_rows;		/* at first. 0 without keys: (other) is then the only row */
	size_t rows_size;		/* the bytes for so many */
	bool is_shared;			/* a key's first word is a struct cpt_member */
	u64 seed;
	struct cpt_hit_work *growth;	/* NULL unless stores are to grow */
};

/* Each is counted on its own, so that their balance means something. */
struct cpt_stats {
	local64_t hits, filtered, logged, opened, closed, unmatched, dropped_ends;
	local64_t lost[CPT_NR_LOSSES];
};

struct cpt_store {
	struct cpt_store *older;	/* constant once the store is published */
	unsigned int hash_shift;	/* from a hash to its head */
	unsigned int nr_rows, max_rows;
	bool busy;			/* a row or a chunk may be on its way in */
	bool is_filling;		/* growth was requested */
	u64 seed;
	size_t rows_start, rows_end;	/* rows_end is published after its row */
	size_t chunks_start, size;
	struct cpt_row *heads[];
};

struct cpt_buffer {
	struct cpt_stats stats;		/* first, for struct cpt_listener's code */
	struct cpt_store *store;	/* the newest; never NULL. A set's events share it */
	struct cpt_row *other;		/* in any of the stores, or NULL */
	const struct cpt_member *member;
};

/* For a buffer without memory. It has no rows, and no room. */
extern struct cpt_store cpt_no_store;

void cpt_layout_add_stat(struct cpt_layout *layout, bool is_signed, bool has_hist);
void cpt_layout_finish(struct cpt_layout *layout, const struct cpt_exprs *keys, unsigned int rows);

size_t cpt_store_size(const struct cpt_layout *layout, unsigned int max_rows, size_t rows_size);
void cpt_store_clear(struct cpt_store *store, const struct cpt_layout *layout,
		     unsigned int max_rows, size_t size);

struct cpt_row *cpt_buffer_other(struct cpt_buffer *buffer, struct cpt_store *store,
				 const struct cpt_layout *layout);
struct cpt_row *cpt_buffer_find(const struct cpt_buffer *buffer, struct cpt_entry *entry);
local64_t *cpt_buffer_add(struct cpt_buffer *buffer, const struct cpt_layout *layout,
			  const struct cpt_entry *entry);
void cpt_buffer_merge(struct cpt_buffer *buffer, const struct cpt_layout *layout,
		      const struct cpt_row *from);

static __always_inline struct cpt_totals *cpt_row_totals(const struct cpt_row *row)
{
	return (struct cpt_totals *)(row->key + row->key_words);
}

static inline size_t cpt_row_size(const struct cpt_layout *layout, unsigned int key_words)
{
	return sizeof(struct cpt_row) + key_words * sizeof(u64) + layout->totals_size;
}

static inline size_t cpt_all_chunks_size(const struct cpt_layout *layout)
{
	size_t size = 0;

	for (unsigned int i = 0; i < layout->nr_hists; i++)
		size += layout->hists[i].nr_chunks * CPT_CHUNK_SIZE;
	return size;
}

/* The bytes that rows and chunks have taken. */
static inline size_t cpt_store_used(const struct cpt_store *store)
{
	return store->rows_end - store->rows_start + store->size - store->chunks_start;
}

/* The row after @row, or with NULL the first. For readers on any CPU. */
static inline struct cpt_row *cpt_store_next_row(const struct cpt_store *store,
						 const struct cpt_layout *layout,
						 const struct cpt_row *row)
{
	const void *next = (const void *)store + store->rows_start;

	if (row)
		next = (const void *)row + cpt_row_size(layout, row->key_words) +
		       (row->is_other ? cpt_all_chunks_size(layout) : 0);
	/* Pairs with append_row(). */
	if (next >= (const void *)store + smp_load_acquire(&store->rows_end))
		return NULL;
	return (struct cpt_row *)next;
}

static inline const struct cpt_store *cpt_newest_store(const struct cpt_buffer *buffer)
{
	/* Pairs with publish() in table_memory.c. */
	return smp_load_acquire(&buffer->store);
}

/* Declares @row and @each. */
#define cpt_for_each_row(row, each, buffer, layout)					\
	for (const struct cpt_store *each = cpt_newest_store(buffer); each;		\
	     each = each->older)							\
		for (struct cpt_row *row = NULL; (row = cpt_store_next_row(each, layout, row));)

/* Offsets count from the totals, and are 0 for a chunk that was not hit yet. */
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
