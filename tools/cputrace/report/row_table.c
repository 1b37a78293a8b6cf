// SPDX-License-Identifier: GPL-2.0
#include "row_table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"

#define WORD		sizeof(uint64_t)
#define FIRST_NR_SLOTS	16
#define BLOCK_SIZE_MAX	(1 << 20)

struct table_slot {
	uint64_t hash;
	struct table_row *row;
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
	free(table->slots);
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

static struct table_slot *slot_for(const struct row_table *table, uint64_t hash, const void *key,
				   size_t nr_words)
{
	for (size_t at = hash;; at++) {
		struct table_slot *slot = &table->slots[at & (table->nr_slots - 1)];

		if (!slot->row || (slot->hash == hash && slot->row->nr_words == nr_words &&
				   !memcmp(row_table_key(table, slot->row), key, nr_words * WORD)))
			return slot;
	}
}

static void add_slots(struct row_table *table)
{
	size_t nr_slots = table->nr_slots ? 2 * table->nr_slots : FIRST_NR_SLOTS;
	struct table_slot *slots = xcalloc(nr_slots, sizeof(*slots));

	for (size_t i = 0; i < table->nr_slots; i++) {
		size_t at = table->slots[i].hash;

		if (!table->slots[i].row)
			continue;
		while (slots[at & (nr_slots - 1)].row)
			at++;
		slots[at & (nr_slots - 1)] = table->slots[i];
	}
	free(table->slots);
	table->bytes += (nr_slots - table->nr_slots) * sizeof(*slots);
	table->slots = slots;
	table->nr_slots = nr_slots;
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
	struct table_slot *slot;

	if (2 * table->nr_rows >= table->nr_slots)
		add_slots(table);
	slot = slot_for(table, hash, key, nr_words);
	if (!slot->row)
		*slot = (struct table_slot){ hash, add_row(table, key, nr_words) };
	return slot->row->words;
}

void *row_table_find(const struct row_table *table, const void *key, size_t nr_words)
{
	struct table_row *row;

	if (!table->nr_rows)
		return NULL;
	row = slot_for(table, hash_words(key, nr_words), key, nr_words)->row;
	return row ? row->words : NULL;
}
