// SPDX-License-Identifier: GPL-2.0
/* What the death or the context switch of a task, or the lack of one, does to its scopes. */
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <asm/irq_regs.h>

#include "../dispatch/target.h"
#include "pairing.h"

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

	if (task == current)
		cpt_locals_spill_here(&scope->locals);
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
	cpt_meter_read(&reading, counters, task, cpt_clock_read(), false);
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

static bool hears_current(const struct cpt_listener *listener)
{
	const struct cpt_target *target = listener->channel->target;

	return (!target || cpt_target_covers(target, current)) &&
	       cpumask_test_cpu(smp_processor_id(), listener->cpus);
}

/* Runs with interrupts off, and so never in the middle of this CPU's context switch. */
static void split_on_this_cpu(void *data)
{
	struct cpt_table_sink *sink = data;
	struct cpt_listener *begin = &sink->listeners[CPT_BEGIN], *end = &sink->listeners[CPT_END];
	struct cpt_hit hit = {
		.regs = in_hardirq() ? get_irq_regs() : NULL,
		.frame = __builtin_frame_address(0),
		.ip = _RET_IP_,
		.subject = current,
	};

	if (is_idle_task(current))
		return;
	end->handler(end, &hit);
	if (sink->base.running && hears_current(begin))
		begin->handler(begin, &hit);
}

/*
 * A task can hold a CPU from before a task:oncpu starts until after it is read. No
 * switch then begins or ends its scope, so each CPU does that for its running task.
 */
void cpt_scope_split(struct cpt_scope *scope)
{
	if (scope->kind == CPT_SCOPE_ON_CPU)
		on_each_cpu_mask(scope->sink.listeners[CPT_BEGIN].cpus, split_on_this_cpu,
				 &scope->sink, true);
}
