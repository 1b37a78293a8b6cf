// SPDX-License-Identifier: GPL-2.0
/* Spilling the local slots of scopes: at a context switch, and for readers. */
#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/smp.h>
#include <trace/events/sched.h>

#include "../lib/hook.h"
#include "../lib/memory.h"
#include "local.h"

/* Changed only by its own CPU, or while that is offline, in ways that are safe against NMIs. */
static DEFINE_PER_CPU(struct cpt_local *, listed);

/* The task that last passed the scheduler's tracepoint. It runs on for a few instructions. */
static DEFINE_PER_CPU(const struct task_struct *, leaving);

static void push(struct cpt_local **list, struct cpt_local *local)
{
	struct cpt_local *first;

	do {
		first = READ_ONCE(*list);
		WRITE_ONCE(local->next, first);
	} while (cmpxchg_local(list, first, local) != first);
}

/* Claim a slot that is not listed, and list it. Gives false if it cannot be used now. */
bool cpt_local_enlist(struct cpt_local *local)
{
	if (raw_cpu_read(leaving) == current || !cpt_local_claim(local, CPT_LOCAL_UNLISTED))
		return false;
	push(raw_cpu_ptr(&listed), local);
	return true;
}

/* With interrupts off. A slot that the interrupted code is busy with stays listed. */
static noinline void empty_list(struct cpt_local **list)
{
	struct cpt_local *local, *next;

	do {
		next = READ_ONCE(*list);
	} while (cmpxchg_local(list, next, NULL) != next);
	while ((local = next)) {
		unsigned long state;

		next = local->next;
		do {
			state = READ_ONCE(local->state);
		} while (!cpt_local_claim(local, state));
		if (state == CPT_LOCAL_OPEN)
			local->owner->spill(local->owner, &local->slot);
		if (state == CPT_LOCAL_BUSY)
			push(list, local);
		else	/* Pairs with empty_lists(), after which the slot may be freed. */
			smp_store_release(&local->state, CPT_LOCAL_UNLISTED);
	}
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	raw_cpu_write(leaving, prev);
	barrier();
	if (raw_cpu_read(listed))
		empty_list(raw_cpu_ptr(&listed));
}

static struct cpt_hook switches = CPT_HOOK(sched_switch, on_switch, CPT_PRIORITY_AFTER);

static void empty_own_list(void *unused)
{
	empty_list(this_cpu_ptr(&listed));
}

/* Interrupts only the CPUs whose slot has at least the state @from. */
static void empty_lists(const struct cpt_locals *locals, enum cpt_local_state from)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		/* Pairs with empty_list(). */
		if (!locals->cpu || smp_load_acquire(&per_cpu_ptr(locals->cpu, cpu)->state) < from)
			continue;
		cpus_read_lock();
		if (smp_call_function_single(cpu, empty_own_list, NULL, true)) {
			/* The idle task of an offline CPU was never switched out. */
			static DEFINE_RAW_SPINLOCK(offline_lock);

			raw_spin_lock_irq(&offline_lock);
			empty_list(per_cpu_ptr(&listed, cpu));
			raw_spin_unlock_irq(&offline_lock);
		}
		cpus_read_unlock();
	}
}

/* Bring into the chains every scope that is open by now. May sleep. */
void cpt_locals_spill_all(const struct cpt_locals *locals)
{
	empty_lists(locals, CPT_LOCAL_BUSY);
}

/* Preemption must be off. */
void cpt_locals_spill_here(struct cpt_locals *locals)
{
	struct cpt_local *local = locals->cpu ? raw_cpu_ptr(locals->cpu) : NULL;

	if (local && cpt_local_claim(local, CPT_LOCAL_OPEN)) {
		locals->spill(locals, &local->slot);
		cpt_local_release(local, CPT_LOCAL_FREE);
	}
}

/* Set locals->spill first. Free them even after a failure. */
int cpt_locals_init(struct cpt_locals *locals, unsigned int saved_words, unsigned int key_words,
		    struct cpt_error *error)
{
	int err = cpt_hooks_get(&switches, 1, error);
	unsigned int cpu;

	if (err)
		return err;
	locals->size = sizeof(struct cpt_local) + (saved_words + key_words) * sizeof(u64);
	locals->cpu = __cpt_alloc_percpu(locals->size);
	if (!locals->cpu)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct cpt_local *local = per_cpu_ptr(locals->cpu, cpu);

		local->owner = locals;
		local->entry.saved = local->slot.words;
		local->entry.key = local->slot.words + saved_words;
	}
	return 0;
}

/* No hit may be under way. The chains must still be there. */
void cpt_locals_free(const struct cpt_locals *locals)
{
	if (!locals->size)
		return;
	empty_lists(locals, CPT_LOCAL_FREE);
	cpt_hooks_put(&switches, 1);
	__cpt_free_percpu(locals->cpu, locals->size);
}
