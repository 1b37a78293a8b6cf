// SPDX-License-Identifier: GPL-2.0
/* The figure that perf stat derives from a count, and prints after the "#". */
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "stat.h"

static bool is_event(const struct stat_event *event, uint32_t type, uint64_t config)
{
	return !event->tracepoint && event->id.type == type && event->id.config == config;
}

bool stat_is_clock(const struct stat_event *event)
{
	return is_event(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ||
	       is_event(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
}

static bool same_modes(const struct stat_modifiers *a, const struct stat_modifiers *b)
{
	return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel &&
	       a->exclude_hv == b->exclude_hv && a->exclude_host == b->exclude_host &&
	       a->exclude_guest == b->exclude_guest && a->exclude_idle == b->exclude_idle;
}

/* The count of event @type:@config with the same cgroup, modes and cores as @like; or 0. */
static double sibling_value(const struct stat_run *run, const struct stat_event *like, size_t cell,
			    uint32_t type, uint64_t config)
{
	for_each_stat_event(event, run)
		if (is_event(event, type, config) &&
		    !strcmp(event->cgroup ?: "", like->cgroup ?: "") &&
		    (stat_is_clock(event) ||
		     (event->pmu == like->pmu && same_modes(&event->modifiers, &like->modifiers))))
			return event->cells[cell].value.mean;
	return 0;
}

static void set_metric(struct metric *metric, double value, int decimals, const char *unit)
{
	bool percent = starts_with(unit, "of ");

	metric->value = value;
	if (decimals == 3)
		snprintf(metric->text, sizeof(metric->text), "%8.3f", value);
	else
		snprintf(metric->text, sizeof(metric->text), "%7.2f%c", value,
			 percent ? '%' : ' ');
	snprintf(metric->unit, sizeof(metric->unit), "%s", unit);
}

static void set_rate(struct metric *metric, double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	size_t scale = 0;

	for (; per_second > 1000 && scale + 1 < ARRAY_SIZE(units); scale++)
		per_second /= 1000;
	set_metric(metric, per_second, 3, units[scale]);
}

static bool find_ratio(struct metric *metric, const struct stat_run *run,
		       const struct stat_event *event, size_t cell)
{
	static const struct {
		uint64_t part, whole;
		double scale;
		const char *unit;
	} ratios[] = {
		{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, 1, "insn per cycle" },
		{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 100,
		  "of all branches" },
		{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, 100,
		  "of all cache refs" },
	};
	double value = event->cells[cell].value.mean;

	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		double whole;

		if (!is_event(event, PERF_TYPE_HARDWARE, ratios[i].part))
			continue;
		whole = sibling_value(run, event, cell, PERF_TYPE_HARDWARE, ratios[i].whole);
		if (whole)
			set_metric(metric, ratios[i].scale * value / whole, 2, ratios[i].unit);
		return true;
	}
	return false;
}

void stat_find_metric(struct metric *metric, const struct stat_run *run,
		      const struct stat_event *event, size_t cell, double wall_ns)
{
	double value = event->cells[cell].value.mean, cpu_ns;

	if (stat_is_clock(event)) {
		set_metric(metric, value / (wall_ns ?: 1), 3, "CPUs utilized");
		return;
	}
	if (find_ratio(metric, run, event, cell))
		return;
	cpu_ns = sibling_value(run, event, cell, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK) ?:
		 sibling_value(run, event, cell, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	if (cpu_ns && is_event(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
		set_metric(metric, value / cpu_ns, 3, "GHz");
	else if (cpu_ns)
		set_rate(metric, value * NS_PER_SECOND / cpu_ns);
}
