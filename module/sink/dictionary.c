// SPDX-License-Identifier: GPL-2.0
/* A growing map from bytes to a pointer. */
#include <linux/jhash.h>
#include <linux/random.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "dictionary.h"

#define FIRST_HEADS 64

static void link_term(struct cpt_dictionary *dictionary, struct cpt_term *term)
{
	struct cpt_term **head = &dictionary->heads[term->hash & (dictionary->nr_heads - 1)];

	term->next = *head;
	*head = term;
}

static bool grow(struct cpt_dictionary *dictionary)
{
	const struct cpt_dictionary old = *dictionary;
	size_t nr_heads = old.nr_heads ? 2 * old.nr_heads : FIRST_HEADS;
	struct cpt_term **heads = kvcalloc(nr_heads, sizeof(*heads), CPT_GFP_READER);

	if (!heads)
		return false;
	dictionary->heads = heads;
	dictionary->nr_heads = nr_heads;
	if (!old.nr_heads)
		dictionary->seed = get_random_u32();
	for (size_t i = 0; i < old.nr_heads; i++) {
		for (struct cpt_term *term = old.heads[i], *next; term; term = next) {
			next = term->next;
			link_term(dictionary, term);
		}
	}
	kvfree(old.heads);
	return true;
}

/* Find @key, or add a copy of it. Gives NULL without memory. */
struct cpt_term *cpt_dictionary_get(struct cpt_dictionary *dictionary,
				    struct cpt_snapshot *snapshot, const void *key, size_t size)
{
	struct cpt_term *term;
	u32 hash;

	if (dictionary->nr_terms == dictionary->nr_heads && !grow(dictionary))
		return NULL;
	hash = jhash(key, size, dictionary->seed);
	for (term = dictionary->heads[hash & (dictionary->nr_heads - 1)]; term; term = term->next)
		if (term->hash == hash && term->size == size && !memcmp(term->key, key, size))
			return term;

	term = cpt_snapshot_alloc(snapshot, sizeof(*term) + size);
	if (!term)
		return NULL;
	term->hash = hash;
	term->size = size;
	memcpy(term->key, key, size);
	link_term(dictionary, term);
	dictionary->nr_terms++;
	return term;
}

void cpt_dictionary_free(struct cpt_dictionary *dictionary)
{
	kvfree(dictionary->heads);
}
