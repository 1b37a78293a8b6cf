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

static struct cpt_row *no_heads[1];

void cpt_layout_add_stat(struct cpt_layout *layout, bool is_signed, bool has_hist)
{
	if (has_hist)
		layout->hists[layout->nr_hists++] = (struct cpt_hist_layout){
			.stat = layout->nr_stats,
			.nr_chunks = is_signed ? 2 * CPT_CHUNKS : CPT_CHUNKS,
		};
	layout->is_signed |= is_signed << layout->nr_stats++;
}

static size_t heads_size(const struct cpt_layout *layout)
{
	return sizeof(struct cpt_row *) << layout->hash_bits;
}

static size_t all_chunks_size(const struct cpt_layout *layout)
{
	size_t size = 0;

	for (unsigned int i = 0; i < layout->nr_hists; i++)
		size += layout->hists[i].nr_chunks * CPT_CHUNK_SIZE;
	return size;
}

static size_t fixed_size(const struct cpt_layout *layout)
{
	return heads_size(layout) + cpt_row_size(layout, 0) + all_chunks_size(layout);
}

/* Call once the stats are added. @rows is 0 for the default. */
void cpt_layout_finish(struct cpt_layout *layout, const struct cpt_exprs *keys, unsigned int rows)
{
	size_t budget = layout->nr_hists ? LARGE_BUDGET : BUDGET, largest_row, typical_row;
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
	largest_row = cpt_row_size(layout, max_words) + all_chunks_size(layout);
	typical_row = cpt_row_size(layout, typical_words) +
		      layout->nr_hists * TYPICAL_CHUNKS * CPT_CHUNK_SIZE;

	if (keys->count)
		layout->max_rows = rows ?: CPT_ROWS_DEFAULT;
	layout->hash_bits = order_base_2(max(layout->max_rows, 2U));
	layout->memory_size = min(fixed_size(layout) + layout->max_rows * largest_row,
				  max(fixed_size(layout) + rows * typical_row, budget));
}

static void init_row(struct cpt_row *row, const struct cpt_layout *layout, unsigned int key_words)
{
	memset(row, 0, cpt_row_size(layout, key_words));
	row->key_words = key_words;
	for (unsigned int i = 0; i < layout->nr_stats; i++) {
		struct cpt_stat *stat = &cpt_row_totals(row)->stats[i];

		stat->min = layout->is_signed & BIT(i) ? S64_MAX : U64_MAX;
		stat->max = stat->min + 1;
	}
}

/* Empty a buffer that no hit can reach. It keeps its memory, if it has any. */
void cpt_buffer_clear(struct cpt_buffer *buffer, const struct cpt_layout *layout)
{
	size_t offset = heads_size(layout) + cpt_row_size(layout, 0);
	struct cpt_row *other;

	buffer->heads = no_heads;
	buffer->hash_shift = cpt_hash_shift(layout);
	if (!buffer->memory)
		return;

	memset(buffer->memory, 0, fixed_size(layout));
	other = buffer->memory + heads_size(layout);
	init_row(other, layout, 0);
	for (unsigned int i = 0; i < layout->nr_hists; i++) {
		u32 *table = cpt_chunk_table(cpt_row_totals(other), &layout->hists[i]);

		for (unsigned int chunk = 0; chunk < layout->hists[i].nr_chunks; chunk++) {
			table[chunk] = offset;
			offset += CPT_CHUNK_SIZE;
		}
	}
	buffer->heads = buffer->memory;
	buffer->head_mask = heads_size(layout) - sizeof(*buffer->heads);
	buffer->seed = get_random_u64();
	buffer->nr_rows = 0;
	buffer->rows_start = offset;
	buffer->rows_end = offset;
	buffer->chunks_start = layout->memory_size;
	/* Pairs with cpt_buffer_first_row(), which may run while a new CPU gets its memory. */
	smp_store_release(&buffer->other, other);
}

static __always_inline struct cpt_row **head_of(const struct cpt_buffer *buffer,
						const struct cpt_entry *entry)
{
	return (void *)buffer->heads + (entry->hash >> buffer->hash_shift & buffer->head_mask);
}

/*
 * Safe while the buffer is busy, as a row is complete before it is linked.
 * Keys say their own lengths, so two that differ do so before either ends.
 */
static __always_inline struct cpt_row *find_row(const struct cpt_buffer *buffer,
						const struct cpt_entry *entry)
{
	struct cpt_row *row = READ_ONCE(*head_of(buffer, entry));

	while (row && !cpt_words_equal(row->key, entry->key, entry->key_words))
		row = row->next;
	return row;
}

/* Fills in entry->hash. Gives NULL if the key has no row yet. */
struct cpt_row *cpt_buffer_find(const struct cpt_buffer *buffer, struct cpt_entry *entry)
{
	entry->hash = cpt_hash_words(buffer->seed, entry->key, entry->key_words);
	return find_row(buffer, entry);
}

