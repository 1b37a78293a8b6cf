/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command's hash table: open addressing, with linear probing, and at most half full. It holds
 * pointers to items that the caller owns, and the caller gives the hash and the test for a match.
 */
#ifndef CPUTRACE_BASE_INDEX_H
#define CPUTRACE_BASE_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/**
 * struct hash_index - a hash table; all zeros is an empty one. The caller does any locking.
 * @slots: the items with their hashes; a free slot has no item
 * @nr_slots: a power of two, or 0
 * @nr_items: the slots in use
 */
struct hash_index {
	struct hash_slot {
		uint64_t hash;
		void *item;
	} *slots;
	size_t nr_slots, nr_items;
};

static inline uint64_t hash_number(uint64_t seed, uint64_t number)
{
	unsigned __int128 product = (unsigned __int128)(seed ^ number ^ 0x2545f4914f6cdd1d) *
				    0x9e3779b97f4a7c15;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_text(uint64_t seed, const char *text);

/* Inline, so that @matches is too: `report` looks up every sample. */
static inline void *hash_index_find(const struct hash_index *index, uint64_t hash,
				    bool (*matches)(const void *item, const void *wanted),
				    const void *wanted)
{
	if (!index->nr_slots)
		return NULL;
	for (size_t at = hash;; at++) {
		const struct hash_slot *slot = &index->slots[at & (index->nr_slots - 1)];

		if (!slot->item || (slot->hash == hash && matches(slot->item, wanted)))
			return slot->item;
	}
}

/* Iterates over a table that does not change: start with *@at 0, and stop at NULL. */
void *hash_index_next(const struct hash_index *index, size_t *at);
/* The same as a loop, over the pointer variable @item. */
#define hash_index_for_each(item, index) \
	for (size_t at_ = 0; ((item) = hash_index_next(index, &at_));)
void hash_index_add(struct hash_index *index, uint64_t hash, void *item);
/* Removes @item, which must have been added with @hash. */
void hash_index_remove(struct hash_index *index, uint64_t hash, const void *item);
/* For a table of strings from the heap. The second finds @text, or else adds a copy. */
const char *hash_index_find_text(const struct hash_index *index, const char *text);
const char *hash_index_intern(struct hash_index *index, const char *text);
/* The same for @length bytes, of which none is a NUL. */
const char *hash_index_intern_bytes(struct hash_index *index, const char *text, size_t length);
/* Empties the table. @release, unless NULL, is called for each item. */
void hash_index_clear(struct hash_index *index, void (*release)(void *item));

#endif
