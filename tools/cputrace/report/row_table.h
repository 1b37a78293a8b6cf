/* SPDX-License-Identifier: GPL-2.0 */
/* A table from keys of any number of words to totals of one size, made for speed. */
#ifndef CPUTRACE_REPORT_ROW_TABLE_H
#define CPUTRACE_REPORT_ROW_TABLE_H

#include "base/index.h"

struct table_row {
	struct table_row *next;		/* in the order of their making */
	size_t nr_words;
	/* The totals, and after them the key. */
	uint64_t words[] __attribute__((aligned(16)));
};

struct row_table {
	struct table_row *first;
	size_t nr_rows, bytes;

	/* private */
	size_t total_words;
	struct table_row *last;
	struct hash_index index;
	struct table_block *blocks;
	size_t block_left;
};

void row_table_init(struct row_table *table, size_t totals_size);
/* Leaves it empty and ready for use. */
void row_table_clear(struct row_table *table);
/* The totals of that key, which start as zeros and never move. */
void *row_table_get(struct row_table *table, const void *key, size_t nr_words);
/* NULL if the key is not there. */
void *row_table_find(const struct row_table *table, const void *key, size_t nr_words);

static inline void *row_table_totals(struct table_row *row)
{
	return row->words;
}

static inline const void *row_table_key(const struct row_table *table, const struct table_row *row)
{
	return row->words + table->total_words;
}

#endif
