// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "index.h"
#include "util.h"

#define FIRST_NR_SLOTS 16

static uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length)
{
	const char *end = bytes + length;
	uint64_t word = 0;

	if (length < sizeof(word)) {
		while (bytes < end)
			word = word << 8 | (unsigned char)*bytes++;
		return hash_number(seed, word);
	}
	for (; bytes + sizeof(word) < end; bytes += sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		seed = hash_number(seed, word);
	}
	/* The last word may overlap the one before. */
	memcpy(&word, end - sizeof(word), sizeof(word));
	return hash_number(seed + length, word);
}

uint64_t hash_text(uint64_t seed, const char *text)
{
	return hash_bytes(seed, text, strlen(text));
}

void *hash_index_next(const struct hash_index *index, size_t *at)
{
	void *item = NULL;

	while (!item && *at < index->nr_slots)
		item = index->slots[(*at)++].item;
	return item;
}

static void place(struct hash_index *index, struct hash_slot slot)
{
	size_t mask = index->nr_slots - 1, at = slot.hash & mask;

	while (index->slots[at].item)
		at = (at + 1) & mask;
	index->slots[at] = slot;
}

static void enlarge(struct hash_index *index)
{
	struct hash_index old = *index;

	index->nr_slots = old.nr_slots ? 2 * old.nr_slots : FIRST_NR_SLOTS;
	index->slots = xcalloc(index->nr_slots, sizeof(*index->slots));
	for (size_t i = 0; i < old.nr_slots; i++)
		if (old.slots[i].item)
			place(index, old.slots[i]);
	free(old.slots);
}

void hash_index_add(struct hash_index *index, uint64_t hash, void *item)
{
	if (2 * index->nr_items >= index->nr_slots)
		enlarge(index);
	place(index, (struct hash_slot){ hash, item });
	index->nr_items++;
}

void hash_index_remove(struct hash_index *index, uint64_t hash, const void *item)
{
	size_t mask = index->nr_slots - 1, at = hash & mask;

	while (index->slots[at].item != item)
		at = (at + 1) & mask;
	index->slots[at].item = NULL;
	index->nr_items--;
	/* A search stops at the first free slot, so the items after the gap are placed again. */
	for (at = (at + 1) & mask; index->slots[at].item; at = (at + 1) & mask) {
		struct hash_slot moved = index->slots[at];

		index->slots[at].item = NULL;
		place(index, moved);
	}
}

static bool same_text(const void *item, const void *wanted)
{
	return !strcmp(item, wanted);
}

const char *hash_index_find_text(const struct hash_index *index, const char *text)
{
	return hash_index_find(index, hash_text(0, text), same_text, text);
}

struct bytes {
	const char *start;
	size_t length;
};

static bool has_bytes(const void *item, const void *wanted)
{
	const struct bytes *bytes = wanted;

	return !strncmp(item, bytes->start, bytes->length) && !((const char *)item)[bytes->length];
}

const char *hash_index_intern_bytes(struct hash_index *index, const char *text, size_t length)
{
	uint64_t hash = hash_bytes(0, text, length);
	char *kept = hash_index_find(index, hash, has_bytes, &(struct bytes){ text, length });

	if (!kept) {
		kept = xstrndup(text, length);
		hash_index_add(index, hash, kept);
	}
	return kept;
}

const char *hash_index_intern(struct hash_index *index, const char *text)
{
	return hash_index_intern_bytes(index, text, strlen(text));
}

void hash_index_clear(struct hash_index *index, void (*release)(void *item))
{
	void *item;

	if (release)
		hash_index_for_each(item, index)
			release(item);
	free(index->slots);
	*index = (struct hash_index){};
}
