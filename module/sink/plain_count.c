// SPDX-License-Identifier: GPL-2.0
/* A plain count. Only a CPU itself may write its counter, so nothing here does. */
#include "../lib/memory.h"
#include "plain_count.h"
#include "sink.h"

int cpt_plain_count_join(struct cpt_plain_count *plain_count, struct cpt_fanout *fanout,
			 const struct cpt_target *target, const struct cpumask *cpus)
{
	plain_count->cpus = cpus;
	plain_count->shares = cpt_alloc(nr_cpu_ids * sizeof(*plain_count->shares));
	plain_count->channel = plain_count->shares ? cpt_channel_get(fanout, target) : NULL;
	return plain_count->channel ? 0 : -ENOMEM;
}

void cpt_plain_count_leave(struct cpt_plain_count *plain_count)
{
	cpt_channel_put(plain_count->channel);
	cpt_free(plain_count->shares);
}

static u64 counter_on(const struct cpt_plain_count *plain_count, unsigned int cpu)
{
	return READ_ONCE(per_cpu_ptr(plain_count->channel->cpu, cpu)->hits);
}

void cpt_plain_count_run(struct cpt_plain_count *plain_count, bool run)
{
	unsigned int cpu;

	if (!plain_count->channel)
		return;
	for_each_cpu(cpu, plain_count->cpus)
		cpt_stopwatch_toggle(&plain_count->shares[cpu], counter_on(plain_count, cpu));
	plain_count->running = run;
	cpt_channel_run(plain_count->channel, run);
}

static u64 count_on(const struct cpt_plain_count *plain_count, unsigned int cpu)
{
	return cpt_stopwatch_read(&plain_count->shares[cpu], plain_count->running,
				  counter_on(plain_count, cpu));
}

/* Fills in the plain count's CPUs among @counts, and gives their sum. */
u64 cpt_plain_count_read(const struct cpt_plain_count *plain_count, u64 *counts)
{
	unsigned int cpu;
	u64 total = 0;

	if (!plain_count->channel)
		return 0;
	for_each_cpu(cpu, plain_count->cpus) {
		counts[cpu] = count_on(plain_count, cpu);
		total += counts[cpu];
	}
	return total;
}

/* Take off what a read gave, so that later hits stay; or, without @counts, everything. */
void cpt_plain_count_subtract(struct cpt_plain_count *plain_count, const u64 *counts)
{
	unsigned int cpu;

	if (!plain_count->channel)
		return;
	for_each_cpu(cpu, plain_count->cpus)
		cpt_stopwatch_subtract(&plain_count->shares[cpu], plain_count->running,
				       counts ? counts[cpu] : count_on(plain_count, cpu));
}

struct plain_sink {
	struct cpt_sink base;
	struct cpt_plain_count hits;
};

static struct cpt_plain_count *hits_of(struct cpt_sink *sink)
{
	return &container_of(sink, struct plain_sink, base)->hits;
}

static int join_sink(struct cpt_sink *sink, enum cpt_side side, struct cpt_fanout *fanout,
		     const struct cpt_target *target, const struct cpumask *cpus)
{
	return cpt_plain_count_join(hits_of(sink), fanout, target, cpus);
}

static void run_sink(struct cpt_sink *sink)
{
	cpt_plain_count_run(hits_of(sink), sink->running);
}

static void read_totals(struct cpt_sink *sink, const struct cpt_snapshot *snapshot,
			struct cpt_result *result)
{
	result->count = cpt_plain_count_read(hits_of(sink), result->counts);
	result->hits = result->count;
}

static void subtract_totals(struct cpt_sink *sink, const struct cpt_result *result)
{
	cpt_plain_count_subtract(hits_of(sink), result ? result->counts : NULL);
}

static void leave_sink(struct cpt_sink *sink)
{
	cpt_plain_count_leave(hits_of(sink));
}

const struct cpt_sink_ops cpt_plain_count_sink = {
	.size = sizeof(struct plain_sink),
	.takes = cpt_is_plain_count,
	.join = join_sink,
	.run = run_sink,
	.read_totals = read_totals,
	.subtract = subtract_totals,
	.leave = leave_sink,
};
