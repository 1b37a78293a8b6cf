// SPDX-License-Identifier: GPL-2.0
/* The pool of slots for open scopes, and the slow paths of its chains. */
#include <linux/log2.h>
#include <linux/sched.h>

#include "../lib/memory.h"
#include "open.h"

#define MIN_HEADS 256
#define NESTED_TRIES 1000

DEFINE_PER_CPU(unsigned int, cpt_chains_held);

static struct cpt_slot *slot_at(const struct cpt_open *open, unsigned int index)
{
	return open->slots + index * open->slot_size;
}

/* Gives the locked chain's first slot, or CPT_CHAIN_LOCKED on giving up. */
unsigned long cpt_chain_wait(unsigned long *head)
{
	bool is_nested = raw_cpu_read(cpt_chains_held) > 1;

	for (unsigned int tries = 0; !is_nested || tries < NESTED_TRIES; tries++) {
		unsigned long first = READ_ONCE(*head);

		if (!(first & CPT_CHAIN_LOCKED) &&
		    cmpxchg_acquire(head, first, first | CPT_CHAIN_LOCKED) == first)
			return first;
		cpu_relax();
	}
	return CPT_CHAIN_LOCKED;
}

/* The count of changes fails an exchange whose list has come round to the same first slot. */
static s64 next_list(s64 list, u32 number)
{
	return ((u64)upper_32_bits(list) + 1) << 32 | number;
}

void cpt_open_give_shared(struct cpt_open *open, struct cpt_slot *slot)
{
	u32 number = ((void *)slot - open->slots) / open->slot_size + 1;
	s64 list = atomic64_read(open->free);

	do {
		WRITE_ONCE(slot->next_free, lower_32_bits(list));
	} while (!atomic64_try_cmpxchg(open->free, &list, next_list(list, number)));
}

/* Slots are first taken in order. Each CPU may keep one, and have a local one to spill. */
static void check_room(struct cpt_open *open, unsigned int ever_taken)
{
	if (ever_taken + 2 * nr_cpu_ids >= open->nr_slots && !READ_ONCE(open->is_crowded))
		WRITE_ONCE(open->is_crowded, true);
}

static struct cpt_slot *pop_free(struct cpt_open *open)
{
	struct cpt_slot *slot;
	s64 list;

	do {
		list = atomic64_read_acquire(open->free);
		if (!lower_32_bits(list))
			return NULL;
		slot = slot_at(open, lower_32_bits(list) - 1);
	} while (!atomic64_try_cmpxchg(open->free, &list,
				       next_list(list, READ_ONCE(slot->next_free))));
	check_room(open, lower_32_bits(list));
	return slot;
}

/* The first time that the list is empty, take back what the CPUs kept: max_open= is exact. */
struct cpt_slot *cpt_open_take_shared(struct cpt_open *open)
{
	struct cpt_slot *slot = pop_free(open);
	unsigned int cpu;

	if (slot || READ_ONCE(open->ran_dry))
		return slot;
	WRITE_ONCE(open->ran_dry, true);
	for_each_possible_cpu(cpu) {
		slot = xchg(per_cpu_ptr(open->kept, cpu), NULL);
		if (slot)
			cpt_open_give_shared(open, slot);
	}
	return pop_free(open);
}

/* For a task that goes through all slots. Gives the one at @index, locked, if it is open. */
struct cpt_slot *cpt_open_lock_slot(struct cpt_open *open, unsigned int index,
				    struct cpt_chain *chain)
{
	struct cpt_slot *slot = slot_at(open, index);
	unsigned long *head = READ_ONCE(slot->head);

	if (index % 1024 == 0)
		cond_resched();
	if (!head || !cpt_chain_lock(chain, head))
		return NULL;
	if (READ_ONCE(slot->head) == head)
		return slot;
	cpt_chain_unlock(chain);
	return NULL;
}

static size_t heads_size(const struct cpt_open *open)
{
	return sizeof(*open->heads) << (64 - open->hash_shift);
}

/* The free list has a cache line of its own, at the start. */
static size_t memory_size(const struct cpt_open *open)
{
	return L1_CACHE_BYTES + heads_size(open) + open->nr_slots * open->slot_size;
}

/* @open starts zeroed; free it even after a failure. */
int cpt_open_init(struct cpt_open *open, unsigned int nr_slots, unsigned int extra_words)
{
	open->nr_slots = nr_slots;
	check_room(open, 0);
	open->slot_size = ALIGN(sizeof(struct cpt_slot) + extra_words * sizeof(u64),
				L1_CACHE_BYTES);
	open->hash_shift = 64 - order_base_2(max_t(unsigned int, nr_slots, MIN_HEADS));
	open->kept = cpt_alloc_percpu(struct cpt_slot *);
	open->free = cpt_alloc_buffer(memory_size(open), NUMA_NO_NODE);
	if (!open->kept || !open->free)
		return -ENOMEM;

	open->heads = (void *)open->free + L1_CACHE_BYTES;
	open->slots = (void *)open->heads + heads_size(open);
	for (unsigned int i = 0; i + 1 < nr_slots; i++) {
		slot_at(open, i)->next_free = i + 2;
		if (i % 1024 == 0)
			cond_resched();
	}
	atomic64_set(open->free, 1);
	return 0;
}

void cpt_open_free(struct cpt_open *open)
{
	if (open->free)
		cpt_free_buffer(open->free, memory_size(open));
	cpt_free_percpu(open->kept);
}
