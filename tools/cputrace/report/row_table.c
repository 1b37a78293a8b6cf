// SPDX-License-Identifier: GPL-2.0
#include "row_table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"

#define WORD		sizeof(uint64_t)
#define FIRST_NR_SLOTS	16
#define BLOCK_SIZE_MAX	(1 << 20)

struct tally_slot {
	uint64_t hash;
	struct tally_row *row;
};

/* Rows are cut from the end of a block towards its start. */
struct tally_block {
	struct tally_block *next;
	char room[] __attribute__((aligned(16)));
};

void tally_init(struct tally *tally, size_t totals_size)
{
	*tally = (struct tally){ .total_words = (totals_size + WORD - 1) / WORD };
}

void tally_clear(struct tally *tally)
{
	while (tally->blocks) {
		struct tally_block *block = tally->blocks;

		tally->blocks = block->next;
		free(block);
	}
	free(tally->slots);
	tally_init(tally, tally->total_words * WORD);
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

static struct tally_slot *slot_for(const struct tally *tally, uint64_t hash, const void *key,
				   size_t nr_words)
{
	for (size_t at = hash;; at++) {
		struct tally_slot *slot = &tally->slots[at & (tally->nr_slots - 1)];

		if (!slot->row || (slot->hash == hash && slot->row->nr_words == nr_words &&
				   !memcmp(tally_key(tally, slot->row), key, nr_words * WORD)))
			return slot;
	}
}

static void add_slots(struct tally *tally)
{
	size_t nr_slots = tally->nr_slots ? 2 * tally->nr_slots : FIRST_NR_SLOTS;
	struct tally_slot *slots = xcalloc(nr_slots, sizeof(*slots));

	for (size_t i = 0; i < tally->nr_slots; i++) {
		size_t at = tally->slots[i].hash;

		if (!tally->slots[i].row)
			continue;
		while (slots[at & (nr_slots - 1)].row)
			at++;
		slots[at & (nr_slots - 1)] = tally->slots[i];
	}
	free(tally->slots);
	tally->bytes += (nr_slots - tally->nr_slots) * sizeof(*slots);
	tally->slots = slots;
	tally->nr_slots = nr_slots;
}

static struct tally_row *add_row(struct tally *tally, const void *key, size_t nr_words)
{
	size_t size = roundup(sizeof(struct tally_row) + (tally->total_words + nr_words) * WORD,
			      __alignof__(struct tally_row));
	struct tally_row *row;

	if (size > tally->block_left) {
		size_t room = size + MIN(tally->bytes, BLOCK_SIZE_MAX);
		struct tally_block *block = xmalloc(sizeof(*block) + room);

		block->next = tally->blocks;
		tally->blocks = block;
		tally->block_left = room;
		tally->bytes += room;
	}
	tally->block_left -= size;
	row = (struct tally_row *)(tally->blocks->room + tally->block_left);
	row->next = NULL;
	row->nr_words = nr_words;
	memset(row->words, 0, tally->total_words * WORD);
	memcpy(row->words + tally->total_words, key, nr_words * WORD);

	*(tally->last ? &tally->last->next : &tally->first) = row;
	tally->last = row;
	tally->nr_rows++;
	return row;
}

void *tally_get(struct tally *tally, const void *key, size_t nr_words)
{
	uint64_t hash = hash_words(key, nr_words);
	struct tally_slot *slot;

	if (2 * tally->nr_rows >= tally->nr_slots)
		add_slots(tally);
	slot = slot_for(tally, hash, key, nr_words);
	if (!slot->row)
		*slot = (struct tally_slot){ hash, add_row(tally, key, nr_words) };
	return slot->row->words;
}

void *tally_find(const struct tally *tally, const void *key, size_t nr_words)
{
	struct tally_row *row;

	if (!tally->nr_rows)
		return NULL;
	row = slot_for(tally, hash_words(key, nr_words), key, nr_words)->row;
	return row ? row->words : NULL;
}
