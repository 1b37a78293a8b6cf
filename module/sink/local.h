/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One more slot for each scope and CPU, which only that CPU touches. Most scopes end
 * before their task leaves the CPU, and so never come near the shared chains.
 *
 * An open local slot belongs to the running task, which has no other open scope with the
 * same identity. Before either stops being true, the slot is spilled into the chains.
 * For that, each CPU lists the slots that it has used since its last context switch.
 */
#ifndef CPT_LOCAL_H
#define CPT_LOCAL_H

#include "../value/plan.h"
#include "open.h"

/* Changed by cpt_local_claim(), and then only by the code that made it busy. */
enum cpt_local_state { CPT_LOCAL_UNLISTED, CPT_LOCAL_FREE, CPT_LOCAL_BUSY, CPT_LOCAL_OPEN };

struct cpt_local {
	unsigned long state;
	struct cpt_local *next;		/* in its CPU's list */
	struct cpt_locals *owner;
	struct cpt_entry entry;		/* for the end; its key and saved words are the slot's */
	struct cpt_slot slot;
};

/* Starts zeroed. Without cpt_locals_init() the other calls do nothing. */
struct cpt_locals {
	struct cpt_local __percpu *cpu;
	size_t size;
	/* Move an open slot into the chains. Any context, with preemption off. */
	void (*spill)(struct cpt_locals *locals, const struct cpt_slot *slot);
};

int cpt_locals_init(struct cpt_locals *locals, unsigned int saved_words, unsigned int key_words,
		    struct cpt_error *error);
void cpt_locals_free(const struct cpt_locals *locals);
void cpt_locals_spill_all(const struct cpt_locals *locals);
void cpt_locals_spill_here(struct cpt_locals *locals);
bool cpt_local_enlist(struct cpt_local *local);

/* Safe against interrupts, without a locked instruction. Preemption must be off. */
static __always_inline bool cpt_local_claim(struct cpt_local *local, unsigned long from)
{
	bool claimed = cmpxchg_local(&local->state, from, CPT_LOCAL_BUSY) == from;

	barrier();
	return claimed;
}

static __always_inline void cpt_local_release(struct cpt_local *local, unsigned long to)
{
	barrier();
	WRITE_ONCE(local->state, to);
}

#endif
