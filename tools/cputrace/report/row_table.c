// SPDX-License-Identifier: GPL-2.0
#include "row_table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"

#define WORD		sizeof(uint64_t)
#define BLOCK_SIZE_MAX	(1 << 20)

struct row_key {
	const struct row_table *table;
	const void *words;
	size_t nr_words;
};

/* Rows are cut from the end of a block towards its start. */
struct table_block {
	struct table_block *next;
	char room[] __attribute__((aligned(16)));
};

void row_table_init(struct row_table *table, size_t totals_size)
{
	*table = (struct row_table){ .total_words = (totals_size + WORD - 1) / WORD };
}

void row_table_clear(struct row_table *table)
{
	while (table->blocks) {
		struct table_block *block = table->blocks;

		table->blocks = block->next;
		free(block);
	}
	hash_index_clear(&table->index, NULL);
	row_table_init(table, table->total_words * WORD);
}

static inline uint64_t mix(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)(a ^ 0x2545f4914f6cdd1d) *
				    (b ^ 0x9e3779b97f4a7c15);

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Two words to a multiplication, as a stack has dozens of them. */
static uint64_t hash_words(const char *key, size_t nr_words)
{
	uint64_t hash = nr_words, pair[2] = { 0 };

	for (; nr_words >= 2; nr_words -= 2, key += sizeof(pair)) {
		memcpy(pair, key, sizeof(pair));
		hash = mix(pair[0], pair[1] ^ hash);
	}
	if (nr_words)
		memcpy(pair, key, WORD);
	return mix(pair[0], hash);
}

static inline bool row_has_key(const void *item, const void *wanted)
{
	const struct table_row *row = item;
	const struct row_key *key = wanted;

	return row->nr_words == key->nr_words &&
	       !memcmp(row_table_key(key->table, row), key->words, key->nr_words * WORD);
}

static struct table_row *add_row(struct row_table *table, const void *key, size_t nr_words)
{
	size_t size = roundup(sizeof(struct table_row) + (table->total_words + nr_words) * WORD,
			      __alignof__(struct table_row));
	struct table_row *row;

	if (size > table->block_left) {
		size_t room = size + MIN(table->bytes, BLOCK_SIZE_MAX);
		struct table_block *block = xmalloc(sizeof(*block) + room);

		block->next = table->blocks;
		table->blocks = block;
		table->block_left = room;
		table->bytes += room;
	}
	table->block_left -= size;
	row = (struct table_row *)(table->blocks->room + table->block_left);
	row->next = NULL;
	row->nr_words = nr_words;
	memset(row->words, 0, table->total_words * WORD);
	memcpy(row->words + table->total_words, key, nr_words * WORD);

	*(table->last ? &table->last->next : &table->first) = row;
	table->last = row;
	table->nr_rows++;
	return row;
}

void *row_table_get(struct row_table *table, const void *key, size_t nr_words)
{
	uint64_t hash = hash_words(key, nr_words);
	struct table_row *row = hash_index_find(&table->index, hash, row_has_key,
						&(struct row_key){ table, key, nr_words });

	if (!row) {
		row = add_row(table, key, nr_words);
		hash_index_add(&table->index, hash, row);
	}
	return row->words;
}

void *row_table_find(const struct row_table *table, const void *key, size_t nr_words)
{
	struct table_row *row = hash_index_find(&table->index, hash_words(key, nr_words),
						row_has_key,
						&(struct row_key){ table, key, nr_words });

	return row ? row->words : NULL;
}
