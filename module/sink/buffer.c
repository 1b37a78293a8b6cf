// SPDX-License-Identifier: GPL-2.0
/* Sizing one CPU's buffer, and adding to it. */
#include <linux/random.h>
#include <linux/sizes.h>

#include "buffer.h"

/* With the spare for reset and the counters, these stay under 256 KiB and 1 MiB a CPU. */
#define BUDGET		(120 * SZ_1K)
#define LARGE_BUDGET	(500 * SZ_1K)

/* What rows= provides for, on average. Few stacks or histograms come near their limits. */
#define TYPICAL_FRAMES	40
#define TYPICAL_CHUNKS	3

struct cpt_store cpt_no_store = { .hash_shift = 63, .heads = { NULL, NULL } };

void cpt_layout_add_stat(struct cpt_layout *layout, bool is_signed, bool has_hist)
{
	if (has_hist)
		layout->hists[layout->nr_hists++] = (struct cpt_hist_layout){
			.stat = layout->nr_stats,
			.nr_chunks = is_signed ? 2 * CPT_CHUNKS : CPT_CHUNKS,
		};
	layout->is_signed |= is_signed << layout->nr_stats++;
}

static unsigned int hash_bits(unsigned int max_rows)
{
	return order_base_2(max(max_rows, 2U));
}

static size_t other_size(const struct cpt_layout *layout)
{
	return cpt_row_size(layout, layout->is_shared) + cpt_all_chunks_size(layout);
}

static size_t header_size(unsigned int max_rows)
{
	return struct_size(&cpt_no_store, heads, 1UL << hash_bits(max_rows));
}

/* The events of a set make their (other) rows when they need them, in room that is kept for it. */
static size_t kept_for_others(const struct cpt_layout *layout, size_t size)
{
	return layout->is_shared ? size / 8 : 0;
}

size_t cpt_store_size(const struct cpt_layout *layout, unsigned int max_rows, size_t rows_size)
{
	size_t size = header_size(max_rows) + other_size(layout) + rows_size;

	return ALIGN(size + 2 * kept_for_others(layout, size), sizeof(u64));
}

/* Call once the stats are added. @rows is 0 for the default. */
void cpt_layout_finish(struct cpt_layout *layout, const struct cpt_exprs *keys, unsigned int rows)
{
	size_t budget = layout->nr_hists ? LARGE_BUDGET : BUDGET;
	size_t largest_row, typical_row, fixed;
	unsigned int max_words = cpt_keys_max_words(keys), typical_words = 0;

	if (layout->nr_stats)
		layout->totals_size = sizeof(struct cpt_totals) +
				      layout->nr_stats * sizeof(struct cpt_stat);
	for (unsigned int i = 0; i < layout->nr_hists; i++) {
		layout->hists[i].table = layout->totals_size;
		layout->totals_size += layout->hists[i].nr_chunks * sizeof(u32);
	}

	cpt_for_each_expr(key, keys) {
		bool is_stack = cpt_is_stack(&key->tree.type);

		typical_words += is_stack ? TYPICAL_FRAMES : cpt_key_max_words(key);
		if (is_stack)
			budget = LARGE_BUDGET;
	}
	largest_row = cpt_row_size(layout, max_words) + cpt_all_chunks_size(layout);
	typical_row = cpt_row_size(layout, typical_words) +
		      layout->nr_hists * TYPICAL_CHUNKS * CPT_CHUNK_SIZE;

	if (keys->count)
		layout->max_rows = rows ?: CPT_ROWS_DEFAULT;
	fixed = header_size(layout->max_rows) + other_size(layout);
	layout->rows_size = min(layout->max_rows * largest_row,
				max(fixed + rows * typical_row, budget) - fixed);
	layout->seed = get_random_u64();
}

/* Empty a store that no hit can reach. */
void cpt_store_clear(struct cpt_store *store, const struct cpt_layout *layout,
		     unsigned int max_rows, size_t size)
{
	memset(store, 0, header_size(max_rows));
	store->hash_shift = 64 - hash_bits(max_rows);
	store->max_rows = max_rows;
	store->seed = layout->seed;
	store->rows_start = header_size(max_rows);
	store->rows_end = store->rows_start;
	store->chunks_start = size;
	store->size = size;
}

static size_t room_in(const struct cpt_store *store)
{
	return store->chunks_start - store->rows_end;
}

