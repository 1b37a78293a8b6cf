// SPDX-License-Identifier: GPL-2.0
/* Merging the buffers of all CPUs into the rows of one result. Writers never wait for this. */
#include <linux/list_sort.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "../lib/memory.h"
#include "cell.h"
#include "collate.h"

#define REMOTE_TRIES 4
#define TOTALS_WORDS_MAX \
	((sizeof(struct cpt_totals) + CPT_STATS_MAX * sizeof(struct cpt_stat) + \
	  CPT_HISTS_MAX * 2 * CPT_CHUNKS * sizeof(u32)) / sizeof(u64))

/* A row as it was between two hits. Only the chunks that its tables name are filled in. */
struct row_copy {
	const struct cpt_layout *layout;
	const struct cpt_buffer *buffer;
	const struct cpt_row *row;
	bool is_whole;
	u64 count;
	u64 totals[TOTALS_WORDS_MAX];
	u64 chunks[CPT_HISTS_MAX][2 * CPT_CHUNKS][CPT_CHUNK_BUCKETS];
};

struct cpt_collator {
	const struct cpt_table *table;
	struct cpt_result *result;
	bool with_rows;
	struct cpt_dictionary rows;
	struct cpt_result_row *other;
	struct cpt_symbolizer symbolizer;
	struct row_copy copy;
	u64 key[CPT_KEY_WORDS_MAX];
};

static void try_copy_row(void *data)
{
	struct row_copy *copy = data;
	const struct cpt_layout *layout = copy->layout;
	const struct cpt_totals *totals = cpt_row_totals(copy->row);
	u64 count = local64_read(&copy->row->count);

	copy->count = layout->nr_stats ? count >> BITS_PER_BYTE : count;
	/* Pairs with the barrier at the end of an update. */
	smp_rmb();
	memcpy(copy->totals, totals, layout->totals_size);
	for (unsigned int i = 0; i < layout->nr_hists; i++) {
		const struct cpt_hist_layout *hist = &layout->hists[i];
		u32 *offsets = cpt_chunk_table((struct cpt_totals *)copy->totals, hist);

		for (unsigned int chunk = 0; chunk < hist->nr_chunks; chunk++) {
			/* Pairs with find_bucket(). */
			offsets[chunk] = smp_load_acquire(&cpt_chunk_table(totals, hist)[chunk]);
			if (offsets[chunk])
				memcpy(copy->chunks[i][chunk],
				       copy->buffer->memory + offsets[chunk], CPT_CHUNK_SIZE);
		}
	}
	/* Pairs with the barrier at the start of an update. */
	smp_rmb();
	copy->is_whole = !layout->nr_stats ||
			 (!(u8)count && count == local64_read(&copy->row->count));
}

/* A row that is hit faster than it can be copied is copied by its own CPU, between hits. */
static void copy_row(struct row_copy *copy, unsigned int cpu)
{
	for (unsigned int tries = 0;; tries++) {
		if (tries < REMOTE_TRIES || smp_call_function_single(cpu, try_copy_row, copy, true))
			try_copy_row(copy);
		if (copy->is_whole)
			return;
		cond_resched();
	}
}

static struct cpt_result_row *new_row(struct cpt_collator *collator)
{
	struct cpt_snapshot *snapshot = collator->symbolizer.snapshot;
	const struct cpt_result *result = collator->result;
	struct cpt_result_row *row;

	row = cpt_snapshot_alloc(snapshot, struct_size(row, summaries, result->nr_measures));
	for (unsigned int i = 0; row && i < result->nr_measures; i++) {
		struct cpt_summary *summary = &row->summaries[i];

		summary->min = result->measures[i].is_signed ? S64_MAX : U64_MAX;
		summary->max = summary->min + 1;
		if (!result->measures[i].has_hist)
			continue;
		summary->chunks = cpt_snapshot_alloc(snapshot, 2 * CPT_CHUNKS * sizeof(u64 *));
		if (!summary->chunks)
			return NULL;
	}
	return row;
}

