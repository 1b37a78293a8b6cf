// SPDX-License-Identifier: GPL-2.0
#include "stats.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

void hit_stats_add_cpu(struct hit_stats *stats, uint32_t cpu)
{
	stats->cpus = xreallocarray(stats->cpus, cpu + 1, sizeof(*stats->cpus));
	memset(stats->cpus + stats->nr_cpus, 0, (cpu + 1 - stats->nr_cpus) * sizeof(*stats->cpus));
	stats->nr_cpus = cpu + 1;
}

void hit_stats_close(struct hit_stats *stats, struct snap_event *event)
{
	event->hits += stats->hits;
	event->filtered += stats->filtered;
	event->count += stats->count;
	for (size_t cpu = 0; cpu < stats->nr_cpus; cpu++) {
		if (stats->cpus[cpu])
			snap_event_add_cpu(event, cpu, stats->cpus[cpu]);
	}
	free(stats->cpus);
	*stats = (struct hit_stats){ 0 };
}
