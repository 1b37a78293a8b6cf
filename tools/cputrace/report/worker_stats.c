// SPDX-License-Identifier: GPL-2.0
/* The rows of an answer, from their counting to their place in the snapshot. */
#include "tap.h"

struct row_totals {
	uint64_t count, switched;
	struct snap_value sums[];
};

void ledger_init(struct ledger *ledger, const struct answer *answer)
{
	ledger->books = (struct books){ 0 };
	tally_init(&ledger->rows,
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

void ledger_enter(struct ledger *ledger, const struct occurrence *occurrence, bool switched,
		  struct key *key)
{
	const struct tap *begin = occurrence->taps[CPT_BEGIN];
	const struct hit *last = occurrence->hits[CPT_END] ?: occurrence->hits[CPT_BEGIN];
	size_t nr_keys = answer_request(begin->answer)->nr_keys;
	struct row_totals *row;

	books_count(&ledger->books, last->sample.cpu);
	if (!nr_keys && !begin->answer->nr_sums)
		return;
	key->nr_words = 0;
	for (size_t i = 0; i < nr_keys; i++) {
		enum cpt_side side = begin->keys[i].op ? CPT_BEGIN : CPT_END;

		key_add(key, &occurrence->taps[side]->keys[i], occurrence->hits[side]);
	}
	row = tally_get(&ledger->rows, key->words, key->nr_words);
	row->count++;
	row->switched += switched;
	add_sums(row, occurrence);
}

void ledger_close(struct ledger *ledger, const struct answer *answer)
{
	books_close(&ledger->books, answer->event);
	for (struct tally_row *entry = ledger->rows.first; entry; entry = entry->next) {
		struct snap_row *row = key_row(answer->event, tally_key(&ledger->rows, entry));
		struct row_totals *totals = tally_totals(entry);

		row->count += totals->count;
		row->switched += totals->switched;
		for (size_t i = 0; i < answer->nr_sums; i++) {
			snap_value_merge(&row->values[i], &totals->sums[i]);
			histogram_release(&totals->sums[i].hist);
		}
	}
	tally_clear(&ledger->rows);
}
