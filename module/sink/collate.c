// SPDX-License-Identifier: GPL-2.0
/* Merging the buffers of all CPUs into results. Writers never wait for this. */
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
	const struct cpt_row *row;
	bool is_whole;
	u64 count;
	u64 totals[TOTALS_WORDS_MAX];
	u64 chunks[CPT_HISTS_MAX][2 * CPT_CHUNKS][CPT_CHUNK_BUCKETS];
};

struct cpt_collator {
	const struct cpt_table *table;
	bool with_rows;
	struct cpt_dictionary rows;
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
			/* Pairs with find_chunk(). */
			offsets[chunk] = smp_load_acquire(&cpt_chunk_table(totals, hist)[chunk]);
			if (offsets[chunk])
				memcpy(copy->chunks[i][chunk],
				       (const void *)totals + offsets[chunk], CPT_CHUNK_SIZE);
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

static struct cpt_result_row *new_row(struct cpt_collator *collator,
				      const struct cpt_result *result)
{
	struct cpt_snapshot *snapshot = collator->symbolizer.snapshot;
	struct cpt_result_row *row;

	row = cpt_snapshot_alloc(snapshot, struct_size(row, summaries, result->nr_measures));
	for (unsigned int i = 0; row && i < result->nr_measures; i++) {
		struct cpt_summary *summary = &row->summaries[i];

		summary->stat.min = result->measures[i].is_signed ? S64_MAX : U64_MAX;
		summary->stat.max = summary->stat.min + 1;
		if (!result->measures[i].has_hist)
			continue;
		summary->chunks = cpt_snapshot_alloc(snapshot, 2 * CPT_CHUNKS * sizeof(u64 *));
		if (!summary->chunks)
			return NULL;
	}
	return row;
}

/* Gives NULL without memory. */
static struct cpt_result_row *row_for_key(struct cpt_collator *collator, struct cpt_result *result,
					  const u64 *key, unsigned int words)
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

	row = new_row(collator, result);
	if (!row || cpt_key_to_cells(symbolizer, keys, term->key, words, row))
		return NULL;
	row->cells += collator->table->layout.is_shared;
	list_add_tail(&row->node, &result->rows);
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

		cpt_stat_add(&row->summaries[i].stat, stat->sum, stat->min, stat->max,
			     layout->is_signed & BIT(i));
		row->summaries[i].stat.unmeasured += stat->unmeasured;
	}
	for (unsigned int i = 0; !err && i < layout->nr_hists; i++)
		err = add_chunks(collator, row, i);
	return err;
}

static int merge_row(struct cpt_collator *collator, struct cpt_result *result,
		     const struct cpt_row *row)
{
	struct cpt_result_row *merged;

	if (row->is_other && result->nr_columns) {
		if (!result->other)
			result->other = new_row(collator, result);
		merged = result->other;
	} else {
		merged = row_for_key(collator, result, row->key, row->key_words);
	}
	return merged ? add_copy(collator, merged) : -ENOMEM;
}

/* Where the snapshot wants the numbers of @member, or NULL. */
struct cpt_result *cpt_collator_result(const struct cpt_collator *collator,
				       const struct cpt_member *member)
{
	return member->reader == collator->symbolizer.snapshot->id ? member->result : NULL;
}

static int collate_row(struct cpt_collator *collator, const struct cpt_row *row, unsigned int cpu)
{
	struct cpt_result *result = cpt_collator_result(collator,
							cpt_member_of(collator->table, row->key));
	struct row_copy *copy = &collator->copy;

	if (!result)
		return 0;
	copy->row = row;
	copy_row(copy, cpu);
	result->counts[cpu] += copy->count;
	result->count += copy->count;
	if (!copy->count || !collator->with_rows || !(result->nr_columns || result->nr_measures))
		return 0;
	return merge_row(collator, result, row);
}

