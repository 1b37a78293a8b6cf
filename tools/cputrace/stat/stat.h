/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of `cputrace stat`. Functions that return int give 0, or -1 after a message. */
#ifndef CPUTRACE_STAT_STAT_H
#define CPUTRACE_STAT_STAT_H

#include <stdio.h>

#include "../lib/core_pmus.h"
#include "live/query.h"
#include "names/perf_events.h"

/**
 * struct counter_value - a count since the start of the run, laid out as read() gives it
 * @value: in a cell, already scaled for multiplexing
 * @enabled_ns: how long it was enabled
 * @running_ns: how long it had a hardware counter
 */
struct counter_value {
	uint64_t value, enabled_ns, running_ns;
};

/* A running mean and sum of squared deviations, over the runs of --repeat. */
struct average {
	double mean, squares;
	uint64_t count;
};

/* One line of output: an event on one CPU with -A, else the whole event. */
struct stat_cell {
	struct counter_value now, shown;
	struct average value, enabled_ns, running_ns;
};

struct perf_counter {
	int fd;			/* or -1 */
	size_t cell;
	struct counter_value last;	/* as the kernel gave it */
};

/* What the letters after an event's name ask for. */
struct stat_modifiers {
	bool exclude_user, exclude_kernel, exclude_hv;	/* u, k, h */
	bool exclude_host, exclude_guest;		/* G, H */
	bool exclude_idle;				/* I */
	bool pinned, exclusive, weak;			/* D, e, W */
};

struct stat_event {
	char *name;		/* as printed */
	char *typed;		/* the name before it got that of @pmu; or NULL */
	const struct core_pmu *pmu;	/* on a hybrid CPU, the kind of core that it counts on */
	char *tracepoint;	/* counted by the module; if NULL, @id by perf_event_open() */
	char *label;		/* its name in the module's session; or NULL */
	char *set;		/* if @tracepoint is a glob over functions, that set's name */
	struct perf_event_id id;
	char *filter, *cgroup;	/* or NULL */
	struct stat_modifiers modifiers;
	bool grouped;		/* with the event before it */
	bool unsupported;
	struct stat_cell *cells;

	struct perf_counter *counters;
	size_t nr_counters;
	/* The module does not time events by CPU, so tracepoints are timed here. */
	uint64_t enabled_ns, enabled_since_ns;
	uint64_t dropped;
	char *error, *note;	/* from the module, or NULL */
};

/**
 * struct stat_events - the events of the command line
 * @items: in the order of the output
 * @count: the length of @items
 * @latest: the first that the latest -e added
 *
 * It owns them until stat_events_release().
 */
struct stat_events {
	struct stat_event *items;
	size_t count;
	size_t latest;
};

/* events.c */
int stat_events_add(struct stat_events *events, const char *list);
int stat_events_filter(struct stat_events *events, const char *filter);
int stat_events_assign_cgroups(struct stat_events *events, const char *list);
/* Adds a copy of @like, which the module counts, with @name and no label. */
struct stat_event *stat_events_copy(struct stat_events *events, const struct stat_event *like,
				    const char *name);
void stat_event_release(struct stat_event *event);
void stat_events_release(struct stat_events *events);

/**
 * struct stat_run - one `cputrace stat`, over all of its repeats
 * @events: what to count
 * @options: the target and the timing
 * @per_cpu: -A
 * @cpus: that are counted on; none if tasks are counted
 * @nr_cpus: the length of @cpus
 * @pmus: the kinds of core of a hybrid CPU
 * @measure: the current repeat
 * @query: its session of the module, for tracepoints
 * @module_ops: how to start and stop that session
 *
 * The subcommand owns it, and only the main thread uses it.
 */
struct stat_run {
	struct stat_events events;
	struct measure_options options;
	bool per_cpu;
	unsigned int *cpus;
	size_t nr_cpus;
	struct core_pmu pmus[CORE_PMUS_MAX];

	struct measure measure;
	struct query query;
	struct control_ops module_ops;
};

#define for_each_stat_event(event, run) \
	for_each_item(event, (run)->events.items, (run)->events.count)

static inline size_t stat_nr_cells(const struct stat_run *run)
{
	return run->per_cpu ? run->nr_cpus : 1;
}

/* Whether the event can count on @cpu. Any can, unless the CPU is hybrid. */
static inline bool stat_covers_cpu(const struct stat_event *event, unsigned int cpu)
{
	return !event->pmu || (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &event->pmu->cpus));
}

/* hybrid.c: replaces each hardware event with one for each kind of core, if there are several */
void stat_split_hybrid(struct stat_run *run);

/* counters.c: the events that perf_event_open() counts */
int stat_choose_cpus(struct stat_run *run);
/* Whether the kernel lets a generic hardware event name @pmu. */
bool counters_can_name_pmu(const struct core_pmu *pmu);
int counters_open(struct stat_run *run);
void counters_enable(const struct stat_event *event, bool on);
int counters_read(struct stat_event *event);
void counters_close(struct stat_event *event);

/* tracepoints.c: the events that the module counts */
int tracepoints_attach(struct stat_run *run);
/* @only is NULL for all. */
int tracepoints_enable(struct stat_run *run, bool on, struct stat_event *only);
int tracepoints_read(struct stat_run *run);

/* metric.c */
struct metric {
	char text[32], unit[24];	/* both empty if there is none */
	double value;
};

bool stat_is_clock(const struct stat_event *event);
/* Leaves @metric alone if the run lacks the events that it takes. */
void stat_find_metric(struct metric *metric, const struct stat_run *run,
		      const struct stat_event *event, size_t cell, double wall_ns);

/**
 * struct stat_display - where and how the counts are printed
 * @stream: the output
 * @separator: -x
 * @json: -j
 * @repeated: lines show their variation over --repeat
 * @wall_ns: the elapsed time
 * @intervals: how many have been printed
 *
 * The subcommand owns it and its stream.
 */
struct stat_display {
	FILE *stream;
	const char *separator;
	bool json, repeated;
	struct average wall_ns;
	unsigned int intervals;
};

/* Adds what was counted since the last call to the averages. */
void display_take(struct stat_display *display, struct stat_run *run, uint64_t wall_ns);
/* Both print the averages and start them afresh. */
void display_interval(struct stat_display *display, struct stat_run *run, uint64_t time_ns);
void display_totals(struct stat_display *display, struct stat_run *run);

#endif
