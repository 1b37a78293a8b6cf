// SPDX-License-Identifier: GPL-2.0
/* A plain count. Only a CPU itself may write its counter, so nothing here does. */
#include "../lib/memory.h"
#include "plain_count.h"

int cpt_tally_join(struct cpt_tally *tally, struct cpt_hub *hub, const struct cpt_target *target,
		   const struct cpumask *cpus)
{
	tally->cpus = cpus;
	tally->shares = cpt_alloc(nr_cpu_ids * sizeof(*tally->shares));
	tally->feed = tally->shares ? cpt_feed_get(hub, target) : NULL;
	return tally->feed ? 0 : -ENOMEM;
}

void cpt_tally_leave(struct cpt_tally *tally)
{
	cpt_feed_put(tally->feed);
	cpt_free(tally->shares);
}

static u64 counter_on(const struct cpt_tally *tally, unsigned int cpu)
{
	return READ_ONCE(per_cpu_ptr(tally->feed->cpu, cpu)->hits);
}

void cpt_tally_run(struct cpt_tally *tally, bool run)
{
	unsigned int cpu;

	if (!tally->feed)
		return;
	for_each_cpu(cpu, tally->cpus)
		cpt_stopwatch_toggle(&tally->shares[cpu], counter_on(tally, cpu));
	tally->running = run;
	cpt_feed_run(tally->feed, run);
}

static u64 count_on(const struct cpt_tally *tally, unsigned int cpu)
{
	return cpt_stopwatch_read(&tally->shares[cpu], tally->running, counter_on(tally, cpu));
}

/* Fills in the tally's CPUs among @counts, and gives their sum. */
u64 cpt_tally_read(const struct cpt_tally *tally, u64 *counts)
{
	unsigned int cpu;
	u64 total = 0;

	if (!tally->feed)
		return 0;
	for_each_cpu(cpu, tally->cpus) {
		counts[cpu] = count_on(tally, cpu);
		total += counts[cpu];
	}
	return total;
}

/* Take off what a read gave, so that later hits stay; or, without @counts, everything. */
void cpt_tally_subtract(struct cpt_tally *tally, const u64 *counts)
{
	unsigned int cpu;

	if (!tally->feed)
		return;
	for_each_cpu(cpu, tally->cpus)
		cpt_stopwatch_subtract(&tally->shares[cpu], tally->running,
				       counts ? counts[cpu] : count_on(tally, cpu));
}
