// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "totals.h"

unsigned int nr_cpus;

/* Callers hold the registry's lock. CPU numbers may have gaps, which sysconf() does not count. */
static void count_cpus(void)
{
	cpu_set_t allowed;
	long configured;

	if (nr_cpus)
		return;
	configured = sysconf(_SC_NPROCESSORS_CONF);
	nr_cpus = configured > 0 ? configured : 1;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	for (unsigned int cpu = nr_cpus; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed))
			nr_cpus = cpu + 1;
	}
}

static size_t shard_size(void)
{
	count_cpus();
	return sizeof(struct shard) + nr_cpus * sizeof(uint32_t);
}

static size_t totals_size(void)
{
	count_cpus();
	return sizeof(struct totals) + nr_cpus * sizeof(uint64_t);
}

static void raise_minimums(struct summary *summary)
{
	for (int i = 0; i < NR_VALUES; i++)
		summary->value[i].min = UINT64_MAX;
}

static void shard_clear(struct shard *shard)
{
	memset(shard, 0, shard_size());
	raise_minimums(&shard->summary);
}

void totals_clear(struct totals *totals)
{
	memset(totals, 0, totals_size());
	raise_minimums(&totals->summary);
}

struct shard *shard_new(void)
{
	struct shard *shard = allocate_lines(shard_size());

	if (shard)
		shard_clear(shard);
	return shard;
}

struct totals *totals_new(void)
{
	struct totals *totals = malloc(totals_size());

	if (totals)
		totals_clear(totals);
	return totals;
}

struct totals *totals_copy(const struct totals *totals)
{
	struct totals *copy = malloc(totals_size());

	return copy ? memcpy(copy, totals, totals_size()) : NULL;
}

static void summary_merge(struct summary *into, const struct summary *from)
{
	for (int i = 0; i < NR_VALUES; i++) {
		struct value *value = &into->value[i];

		value->sum += from->value[i].sum;
		value->measured += from->value[i].measured;
		if (from->value[i].min < value->min)
			value->min = from->value[i].min;
		if (from->value[i].max > value->max)
			value->max = from->value[i].max;
	}
	for (int i = 0; i < NR_LOSSES; i++)
		into->lost[i] += from->lost[i];
	into->switched += from->switched;
	into->asked |= from->asked;
	into->multiplexed |= from->multiplexed;
	into->user_only |= from->user_only;
}

void totals_absorb(struct totals *totals, struct shard *shard)
{
	summary_merge(&totals->summary, &shard->summary);
	for (int i = 0; i < CPT_BUCKETS; i++)
		totals->buckets[i] += shard->buckets[i];
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		totals->cpus[cpu] += shard->cpus[cpu];
	shard_clear(shard);
}

void totals_merge(struct totals *into, const struct totals *from)
{
	summary_merge(&into->summary, &from->summary);
	into->unmatched += from->unmatched;
	for (int i = 0; i < CPT_BUCKETS; i++)
		into->buckets[i] += from->buckets[i];
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		into->cpus[cpu] += from->cpus[cpu];
}

uint64_t totals_lost(const struct totals *totals)
{
	uint64_t lost = 0;

	for (int i = 0; i < NR_LOSSES; i++)
		lost += totals->summary.lost[i];
	return lost;
}
