/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scopes of one event that have begun and not ended. They cross CPUs, so
 * this is the one structure that CPUs share: a pool of slots, hashed into chains
 * that each have a lock bit. The pool can get more segments, but no more chains.
 *
 * A chain is held briefly, with interrupts off, and nothing waits under it. A
 * CPU that holds none waits for one as long as it takes. One that does (an NMI
 * or a probe came in) only tries, so no cycle can form.
 */
#ifndef CPT_OPEN_H
#define CPT_OPEN_H

#include <linux/irqflags.h>
#include <linux/percpu.h>

#include "../lib/hit_work.h"

#define CPT_CHAIN_LOCKED 1UL

/* Each segment takes the pool to so many times its size. */
#define CPT_OPEN_GROWTH		4
#define CPT_OPEN_SEGMENTS	4

/* While linked, all of it is under its chain's lock. */
struct cpt_slot {
	struct cpt_slot *next;		/* older ones */
	unsigned long *head;		/* of its chain; NULL while free */
	u64 context;			/* or the goroutine. The member's id is in the upper half */
	union {
		u32 skipped;		/* inner begins that opened nothing */
		u32 next_free;
	};
	u16 key_words;
	u8 unread;			/* as scratch->unread was */
	const struct task_struct *task;	/* that began it; only compared, never followed */
	u64 start;			/* in ticks */
	unsigned long switches;		/* of that task, by then */
	unsigned long call;
	u64 words[];
};

struct cpt_open {
	unsigned long *heads;
	unsigned int hash_shift;
	bool ran_dry;			/* so CPUs no longer keep a slot for themselves */
	bool is_crowded;		/* there may be no room left for the CPUs' local slots */
	bool is_filling;		/* growth was requested */
	struct cpt_slot *__percpu *kept;
	size_t slot_size;
	unsigned int nr_slots;		/* published after its segment */
	struct cpt_free_slots *free;
	struct cpt_hit_work *growth;	/* NULL unless the pool is to grow */
	struct cpt_segment {
		void *slots;
		unsigned int count;
	} segments[CPT_OPEN_SEGMENTS];
};

struct cpt_chain {
	unsigned long *head;
	struct cpt_slot *first;
	unsigned long flags;
};

DECLARE_PER_CPU(unsigned int, cpt_chains_held);

int cpt_open_init(struct cpt_open *open, unsigned int nr_slots, unsigned int extra_words,
		  struct cpt_hit_work *growth);
int cpt_open_grow(struct cpt_open *open);
unsigned int cpt_open_ever_taken(const struct cpt_open *open);
void cpt_open_free(struct cpt_open *open);

unsigned long cpt_chain_wait(unsigned long *head);
struct cpt_slot *cpt_open_take_shared(struct cpt_open *open);
void cpt_open_give_shared(struct cpt_open *open, struct cpt_slot *slot);
struct cpt_slot *cpt_open_lock_slot(struct cpt_open *open, unsigned int index,
				    struct cpt_chain *chain);

static __always_inline unsigned long *cpt_open_head(const struct cpt_open *open, u64 hash)
{
	return &open->heads[hash >> open->hash_shift];
}

static __always_inline void cpt_chain_give_up(struct cpt_chain *chain)
{
	barrier();
	raw_cpu_dec(cpt_chains_held);
	raw_local_irq_restore(chain->flags);
}

/* Can fail only inside another holder on this CPU. */
static __always_inline bool cpt_chain_lock(struct cpt_chain *chain, unsigned long *head)
{
	unsigned long first;

	raw_local_irq_save(chain->flags);
	raw_cpu_inc(cpt_chains_held);
	barrier();
	first = READ_ONCE(*head) & ~CPT_CHAIN_LOCKED;
	if (unlikely(cmpxchg_acquire(head, first, first | CPT_CHAIN_LOCKED) != first)) {
		first = cpt_chain_wait(head);
		if (first == CPT_CHAIN_LOCKED) {
			cpt_chain_give_up(chain);
			return false;
		}
	}
	chain->head = head;
	chain->first = (struct cpt_slot *)first;
	return true;
}

static __always_inline void cpt_chain_unlock(struct cpt_chain *chain)
{
	/* Pairs with the acquire of the next holder. */
	smp_store_release(chain->head, (unsigned long)chain->first);
	cpt_chain_give_up(chain);
}

static __always_inline void cpt_chain_link(struct cpt_chain *chain, struct cpt_slot *slot)
{
	slot->next = chain->first;
	WRITE_ONCE(slot->head, chain->head);
	chain->first = slot;
}

static __always_inline void cpt_chain_unlink(struct cpt_chain *chain, struct cpt_slot *slot)
{
	struct cpt_slot *before = chain->first;

	WRITE_ONCE(slot->head, NULL);
	if (likely(before == slot)) {
		chain->first = slot->next;
		return;
	}
	while (before->next != slot)
		before = before->next;
	before->next = slot->next;
}

/* Preemption must be off. Gives NULL if every slot is in use. */
static __always_inline struct cpt_slot *cpt_open_take(struct cpt_open *open)
{
	return xchg(raw_cpu_ptr(open->kept), NULL) ?: cpt_open_take_shared(open);
}

/* Keeping one slot for the next begin leaves the shared list alone in the usual case. */
static __always_inline void cpt_open_give(struct cpt_open *open, struct cpt_slot *slot)
{
	if (likely(!READ_ONCE(open->ran_dry)))
		slot = xchg(raw_cpu_ptr(open->kept), slot);
	if (unlikely(slot))
		cpt_open_give_shared(open, slot);
}

#endif
