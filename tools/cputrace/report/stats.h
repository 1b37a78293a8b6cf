/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's count of one event. All zeros is an empty one. */
#ifndef CPUTRACE_REPORT_STATS_H
#define CPUTRACE_REPORT_STATS_H

#include "base/cpu_bits.h"
#include "model/snapshot.h"

struct hit_stats {
	uint64_t hits, filtered, count;
	uint64_t *cpus;
	size_t nr_cpus;
};

void hit_stats_add_cpu(struct hit_stats *stats, uint32_t cpu);
/* Adds the counts to @event, and leaves @stats empty. */
void hit_stats_close(struct hit_stats *stats, struct snap_event *event);

/* @cpu may be SAMPLE_NO_CPU. */
static inline void hit_stats_count(struct hit_stats *stats, uint32_t cpu)
{
	stats->count++;
	if (cpu >= CPUS_MAX)
		return;
	if (cpu >= stats->nr_cpus)
		hit_stats_add_cpu(stats, cpu);
	stats->cpus[cpu]++;
}

#endif
