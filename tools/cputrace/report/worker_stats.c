// SPDX-License-Identifier: GPL-2.0
/* The rows of an answer, from their counting to their place in the snapshot. */
#include "link.h"

struct row_totals {
	uint64_t count, switched;
	struct snap_value sums[];
};

void worker_stats_init(struct worker_stats *counted, const struct answer *answer)
{
	counted->stats = (struct hit_stats){ 0 };
	row_table_init(&counted->rows,
		       sizeof(struct row_totals) + answer->nr_sums * sizeof(struct snap_value));
}

static void add_sums(struct row_totals *row, const struct occurrence *occurrence)
{
	const struct link *begin = occurrence->links[CPT_BEGIN];

	for (size_t i = 0; i < begin->answer->nr_sums; i++) {
		const struct evaluation sum = evaluation_of(occurrence, SLOT_SUMS + i);
		bool is_signed = link_type(begin, SLOT_SUMS + i)->is_signed;
		u64 number;

		if (evaluate(&sum, &number)) {
			snap_value_record(&row->sums[i], is_signed ? (__int128)(s64)number : number,
					  begin->answer->histograms >> i & 1);
		} else {
			row->sums[i].supported = true;
			row->sums[i].unmeasured++;
		}
	}
}

void worker_stats_enter(struct worker_stats *counted, const struct occurrence *occurrence,
			bool switched, struct key *key)
{
	const struct link *begin = occurrence->links[CPT_BEGIN];
	size_t nr_keys = answer_request(begin->answer)->nr_keys;
	struct row_totals *row;

	hit_stats_count(&counted->stats, occurrence->hits[CPT_END]->sample.cpu);
	if (!nr_keys && !begin->answer->nr_sums)
		return;
	key->nr_words = 0;
	for (size_t i = 0; i < nr_keys; i++) {
		const struct evaluation part = evaluation_of(occurrence, SLOT_KEYS + i);

		key_add(key, &part);
	}
	row = row_table_get(&counted->rows, key->words, key->nr_words);
	row->count++;
	row->switched += switched;
	add_sums(row, occurrence);
}

void worker_stats_close(struct worker_stats *counted, const struct answer *answer)
{
	hit_stats_close(&counted->stats, answer->event);
	for (struct table_row *entry = counted->rows.first; entry; entry = entry->next) {
		struct snap_row *row = key_row(answer->event, row_table_key(&counted->rows, entry));
		struct row_totals *totals = row_table_totals(entry);

		row->count += totals->count;
		row->switched += totals->switched;
		for (size_t i = 0; i < answer->nr_sums; i++) {
			snap_value_merge(&row->values[i], &totals->sums[i]);
			histogram_release(&totals->sums[i].hist);
		}
	}
	row_table_clear(&counted->rows);
}