static struct cpt_row *append_row(struct cpt_store *store, const struct cpt_layout *layout,
				  const u64 *key, unsigned int key_words, bool is_other)
{
	size_t size = is_other ? other_size(layout) : cpt_row_size(layout, key_words);
	struct cpt_row *row = memset((void *)store + store->rows_end, 0, size);
	unsigned int offset = layout->totals_size;

	row->key_words = key_words;
	row->is_other = is_other;
	cpt_copy_words(row->key, key, key_words);
	for (unsigned int i = 0; i < layout->nr_stats; i++) {
		struct cpt_stat *stat = &cpt_row_totals(row)->stats[i];

		stat->min = layout->is_signed & BIT(i) ? S64_MAX : U64_MAX;
		stat->max = stat->min + 1;
	}
	for (unsigned int i = 0; is_other && i < layout->nr_hists; i++) {
		u32 *table = cpt_chunk_table(cpt_row_totals(row), &layout->hists[i]);

		for (unsigned int chunk = 0; chunk < layout->hists[i].nr_chunks; chunk++) {
			table[chunk] = offset;
			offset += CPT_CHUNK_SIZE;
		}
	}
	/* Pairs with cpt_store_next_row(). */
	smp_store_release(&store->rows_end, store->rows_end + size);
	return row;
}

/* Makes the (other) row in @store if there is none yet. Gives NULL if that has no room. */
struct cpt_row *cpt_buffer_other(struct cpt_buffer *buffer, struct cpt_store *store,
				 const struct cpt_layout *layout)
{
	const u64 key = (unsigned long)buffer->member;

	if (!buffer->other && room_in(store) >= other_size(layout))
		WRITE_ONCE(buffer->other, append_row(store, layout, &key, layout->is_shared, true));
	return buffer->other;
}

/*
 * Safe while the store is busy, as a row is complete before it is linked.
 * Keys say their own lengths, so two that differ do so before either ends.
 */
static __always_inline struct cpt_row *find_row(const struct cpt_store *store,
						const struct cpt_entry *entry)
{
	struct cpt_row *row = READ_ONCE(store->heads[entry->hash >> store->hash_shift]);

	while (row && !cpt_words_equal(row->key, entry->key, entry->key_words))
		row = row->next;
	return row;
}

/* Fills in entry->hash. Gives NULL if the key has no row yet. */
struct cpt_row *cpt_buffer_find(const struct cpt_buffer *buffer, struct cpt_entry *entry)
{
	const struct cpt_store *store = READ_ONCE(buffer->store);

	entry->hash = cpt_hash_words(store->seed, entry->key, entry->key_words);
	return find_row(store, entry);
}

/* Gives NULL if there is no room. */
static struct cpt_row *find_or_add_row(struct cpt_store *store, const struct cpt_layout *layout,
				       const struct cpt_entry *entry)
{
	struct cpt_row **head = &store->heads[entry->hash >> store->hash_shift];
	struct cpt_row *row = find_row(store, entry);

	if (likely(row))
		return row;
	if (store->nr_rows == store->max_rows ||
	    room_in(store) < cpt_row_size(layout, entry->key_words) +
			     layout->nr_hists * CPT_CHUNK_SIZE +
			     kept_for_others(layout, store->size))
		return NULL;
	row = append_row(store, layout, entry->key, entry->key_words, false);
	row->next = *head;
	store->nr_rows++;
	barrier();
	WRITE_ONCE(*head, row);
	return row;
}

/* Gives NULL if the row, which is in @store, needs another chunk and there is no room. */
static u64 *find_chunk(struct cpt_store *store, const struct cpt_row *row,
		       const struct cpt_hist_layout *hist, unsigned int nth)
{
	void *totals = cpt_row_totals(row), *chunk;
	u32 *offset = &cpt_chunk_table(totals, hist)[nth];

	if (likely(*offset))
		return totals + *offset;
	if (room_in(store) < CPT_CHUNK_SIZE)
		return NULL;
	store->chunks_start -= CPT_CHUNK_SIZE;
	chunk = memset((void *)store + store->chunks_start, 0, CPT_CHUNK_SIZE);
	/* Pairs with try_copy_row(), which must not see the chunk's old contents. */
	smp_store_release(offset, chunk - totals);
	return chunk;
}

static bool find_buckets(struct cpt_store *store, const struct cpt_layout *layout,
			 const struct cpt_row *row, const struct cpt_entry *entry, u64 **buckets)
{
	for (unsigned int i = 0; i < layout->nr_hists; i++) {
		const struct cpt_hist_layout *hist = &layout->hists[i];
		unsigned int bucket;

		if (entry->unmeasured & BIT(hist->stat))
			continue;
		bucket = cpt_bucket_index(entry->values[hist->stat], hist->nr_chunks > CPT_CHUNKS);
		buckets[i] = find_chunk(store, row, hist, bucket / CPT_CHUNK_BUCKETS);
		if (!buckets[i])
			return false;
		buckets[i] += bucket % CPT_CHUNK_BUCKETS;
	}
	return true;
}

