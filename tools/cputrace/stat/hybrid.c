// SPDX-License-Identifier: GPL-2.0
/* CPUs with several kinds of core. As in perf, each kind gets a line: cpu_atom/cycles/. */
#include <linux/perf_event.h>
#include <string.h>

#include "stat.h"

static bool is_hardware(const struct stat_event *event)
{
	return !event->tracepoint && event->id.type != PERF_TYPE_SOFTWARE;
}

static bool has_hardware(const struct stat_events *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (is_hardware(&events->items[i]))
			return true;
	return false;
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

static void append(struct stat_events *events, const struct stat_event *event)
{
	*APPEND(events->items, events->count) = *event;
}

/* Releases @event's strings. */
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
		append(events, &part);
	}
	free(event->name);
	free(event->cgroup);
}

void stat_split_hybrid(struct stat_run *run)
{
	int nr_pmus = has_hardware(&run->events) ? core_pmus_find(run->pmus) : 0;
	struct stat_events split = {};

	if (!nr_pmus || !can_split(run->pmus, nr_pmus))
		return;
	for (size_t i = 0; i < run->events.count; i++) {
		if (is_hardware(&run->events.items[i]))
			append_per_pmu(&split, &run->events.items[i], run->pmus, nr_pmus);
		else
			append(&split, &run->events.items[i]);
	}
	free(run->events.items);
	run->events = split;
}
