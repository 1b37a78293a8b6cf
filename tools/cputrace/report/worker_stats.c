// SPDX-License-Identifier: GPL-2.0
/* The rows of an answer, from their counting to their place in the snapshot. */
#include "tap.h"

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
	const struct tap *begin = occurrence->taps[CPT_BEGIN];

	for (size_t i = 0; i < begin->answer->nr_sums; i++) {
		enum cpt_side side = begin->sums[i].op ? CPT_BEGIN : CPT_END;
		const struct value *value = &occurrence->taps[side]->sums[i];
		uint64_t number;

		if (value_number(value, occurrence->hits[side], &number)) {
			snap_value_record(&row->sums[i],
					  value->is_signed ? (__int128)(int64_t)number : number,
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
	const struct tap *begin = occurrence->taps[CPT_BEGIN];
	const struct hit *last = occurrence->hits[CPT_END] ?: occurrence->hits[CPT_BEGIN];
	size_t nr_keys = answer_request(begin->answer)->nr_keys;
	struct row_totals *row;

	hit_stats_count(&counted->stats, last->sample.cpu);
	if (!nr_keys && !begin->answer->nr_sums)
		return;
	key->nr_words = 0;
	for (size_t i = 0; i < nr_keys; i++) {
		enum cpt_side side = begin->keys[i].op ? CPT_BEGIN : CPT_END;

		key_add(key, &occurrence->taps[side]->keys[i], occurrence->hits[side]);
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
