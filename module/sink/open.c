// SPDX-License-Identifier: GPL-2.0
/* The pool of slots for open scopes, and the slow paths of its chains. */
#include <linux/log2.h>
#include <linux/sched.h>

#include "../lib/memory.h"
#include "open.h"

#define MIN_HEADS 256
#define NESTED_TRIES 1000

/* A pool that may grow starts with so many chains for each slot. */
#define HEADS_FOR_GROWTH 8

/* It has a cache line of its own, before the heads. */
struct cpt_free_slots {
	atomic64_t list;	/* a slot's number from 1, under a count of changes */
	atomic_t ever_taken;	/* a slot that was never used is taken only if the list is empty */
};

DEFINE_PER_CPU(unsigned int, cpt_chains_held);

static struct cpt_slot *slot_at(const struct cpt_open *open, unsigned int index)
{
	const struct cpt_segment *segment = open->segments;

	for (; index >= segment->count; segment++)
		index -= segment->count;
	return segment->slots + index * open->slot_size;
}

static unsigned int index_of(const struct cpt_open *open, const void *slot)
{
	const struct cpt_segment *segment = open->segments;
	unsigned int before = 0;

	for (; (size_t)(slot - segment->slots) >= segment->count * open->slot_size; segment++)
		before += segment->count;
	return before + (slot - segment->slots) / open->slot_size;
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
	u32 number = index_of(open, slot) + 1;
	s64 list = atomic64_read(&open->free->list);

	do {
		WRITE_ONCE(slot->next_free, lower_32_bits(list));
	} while (!atomic64_try_cmpxchg(&open->free->list, &list, next_list(list, number)));
}

/* The most slots that were in use at once. Only those before this index have ever been. */
unsigned int cpt_open_ever_taken(const struct cpt_open *open)
{
	/* Pairs with take_unused(), and so with cpt_open_grow(). */
	return atomic_read_acquire(&open->free->ever_taken);
}

/* Each CPU may keep a slot, and have a local one to spill. */
static bool is_crowded(const struct cpt_open *open, unsigned int ever_taken)
{
	return ever_taken + 2 * nr_cpu_ids >= READ_ONCE(open->nr_slots);
}

static struct cpt_slot *take_unused(struct cpt_open *open)
{
	int index = atomic_read(&open->free->ever_taken);

	do {
		/* Pairs with cpt_open_grow(). */
		if (index >= smp_load_acquire(&open->nr_slots))
			return NULL;
	} while (!atomic_try_cmpxchg(&open->free->ever_taken, &index, index + 1));
	if (is_crowded(open, index + 1))
		WRITE_ONCE(open->is_crowded, true);
	/* Early, since the source may need a grace period to make room as well. */
	if (open->growth && index >= READ_ONCE(open->nr_slots) / 4 && !READ_ONCE(open->is_filling))
		cpt_hit_work_request(open->growth, &open->is_filling);
	return slot_at(open, index);
}

static struct cpt_slot *pop_free(struct cpt_open *open)
{
	struct cpt_slot *slot;
	s64 list;

	do {
		list = atomic64_read_acquire(&open->free->list);
		if (!lower_32_bits(list))
			return take_unused(open);
		slot = slot_at(open, lower_32_bits(list) - 1);
	} while (!atomic64_try_cmpxchg(&open->free->list, &list,
				       next_list(list, READ_ONCE(slot->next_free))));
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

static size_t header_size(const struct cpt_open *open)
{
	return L1_CACHE_BYTES + (sizeof(*open->heads) << (64 - open->hash_shift));
}

static int add_segment(struct cpt_open *open, struct cpt_segment *segment, unsigned int count)
{
	segment->slots = cpt_alloc_buffer(CPT_FOR_OPEN, count * open->slot_size, NUMA_NO_NODE);
	if (!segment->slots)
		return -ENOMEM;
	segment->count = count;
	/* Pairs with take_unused(). */
	smp_store_release(&open->nr_slots, open->nr_slots + count);
	WRITE_ONCE(open->is_crowded, is_crowded(open, cpt_open_ever_taken(open)));
	return 0;
}

/* For open->growth. Gives -E2BIG if the pool is as large as its chains allow. */
int cpt_open_grow(struct cpt_open *open)
{
	unsigned int count = (CPT_OPEN_GROWTH - 1) * open->nr_slots;
	struct cpt_segment *segment = open->segments;

	while (segment->slots)
		if (++segment == open->segments + CPT_OPEN_SEGMENTS)
			return -E2BIG;
	if (!cpt_memory_may_grow(count * open->slot_size) || add_segment(open, segment, count))
		return -ENOMEM;
	WRITE_ONCE(open->ran_dry, false);
	return 0;
}

/* @open starts zeroed; free it even after a failure. @growth may be NULL. */
int cpt_open_init(struct cpt_open *open, unsigned int nr_slots, unsigned int extra_words,
		  struct cpt_hit_work *growth)
{
	unsigned int nr_heads = growth ? HEADS_FOR_GROWTH * nr_slots : nr_slots;

	open->growth = growth;
	open->slot_size = ALIGN(sizeof(struct cpt_slot) + extra_words * sizeof(u64),
				L1_CACHE_BYTES);
	open->hash_shift = 64 - order_base_2(max_t(unsigned int, nr_heads, MIN_HEADS));
	open->kept = cpt_alloc_percpu(struct cpt_slot *);
	open->free = cpt_alloc_buffer(CPT_FOR_OPEN, header_size(open), NUMA_NO_NODE);
	if (!open->kept || !open->free)
		return -ENOMEM;
	open->heads = (void *)open->free + L1_CACHE_BYTES;
	return add_segment(open, open->segments, nr_slots);
}

void cpt_open_free(struct cpt_open *open)
{
	for (int i = 0; i < CPT_OPEN_SEGMENTS; i++)
		cpt_free_buffer(CPT_FOR_OPEN, open->segments[i].slots,
				open->segments[i].count * open->slot_size);
	if (open->free)
		cpt_free_buffer(CPT_FOR_OPEN, open->free, header_size(open));
	cpt_free_percpu(open->kept);
}
