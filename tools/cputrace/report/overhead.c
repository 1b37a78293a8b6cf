// SPDX-License-Identifier: GPL-2.0
#include "overhead.h"

#include <stdlib.h>

#include "base/util.h"
#include "scan.h"
#include "stats.h"

/*
 * Splitting a stack into lines costs more than adding it to an equal one, so each
 * thread collects up to this many bytes of distinct stacks before it splits them.
 */
#define PENDING_BYTES_MAX (16 << 20)
/* Keeps the threads off each other's cache lines. */
#define WORKER_ALIGNMENT 128

struct overhead_worker {
	struct overview overview;
	struct hit_stats *stats;	/* by event */
	struct stack *stack;		/* scratch, for the current sample */
} __attribute__((aligned(WORKER_ALIGNMENT)));

struct overhead_pass {
	struct overview *total;
	pthread_mutex_t lock;		/* for @total */
	struct overhead_worker *workers;	/* by worker */
	uint32_t *event_of_name;
	size_t nr_events;
	bool columns[NR_COLUMNS];
	bool by_period, with_callers;
};

static void start_worker(const struct overhead_pass *pass, struct overhead_worker *own)
{
	overview_init(&own->overview, pass->total->options);
	own->stats = xcalloc(pass->nr_events, sizeof(*own->stats));
	own->stack = xcalloc(STACK_WORDS(SYMBOLIZER_FRAMES_MAX), sizeof(uint64_t));
}

static void merge_worker(struct overhead_pass *pass, struct overhead_worker *own)
{
	if (!pass->total->options->keeps_stacks)
		overview_fold(&own->overview);
	pthread_mutex_lock(&pass->lock);
	overview_merge(pass->total, &own->overview);
	pthread_mutex_unlock(&pass->lock);
}

/* Naming is skipped where it is not needed, and with it the reading of binaries. */
static size_t take_frames(const struct overhead_pass *pass, const struct hit *hit,
			  struct stack *stack)
{
	static const struct function nowhere;

	if (pass->with_callers)
		return hit_stack(hit, FRAMES_ALL, stack->frames);
	stack->frames[0] = pass->columns[COLUMN_DSO] || pass->columns[COLUMN_SYM] ?
			   hit_function(hit) : &nowhere;
	return 1;
}

static void count_hit(void *context, const struct hit *hit, unsigned int worker)
{
	struct overhead_pass *pass = context;
	struct overhead_worker *own = &pass->workers[worker];
	const struct perf_sample *sample = &hit->sample;
	uint32_t event = pass->event_of_name[hit->input->events[sample->event->index].name_index];
	uint64_t period = pass->by_period ? sample->period : 1;

	if (!own->stack)
		start_worker(pass, own);
	own->stats[event].hits++;
	hit_stats_count(&own->stats[event], sample->cpu);
	own->stack->owner = (struct owner){
		.event = event,
		.pid = pass->columns[COLUMN_PID] ? sample->pid : 0,
		.tid = pass->columns[COLUMN_TID] ? sample->tid : 0,
		.cpu = pass->columns[COLUMN_CPU] ? sample->cpu : 0,
		.comm = pass->columns[COLUMN_COMM] ? hit_comm(hit) : NULL,
	};
	overview_add(&own->overview, own->stack, take_frames(pass, hit, own->stack),
		     &(struct weight){ 1, period, period, period });
	if (own->overview.stacks.bytes > PENDING_BYTES_MAX)
		merge_worker(pass, own);
}

static struct snapshot *list_events(const struct inputs *inputs, uint32_t *event_of_name)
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
				event_of_name[recorded->name_index] = snap->nr_events;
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
	size_t workers_size = inputs->nr_threads * sizeof(struct overhead_worker);
	struct overhead_pass pass = {
		.total = overview,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.workers = must_have(aligned_alloc(WORKER_ALIGNMENT, workers_size)),
		.event_of_name = xcalloc(inputs->nr_names, sizeof(uint32_t)),
		.by_period = by_period,
	};
	struct snapshot *snap = list_events(inputs, pass.event_of_name);

	memset(pass.workers, 0, workers_size);
	pass.nr_events = snap->nr_events;
	for (enum column column = 0; column < NR_COLUMNS; column++)
		pass.columns[column] = overview_has_column(options, column);
	pass.with_callers = overhead_needs_callers(options);
	scan_in_parallel(&(struct scan){ .inputs = inputs, .context = &pass, .take = count_hit });

	for (unsigned int i = 0; i < inputs->nr_threads; i++) {
		struct overhead_worker *own = &pass.workers[i];

		if (!own->stack)
			continue;
		merge_worker(&pass, own);
		for (size_t j = 0; j < snap->nr_events; j++)
			hit_stats_close(&own->stats[j], snap->events[j]);
		free(own->stats);
		free(own->stack);
	}
	overview_fold(overview);
	free(pass.workers);
	free(pass.event_of_name);
	return snap;
}
