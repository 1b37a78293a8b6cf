// SPDX-License-Identifier: GPL-2.0
/* Each CPU gets its scratch before it first runs, and keeps it until unload. */
#include <linux/cpu.h>
#include <linux/slab.h>

#include "../lib/cpus.h"
#include "scratch.h"

DEFINE_PER_CPU(struct cpt_scratch *, cpt_scratches);

/*
 * The tail of an interrupt, which wakes the softirq threads, already has the
 * level of what it interrupted. But interrupts are still off, so theirs is free.
 */
struct cpt_scratch *cpt_scratch_borrow(void)
{
	struct cpt_scratch *scratch = raw_cpu_read(cpt_scratches) + CPT_HARDIRQ_LEVEL;

	if (interrupt_context_level() >= CPT_HARDIRQ_LEVEL || !raw_irqs_disabled())
		return NULL;
	return READ_ONCE(scratch->busy) ? NULL : scratch;
}

/* Under the hotplug lock. */
static bool provide(unsigned int cpu)
{
	struct cpt_scratch **scratches = per_cpu_ptr(&cpt_scratches, cpu);

	if (!*scratches)
		*scratches = kvzalloc_node(CPT_CONTEXT_LEVELS * sizeof(**scratches),
					   GFP_KERNEL | __GFP_NOWARN, cpu_to_node(cpu));
	return *scratches;
}

static int on_new_cpu(struct notifier_block *block, unsigned long cpu, void *unused)
{
	provide(cpu);
	return NOTIFY_OK;
}

static struct notifier_block cpu_subscriber = { .notifier_call = on_new_cpu };

int cpt_scratch_init(void)
{
	bool provided = true;
	unsigned int cpu;

	cpt_cpus_subscribe(&cpu_subscriber);
	cpus_read_lock();
	for_each_cpu(cpu, &cpt_seen_cpus)
		provided &= provide(cpu);
	cpus_read_unlock();
	if (!provided)
		cpt_scratch_exit();
	return provided ? 0 : -ENOMEM;
}

void cpt_scratch_exit(void)
{
	unsigned int cpu;

	cpt_cpus_unsubscribe(&cpu_subscriber);
	for_each_possible_cpu(cpu)
		kvfree(per_cpu(cpt_scratches, cpu));
}
