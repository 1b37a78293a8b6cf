// SPDX-License-Identifier: GPL-2.0
/* What the death or the context switch of a task does to its open scopes. */
#include <linux/sched/signal.h>

#include "scope_internal.h"

static void abandon_in_chain(struct cpt_scope *scope, unsigned long *head,
			     const struct task_struct *task)
{
	struct cpt_slot *slot, *next;
	struct cpt_chain chain;

	if (!READ_ONCE(*head) || !cpt_chain_lock(&chain, head))
		return;
	for (slot = chain.first; slot; slot = next) {
		next = slot->next;
		if (scope->pairing == CPT_BY_MATCH ? slot->words[0] == task->pid :
						     slot->task == task)
			cpt_scope_drop(scope, &chain, slot, CPT_LOST_ABANDONED);
	}
	cpt_chain_unlock(&chain);
}

void cpt_scope_on_death(struct cpt_watch *watch, const struct task_struct *task, bool arrives)
{
	struct cpt_scope *scope = container_of(watch, struct cpt_scope, deaths);

	if (scope->pairing == CPT_BY_GOROUTINE) {
		/* Goroutines outlive any thread but the last. */
		if (task == current && !atomic_read(&task->signal->live))
			task = task->group_leader;
		if (task != task->group_leader)
			return;
	} else if (scope->pairing != CPT_BY_MATCH) {
		abandon_in_chain(scope, cpt_task_head(scope, task), task);
		return;
	}
	for (unsigned int nth = 0; nth < cpt_chains_per_task(scope); nth++)
		abandon_in_chain(scope, cpt_tid_head(scope, task->pid, nth), task);
}

/* End the task's stretch on this CPU in each of its open scopes, or start one. */
void cpt_scope_on_switch(struct cpt_watch *watch, const struct task_struct *task, bool arrives)
{
	struct cpt_scope *scope = container_of(watch, struct cpt_scope, switches);
	unsigned int counters = scope->counters & CPT_CPU_COUNTERS;
	unsigned long *head = cpt_task_head(scope, task);
	struct cpt_meter reading;
	struct cpt_chain chain;

	if (!READ_ONCE(*head) || !cpt_chain_lock(&chain, head))
		return;
	cpt_meter_read(&reading, counters, task, cpt_clock_read(&scope->clock), false);
	for (struct cpt_slot *slot = chain.first; slot; slot = slot->next) {
		struct cpt_meter *meter = cpt_meter_of(scope, slot);

		if (slot->task != task)
			continue;
		/* It began after the scheduler's tracepoint, so its leaving went unseen. */
		if (meter->on_cpu == arrives)
			meter->unmeasured |= counters;
		cpt_meter_add(meter, &reading, counters, arrives ? -1 : 1);
	}
	cpt_chain_unlock(&chain);
}