/* Gives NULL without memory. */
static struct cpt_result_row *row_for_key(struct cpt_collator *collator, const u64 *key,
					  unsigned int words)
{
	const struct cpt_exprs *keys = collator->table->keys;
	struct cpt_symbolizer *symbolizer = &collator->symbolizer;
	struct cpt_result_row *row;
	struct cpt_term *term;

	memcpy(collator->key, key, words * sizeof(*key));
	if (cpt_key_normalize(symbolizer, keys, collator->key, words))
		return NULL;
	term = cpt_dictionary_get(&collator->rows, symbolizer->snapshot, collator->key,
				  words * sizeof(*key));
	if (!term || term->value)
		return term ? term->value : NULL;

	row = new_row(collator);
	if (!row || cpt_key_to_cells(symbolizer, keys, term->key, words, row))
		return NULL;
	list_add_tail(&row->node, &collator->result->rows);
	term->value = row;
	return row;
}

static u64 *chunk_of(struct cpt_collator *collator, struct cpt_summary *summary, unsigned int chunk)
{
	if (!summary->chunks[chunk])
		summary->chunks[chunk] = cpt_snapshot_alloc(collator->symbolizer.snapshot,
							    CPT_CHUNK_SIZE);
	return summary->chunks[chunk];
}

static void summarize(struct cpt_summary *summary, u64 sum, u64 min, u64 max, bool is_signed)
{
	summary->sum += sum;
	if (cpt_is_less(min, summary->min, is_signed))
		summary->min = min;
	if (cpt_is_less(summary->max, max, is_signed))
		summary->max = max;
}

static int add_chunks(struct cpt_collator *collator, struct cpt_result_row *row, unsigned int nth)
{
	const struct row_copy *copy = &collator->copy;
	const struct cpt_hist_layout *hist = &copy->layout->hists[nth];
	const u32 *offsets = cpt_chunk_table((const struct cpt_totals *)copy->totals, hist);

	for (unsigned int chunk = 0; chunk < hist->nr_chunks; chunk++) {
		u64 *buckets;

		if (!offsets[chunk])
			continue;
		buckets = chunk_of(collator, &row->summaries[hist->stat], chunk);
		if (!buckets)
			return -ENOMEM;
		for (unsigned int i = 0; i < CPT_CHUNK_BUCKETS; i++)
			buckets[i] += copy->chunks[nth][chunk][i];
	}
	return 0;
}

static int add_copy(struct cpt_collator *collator, struct cpt_result_row *row)
{
	const struct cpt_totals *totals = (const struct cpt_totals *)collator->copy.totals;
	const struct cpt_layout *layout = &collator->table->layout;
	int err = 0;

	row->count += collator->copy.count;
	if (layout->nr_stats)
		row->switched += totals->switched;
	for (unsigned int i = 0; i < layout->nr_stats; i++) {
		const struct cpt_stat *stat = &totals->stats[i];

		summarize(&row->summaries[i], stat->sum, stat->min, stat->max,
			  layout->is_signed & BIT(i));
		row->summaries[i].unmeasured += stat->unmeasured;
	}
	for (unsigned int i = 0; !err && i < layout->nr_hists; i++)
		err = add_chunks(collator, row, i);
	return err;
}

static int merge_row(struct cpt_collator *collator, const struct cpt_buffer *buffer,
		     const struct cpt_row *row)
{
	struct cpt_result_row *merged;

	if (row == buffer->other && collator->table->keys->count) {
		if (!collator->other)
			collator->other = new_row(collator);
		merged = collator->other;
	} else {
		merged = row_for_key(collator, row->key, row->key_words);
	}
	return merged ? add_copy(collator, merged) : -ENOMEM;
}