static int collate_rows(struct cpt_buffer *buffer, unsigned int cpu, void *data)
{
	struct cpt_collator *collator = data;

	cpt_for_each_row(row, store, buffer, &collator->table->layout) {
		int err = fatal_signal_pending(current) ? -EINTR : collate_row(collator, row, cpu);

		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

static int collate_stats(struct cpt_buffer *buffer, unsigned int cpu, void *data)
{
	const struct cpt_stats *stats = &buffer->stats;
	u64 logged = local64_read(&stats->logged);
	struct cpt_result *result = data;

	result->counts[cpu] += logged;
	result->count += logged;
	result->filtered += local64_read(&stats->filtered);
	for (int loss = 0; loss < CPT_NR_LOSSES; loss++)
		result->lost[loss] += local64_read(&stats->lost[loss]);
	result->unmatched += local64_read(&stats->unmatched);
	result->missed += local64_read(&stats->dropped_ends);
	result->hits += local64_read(&stats->hits);
	return 0;
}

/* Add the counters of the banks from @first on to the results, and the rows too if asked. */
int cpt_collate_table(struct cpt_collator *collator, enum cpt_bank first, bool with_rows)
{
	const struct cpt_member *member;
	int err;

	collator->with_rows = with_rows;
	err = cpt_member_visit(&collator->table->own, first, collate_rows, collator);
	cpt_for_each_member(member, collator->table) {
		struct cpt_result *result = cpt_collator_result(collator, member);

		if (!result)
			continue;
		cpt_member_visit(member, first, collate_stats, result);
		result->hits += member->carried;
		/* Else scopes may move between the CPUs while their counters are read in turn. */
		if (member->is_still)
			result->open = cpt_member_open(member, first);
		cond_resched();
	}
	return err;
}

/* Add to the rows alone something that is in no buffer. */
int cpt_collate_entry(struct cpt_collator *collator, struct cpt_result *result,
		      const struct cpt_entry *entry)
{
	struct cpt_result_row *row = row_for_key(collator, result, entry->key, entry->key_words);

	if (!row)
		return -ENOMEM;
	row->count++;
	for (unsigned int i = 0; i < result->nr_measures; i++) {
		bool is_signed = result->measures[i].is_signed;
		struct cpt_summary *summary = &row->summaries[i];
		u64 value = entry->values[i], *buckets;
		unsigned int bucket = cpt_bucket_index(value, is_signed);

		if (entry->unmeasured & BIT(i)) {
			summary->stat.unmeasured++;
			continue;
		}
		cpt_stat_add(&summary->stat, value, value, value, is_signed);
		if (!summary->chunks)
			continue;
		buckets = chunk_of(collator, summary, bucket / CPT_CHUNK_BUCKETS);
		if (!buckets)
			return -ENOMEM;
		buckets[bucket % CPT_CHUNK_BUCKETS]++;
	}
	return 0;
}

struct cpt_collator *cpt_collate_begin(struct cpt_snapshot *snapshot,
				       const struct cpt_table *table)
{
	struct cpt_collator *collator = kvzalloc(sizeof(*collator), CPT_GFP_READER);

	if (!collator)
		return NULL;
	collator->table = table;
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
	if (result->sorts_by_sum && a->summaries[0].stat.sum != b->summaries[0].stat.sum)
		return cpt_is_less(a->summaries[0].stat.sum, b->summaries[0].stat.sum,
				   result->measures[0].is_signed);
	return a->count < b->count;
}

/* Sorts the rows, and lets go of the results. */
void cpt_collate_end(struct cpt_collator *collator)
{
	struct cpt_member *member;

	cpt_symbols_unlock();
	cpt_for_each_member(member, collator->table) {
		struct cpt_result *result = cpt_collator_result(collator, member);

		member->result = NULL;
		if (!result)
			continue;
		list_sort(result, &result->rows, goes_after);
		if (result->other)
			list_add_tail(&result->other->node, &result->rows);
	}
	cpt_dictionary_free(&collator->rows);
	cpt_symbolizer_free(&collator->symbolizer);
	kvfree(collator);
}
