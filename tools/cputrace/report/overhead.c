// SPDX-License-Identifier: GPL-2.0
#include "overhead.h"

#include <stdlib.h>

#include "base/util.h"
#include "scan.h"
#include "stats.h"

/*
 * A thread adds up equal stacks before it takes them apart, which is the dearer
 * step. This much of them is enough to gain from that.
 */
#define PENDING_BYTES_MAX (16 << 20)

struct counter {
	struct overview overview;
	struct hit_stats *stats;	/* by event */
	struct stack *stack;		/* the one in hand */
} __attribute__((aligned(128)));

struct census {
	struct overview *total;
	pthread_mutex_t lock;		/* for @total */
	struct counter *counters;	/* by worker */
	uint32_t *event_of_line;
	size_t nr_events;
	bool columns[NR_COLUMNS];
	bool by_period, with_callers;
};

static void start_counter(const struct census *census, struct counter *counter)
{
	overview_init(&counter->overview, census->total->options);
	counter->stats = xcalloc(census->nr_events, sizeof(*counter->stats));
	counter->stack = xcalloc(STACK_WORDS(SYMBOLIZER_FRAMES_MAX), sizeof(uint64_t));
}

static void hand_in(struct census *census, struct counter *counter)
{
	if (!census->total->options->keeps_stacks)
		overview_fold(&counter->overview);
	pthread_mutex_lock(&census->lock);
	overview_merge(census->total, &counter->overview);
	pthread_mutex_unlock(&census->lock);
}

/* Naming is skipped where it is not needed, and with it the reading of binaries. */
static size_t take_frames(const struct census *census, const struct hit *hit, struct stack *stack)
{
	static const struct function nowhere;

	if (census->with_callers)
		return hit_stack(hit, FRAMES_ALL, stack->frames);
	stack->frames[0] = census->columns[COLUMN_DSO] || census->columns[COLUMN_SYM] ?
			   hit_function(hit) : &nowhere;
	return 1;
}

static void count_hit(void *context, const struct hit *hit, unsigned int worker)
{
	struct census *census = context;
	struct counter *counter = &census->counters[worker];
	const struct perf_sample *sample = &hit->sample;
	uint32_t event = census->event_of_line[hit->input->events[sample->event->index].line];
	uint64_t period = census->by_period ? sample->period : 1;

	if (!counter->stack)
		start_counter(census, counter);
	counter->stats[event].hits++;
	hit_stats_count(&counter->stats[event], sample->cpu);
	counter->stack->owner = (struct owner){
		.event = event,
		.pid = census->columns[COLUMN_PID] ? sample->pid : 0,
		.tid = census->columns[COLUMN_TID] ? sample->tid : 0,
		.cpu = census->columns[COLUMN_CPU] ? sample->cpu : 0,
		.comm = census->columns[COLUMN_COMM] ? hit_comm(hit) : NULL,
	};
	overview_add(&counter->overview, counter->stack, take_frames(census, hit, counter->stack),
		     &(struct weight){ 1, period, period, period });
	if (counter->overview.stacks.bytes > PENDING_BYTES_MAX)
		hand_in(census, counter);
}

static struct snapshot *list_events(const struct inputs *inputs, uint32_t *event_of_line)
{
	struct snapshot *snap = snapshot_new();

	snap->elapsed_ns = inputs_elapsed_ns(inputs);
	for (size_t i = 0; i < inputs->count; i++) {
		const struct input *input = &inputs->list[i];

		for (size_t j = 0; j < input_events(input)->count; j++) {
			const struct input_event *recorded = &input->events[j];
			struct snap_event *event;

			if (recorded->hidden)
				continue;
			if (!snapshot_find(snap, recorded->name))
				event_of_line[recorded->line] = snap->nr_events;
			event = snapshot_event(snap, recorded->name);
			event->elapsed_ns = snap->elapsed_ns;
			input_describe_event(input, j, event);
		}
	}
	return snap;
}

bool overhead_needs_callers(const struct overview_options *options)
{
	bool names_code = overview_has_column(options, COLUMN_DSO) ||
			  overview_has_column(options, COLUMN_SYM);

	return options->keeps_stacks || (options->children && names_code);
}

struct snapshot *overhead_count(struct overview *overview, const struct inputs *inputs,
				bool by_period)
{
	const struct overview_options *options = overview->options;
	size_t counters_size = inputs->nr_threads * sizeof(struct counter);
	struct census census = {
		.total = overview,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.counters = must_have(aligned_alloc(__alignof__(struct counter), counters_size)),
		.event_of_line = xcalloc(inputs->nr_lines, sizeof(uint32_t)),
		.by_period = by_period,
	};
	struct snapshot *snap = list_events(inputs, census.event_of_line);

	memset(census.counters, 0, counters_size);
	census.nr_events = snap->nr_events;
	for (enum column column = 0; column < NR_COLUMNS; column++)
		census.columns[column] = overview_has_column(options, column);
	census.with_callers = overhead_needs_callers(options);
	scan_in_parallel(&(struct scan){ .inputs = inputs, .context = &census, .take = count_hit });

	for (unsigned int i = 0; i < inputs->nr_threads; i++) {
		struct counter *counter = &census.counters[i];

		if (!counter->stack)
			continue;
		hand_in(&census, counter);
		for (size_t j = 0; j < snap->nr_events; j++)
			hit_stats_close(&counter->stats[j], snap->events[j]);
		free(counter->stats);
		free(counter->stack);
	}
	overview_fold(overview);
	free(census.counters);
	free(census.event_of_line);
	return snap;
}