static struct cpt_row *find_or_add_row(struct cpt_buffer *buffer, const struct cpt_layout *layout,
				       const struct cpt_entry *entry)
{
	struct cpt_row **head = head_of(buffer, entry);
	struct cpt_row *row = find_row(buffer, entry);
	size_t end;

	if (likely(row))
		return row;
	end = buffer->rows_end + cpt_row_size(layout, entry->key_words);
	if (buffer->nr_rows == layout->max_rows ||
	    end + layout->nr_hists * CPT_CHUNK_SIZE > buffer->chunks_start)
		return buffer->other;

	row = buffer->memory + buffer->rows_end;
	init_row(row, layout, entry->key_words);
	memcpy(row->key, entry->key, entry->key_words * sizeof(u64));
	row->next = *head;
	buffer->nr_rows++;
	/* Pairs with cpt_buffer_next_row(). */
	smp_store_release(&buffer->rows_end, end);
	WRITE_ONCE(*head, row);
	return row;
}

/* Gives NULL if the row needs another chunk and there is no room. */
static u64 *find_bucket(struct cpt_buffer *buffer, const struct cpt_row *row,
			const struct cpt_hist_layout *hist, u64 value)
{
	unsigned int bucket = cpt_bucket_index(value, hist->nr_chunks > CPT_CHUNKS);
	u32 *offset = &cpt_chunk_table(cpt_row_totals(row), hist)[bucket / CPT_CHUNK_BUCKETS];

	if (unlikely(!*offset)) {
		if (buffer->rows_end + CPT_CHUNK_SIZE > buffer->chunks_start)
			return NULL;
		buffer->chunks_start -= CPT_CHUNK_SIZE;
		memset(buffer->memory + buffer->chunks_start, 0, CPT_CHUNK_SIZE);
		/* Pairs with try_copy_row(), which must not see the chunk's old contents. */
		smp_store_release(offset, buffer->chunks_start);
	}
	return (u64 *)(buffer->memory + *offset) + bucket % CPT_CHUNK_BUCKETS;
}

static bool find_buckets(struct cpt_buffer *buffer, const struct cpt_layout *layout,
			 const struct cpt_row *row, const struct cpt_entry *entry, u64 **buckets)
{
	for (unsigned int i = 0; i < layout->nr_hists; i++) {
		const struct cpt_hist_layout *hist = &layout->hists[i];

		if (entry->unmeasured & BIT(hist->stat))
			continue;
		buckets[i] = find_bucket(buffer, row, hist, entry->values[hist->stat]);
		if (!buckets[i])
			return false;
	}
	return true;
}

static void add_stat(struct cpt_stat *stat, u64 value, bool is_signed)
{
	stat->sum += value;
	if (cpt_is_less(value, stat->min, is_signed))
		stat->min = value;
	if (cpt_is_less(stat->max, value, is_signed))
		stat->max = value;
}

/* Gives the row that is to be counted, or NULL if this hit has interrupted another in it. */
static struct cpt_row *add_totals(struct cpt_buffer *buffer, const struct cpt_layout *layout,
				  struct cpt_row *row, const struct cpt_entry *entry)
{
	u64 *buckets[CPT_HISTS_MAX] = {};
	struct cpt_totals *totals;

	if (!find_buckets(buffer, layout, row, entry, buckets)) {
		row = buffer->other;
		find_buckets(buffer, layout, row, entry, buckets);
	}
	totals = cpt_row_totals(row);
	if (READ_ONCE(row->updating))
		return NULL;
	WRITE_ONCE(row->updating, CPT_UPDATING);
	/* Pairs with the second barrier in try_copy_row(). */
	smp_wmb();
	totals->switched += !!entry->switched;
	for (unsigned int i = 0; i < layout->nr_stats; i++) {
		if (unlikely(entry->unmeasured & BIT(i)))
			totals->stats[i].unmeasured++;
		else
			add_stat(&totals->stats[i], entry->values[i], layout->is_signed & BIT(i));
	}
	for (unsigned int i = 0; i < CPT_HISTS_MAX; i++)
		if (buckets[i])
			++*buckets[i];
	/* Pairs with the first barrier in try_copy_row(). */
	smp_wmb();
	return row;
}

/*
 * The entry, which has its hash, ends up in exactly one place: its row, (other), or a loss.
 * Gives the counter that the caller has to increment for that.
 */
local64_t *cpt_buffer_add(struct cpt_buffer *buffer, const struct cpt_layout *layout,
			  const struct cpt_entry *entry)
{
	struct cpt_row *row = buffer->other;

	if (unlikely(READ_ONCE(buffer->busy) || !row))
		return &buffer->stats.lost[row ? CPT_LOST_NESTED : CPT_LOST_MEMORY];
	WRITE_ONCE(buffer->busy, true);
	barrier();
	if (layout->max_rows)
		row = find_or_add_row(buffer, layout, entry);
	if (layout->nr_stats)
		row = add_totals(buffer, layout, row, entry);
	barrier();
	WRITE_ONCE(buffer->busy, false);
	return row ? &row->count : &buffer->stats.lost[CPT_LOST_NESTED];
}