static int collate_buffer(struct cpt_buffer *buffer, unsigned int cpu, void *data)
{
	struct cpt_collator *collator = data;
	struct cpt_result *result = collator->result;
	const struct cpt_stats *stats = &buffer->stats;
	struct row_copy *copy = &collator->copy;
	int err = 0;

	copy->buffer = buffer;
	for (copy->row = cpt_buffer_first_row(buffer); !err && copy->row;
	     copy->row = cpt_buffer_next_row(buffer, copy->layout, copy->row)) {
		copy_row(copy, cpu);
		result->counts[cpu] += copy->count;
		result->count += copy->count;
		if (copy->count && collator->with_rows)
			err = merge_row(collator, buffer, copy->row);
		if (fatal_signal_pending(current))
			err = -EINTR;
		cond_resched();
	}

	result->filtered += local64_read(&stats->filtered);
	for (int loss = 0; loss < CPT_NR_LOSSES; loss++)
		result->lost[loss] += local64_read(&stats->lost[loss]);
	result->unmatched += local64_read(&stats->unmatched);
	result->missed += local64_read(&stats->dropped_ends);
	result->open += local64_read(&stats->opened) - local64_read(&stats->closed);
	result->hits += local64_read(&stats->hits);
	return err;
}

/* Add the table's counters to the result, and its rows too if asked. */
int cpt_collate_table(struct cpt_collator *collator, bool with_active, bool with_rows)
{
	const struct cpt_table *table = collator->table;

	collator->with_rows = with_rows && (table->keys->count || table->layout.nr_stats);
	collator->result->hits += table->carried;
	collator->result->open += table->carried;
	return cpt_table_visit(table, with_active, collate_buffer, collator);
}

/* Add to the rows alone something that is in no buffer. */
int cpt_collate_entry(struct cpt_collator *collator, const struct cpt_entry *entry)
{
	struct cpt_result_row *row = row_for_key(collator, entry->key, entry->key_words);

	if (!row)
		return -ENOMEM;
	row->count++;
	for (unsigned int i = 0; i < collator->result->nr_measures; i++) {
		bool is_signed = collator->result->measures[i].is_signed;
		struct cpt_summary *summary = &row->summaries[i];
		u64 value = entry->values[i], *buckets;
		unsigned int bucket = cpt_bucket_index(value, is_signed);

		if (entry->unmeasured & BIT(i)) {
			summary->unmeasured++;
			continue;
		}
		summarize(summary, value, value, value, is_signed);
		if (!summary->chunks)
			continue;
		buckets = chunk_of(collator, summary, bucket / CPT_CHUNK_BUCKETS);
		if (!buckets)
			return -ENOMEM;
		buckets[bucket % CPT_CHUNK_BUCKETS]++;
	}
	return 0;
}

struct cpt_collator *cpt_collate_begin(struct cpt_snapshot *snapshot, struct cpt_result *result,
				       const struct cpt_table *table)
{
	struct cpt_collator *collator = kvzalloc(sizeof(*collator), CPT_GFP_READER);

	if (!collator)
		return NULL;
	collator->table = table;
	collator->result = result;
	collator->symbolizer.snapshot = snapshot;
	collator->copy.layout = &table->layout;
	cpt_symbols_lock();
	return collator;
}

/* A scope's first measure is its time, and a count's is its first sum. */
static int goes_after(void *data, const struct list_head *left, const struct list_head *right)
{
	const struct cpt_result_row *a = list_entry(left, struct cpt_result_row, node);
	const struct cpt_result_row *b = list_entry(right, struct cpt_result_row, node);
	const struct cpt_result *result = data;

	cond_resched();
	if (result->sorts_by_sum && a->summaries[0].sum != b->summaries[0].sum)
		return cpt_is_less(a->summaries[0].sum, b->summaries[0].sum,
				   result->measures[0].is_signed);
	return a->count < b->count;
}

void cpt_collate_end(struct cpt_collator *collator)
{
	struct cpt_result *result = collator->result;

	cpt_symbols_unlock();
	list_sort(result, &result->rows, goes_after);
	if (collator->other)
		list_add_tail(&collator->other->node, &result->rows);
	cpt_dictionary_free(&collator->rows);
	cpt_symbolizer_free(&collator->symbolizer);
	kvfree(collator);
}
