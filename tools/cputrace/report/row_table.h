/* SPDX-License-Identifier: GPL-2.0 */
/* A table from keys of any number of words to totals of one size, made for speed. */
#ifndef CPUTRACE_REPORT_ROW_TABLE_H
#define CPUTRACE_REPORT_ROW_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct tally_row {
	struct tally_row *next;		/* in the order of their making */
	size_t nr_words;
	/* The totals, and after them the key. */
	uint64_t words[] __attribute__((aligned(16)));
};

struct tally {
	struct tally_row *first;
	size_t nr_rows, bytes;

	/* private */
	size_t total_words;
	struct tally_row *last;
	struct tally_slot *slots;
	size_t nr_slots;
	struct tally_block *blocks;
	size_t block_left;
};

void tally_init(struct tally *tally, size_t totals_size);
/* Leaves it empty and ready for use. */
void tally_clear(struct tally *tally);
/* The totals of that key, which start as zeros and never move. */
void *tally_get(struct tally *tally, const void *key, size_t nr_words);
/* NULL if the key is not there. */
void *tally_find(const struct tally *tally, const void *key, size_t nr_words);

static inline void *tally_totals(struct tally_row *row)
{
	return row->words;
}

static inline const void *tally_key(const struct tally *tally, const struct tally_row *row)
{
	return row->words + tally->total_words;
}

#endif