/* Gives false if this hit has interrupted another in the row. */
static bool add_totals(const struct cpt_layout *layout, struct cpt_row *row,
		       const struct cpt_entry *entry, u64 *const *buckets)
{
	struct cpt_totals *totals = cpt_row_totals(row);

	if (READ_ONCE(row->updating))
		return false;
	WRITE_ONCE(row->updating, CPT_UPDATING);
	/* Pairs with the second barrier in try_copy_row(). */
	smp_wmb();
	totals->switched += !!entry->switched;
	for (unsigned int i = 0; i < layout->nr_stats; i++) {
		if (unlikely(entry->unmeasured & BIT(i)))
			totals->stats[i].unmeasured++;
		else
			cpt_stat_add(&totals->stats[i], entry->values[i], entry->values[i],
				     entry->values[i], layout->is_signed & BIT(i));
	}
	for (unsigned int i = 0; i < CPT_HISTS_MAX; i++)
		if (buckets[i])
			++*buckets[i];
	/* Pairs with the first barrier in try_copy_row(). */
	smp_wmb();
	return true;
}

static local64_t *add_entry(struct cpt_buffer *buffer, struct cpt_store *store,
			    const struct cpt_layout *layout, const struct cpt_entry *entry)
{
	struct cpt_row *row = layout->max_rows ? find_or_add_row(store, layout, entry) : NULL;
	u64 *buckets[CPT_HISTS_MAX] = {};

	if (!row || !find_buckets(store, layout, row, entry, buckets)) {
		row = cpt_buffer_other(buffer, store, layout);
		if (!row)
			return &buffer->stats.lost[CPT_LOST_MEMORY];
		find_buckets(store, layout, row, entry, buckets);
	}
	if (layout->nr_stats && !add_totals(layout, row, entry, buckets))
		return &buffer->stats.lost[CPT_LOST_NESTED];
	return &row->count;
}

static bool is_half_full(const struct cpt_store *store)
{
	return 2 * store->nr_rows > store->max_rows || cpt_store_used(store) > room_in(store);
}

/*
 * The entry, which has its hash, ends up in exactly one place: its row, (other), or a loss.
 * Gives the counter that the caller has to increment for that.
 */
local64_t *cpt_buffer_add(struct cpt_buffer *buffer, const struct cpt_layout *layout,
			  const struct cpt_entry *entry)
{
	struct cpt_store *store = READ_ONCE(buffer->store);
	local64_t *counter;

	if (unlikely(READ_ONCE(store->busy) || !store->size))
		return &buffer->stats.lost[store->size ? CPT_LOST_NESTED : CPT_LOST_MEMORY];
	if (layout->growth && !store->is_filling && is_half_full(store))
		cpt_hit_work_request(layout->growth, &store->is_filling);
	WRITE_ONCE(store->busy, true);
	barrier();
	counter = add_entry(buffer, store, layout, entry);
	barrier();
	WRITE_ONCE(store->busy, false);
	return counter;
}

static void merge_chunks(struct cpt_store *store, struct cpt_row *row,
			 const struct cpt_hist_layout *hist, const struct cpt_totals *from)
{
	for (unsigned int nth = 0; nth < hist->nr_chunks; nth++) {
		u32 offset = cpt_chunk_table(from, hist)[nth];
		u64 *chunk = offset ? find_chunk(store, row, hist, nth) : NULL;

		for (unsigned int i = 0; chunk && i < CPT_CHUNK_BUCKETS; i++)
			chunk[i] += ((const u64 *)((const void *)from + offset))[i];
	}
}

/* Add a row of another store to a buffer that has room for it. No hit may reach either. */
void cpt_buffer_merge(struct cpt_buffer *buffer, const struct cpt_layout *layout,
		      const struct cpt_row *from)
{
	struct cpt_entry entry = { .key = (u64 *)from->key, .key_words = from->key_words };
	const struct cpt_totals *totals = cpt_row_totals(from);
	struct cpt_store *store = buffer->store;
	struct cpt_row *row;

	if (from->is_other)
		row = cpt_buffer_other(buffer, store, layout);
	else
		row = cpt_buffer_find(buffer, &entry) ?: find_or_add_row(store, layout, &entry);
	if (WARN_ON_ONCE(!row))
		return;
	local64_add(local64_read(&from->count), &row->count);
	if (layout->nr_stats)
		cpt_row_totals(row)->switched += totals->switched;
	for (unsigned int i = 0; i < layout->nr_stats; i++) {
		struct cpt_stat *stat = &cpt_row_totals(row)->stats[i];

		cpt_stat_add(stat, totals->stats[i].sum, totals->stats[i].min, totals->stats[i].max,
			     layout->is_signed & BIT(i));
		stat->unmeasured += totals->stats[i].unmeasured;
	}
	for (unsigned int i = 0; i < layout->nr_hists; i++)
		merge_chunks(store, row, &layout->hists[i], totals);
}
