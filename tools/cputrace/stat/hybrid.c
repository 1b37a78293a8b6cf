// SPDX-License-Identifier: GPL-2.0
/* CPUs with several kinds of core. As in perf, each kind gets a line: cpu_atom/cycles/. */
#include <linux/perf_event.h>

#include "stat.h"

static bool is_hardware(const struct stat_event *event)
{
	return !event->tracepoint && event->id.type != PERF_TYPE_SOFTWARE;
}

static bool can_split(const struct core_pmu *pmus, int nr_pmus)
{
	for (int i = 0; i < nr_pmus; i++) {
		/* The kernel knows no PMU whose CPUs are all offline. */
		if (!CPU_COUNT(&pmus[i].cpus) || counters_can_name_pmu(&pmus[i]))
			continue;
		print_warning("this CPU has several kinds of core, and this kernel cannot be asked for %s: hardware events count on one kind alone",
			      pmus[i].name);
		print_cure("Keep the program to one kind with taskset, or use Linux 6.6 or later.");
		return false;
	}
	return true;
}

/* Adds a copy of @event for each PMU, and frees the strings of @event. */
static void append_per_pmu(struct stat_events *events, const struct stat_event *event,
			   const struct core_pmu *pmus, int nr_pmus)
{
	for (int i = 0; i < nr_pmus; i++) {
		struct stat_event part = *event;

		part.pmu = &pmus[i];
		part.name = xasprintf("%s/%s/", pmus[i].name, event->name);
		part.typed = xstrdup(event->name);
		part.cgroup = event->cgroup ? xstrdup(event->cgroup) : NULL;
		part.grouped = event->grouped || i;
		*APPEND(events->items, events->count) = part;
	}
	free(event->name);
	free(event->cgroup);
}

void stat_split_hybrid(struct stat_run *run)
{
	struct stat_events split = {};
	int nr_pmus = 0;

	for_each_stat_event(event, run)
		if (is_hardware(event)) {
			nr_pmus = core_pmus_find(run->pmus);
			break;
		}
	if (!nr_pmus || !can_split(run->pmus, nr_pmus))
		return;
	for_each_stat_event(event, run) {
		if (is_hardware(event))
			append_per_pmu(&split, event, run->pmus, nr_pmus);
		else
			*APPEND(split.items, split.count) = *event;
	}
	free(run->events.items);
	run->events = split;
}
