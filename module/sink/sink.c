// SPDX-License-Identifier: GPL-2.0
/* What keyed counts and scopes have in common. */
#include "../lib/memory.h"
#include "collate.h"
#include "sink.h"

struct cpt_sink *cpt_sink_new(size_t size, const struct cpt_plan *plan, unsigned int nr_stats)
{
	struct cpt_sink *sink = cpt_alloc(size + nr_stats * sizeof(*sink->measures));

	if (sink) {
		sink->plan = plan;
		sink->measures = (void *)sink + size;
	}
	return sink;
}

void cpt_sink_add_measure(struct cpt_sink *sink, struct cpt_measure measure)
{
	sink->measures[sink->table.layout.nr_stats] = measure;
	cpt_layout_add_stat(&sink->table.layout, measure.is_signed, measure.has_hist);
}

void cpt_sink_add_sums(struct cpt_sink *sink)
{
	const struct cpt_plan *plan = sink->plan;

	for (int i = 0; i < plan->sums.count; i++)
		cpt_sink_add_measure(sink, (struct cpt_measure){
			.name = plan->sums.values[i].name,
			.is_signed = plan->sums.values[i].is_signed,
			.has_hist = i == plan->hist,
		});
}

static void forget_in_open_scopes(struct cpt_address_holder *holder,
				  const struct cpt_leaving *leaving)
{
	struct cpt_sink *sink = container_of(holder, struct cpt_sink, holder);

	sink->ops->forget(sink, leaving);
}

static void forget_in_rows(struct cpt_address_holder *holder, const struct cpt_leaving *leaving)
{
	cpt_table_forget(&container_of(holder, struct cpt_sink, holder)->table, leaving);
}

static void split_before_swap(struct cpt_table *table)
{
	struct cpt_sink *sink = container_of(table, struct cpt_sink, table);

	if (sink->running)
		sink->ops->split(sink);
}

/* Call once the measures are added. @rows is 0 for the default. */
int cpt_sink_finish(struct cpt_sink *sink, unsigned int rows, const struct cpumask *cpus)
{
	const struct cpt_keys *keys = &sink->plan->keys;
	int err;

	cpt_layout_finish(&sink->table.layout, keys, rows);
	if (sink->ops)
		sink->table.before_swap = split_before_swap;
	err = cpt_table_init(&sink->table, keys, cpus);
	if (!err && cpt_keys_hold_addresses(keys)) {
		sink->holder.forget = forget_in_rows;
		sink->holder.forget_early = sink->ops ? forget_in_open_scopes : NULL;
		cpt_holder_add(&sink->holder);
	}
	return err;
}

/* No begin is heard while ends are not. After stopping, wait for a grace period. */
void cpt_sink_run(struct cpt_sink *sink, bool run)
{
	sink->running = run;
	if (!sink->ops) {
		cpt_listener_run(&sink->listeners[CPT_BEGIN], run);
	} else if (run) {
		sink->ops->run(sink, true);
		cpt_listener_run(&sink->listeners[CPT_END], true);
		cpt_listener_run(&sink->listeners[CPT_BEGIN], true);
		sink->ops->split(sink);
	} else {
		cpt_listener_run(&sink->listeners[CPT_BEGIN], false);
		sink->ops->split(sink);
		cpt_listener_run(&sink->listeners[CPT_END], false);
		sink->ops->run(sink, false);
	}
}

bool cpt_sink_measures(const struct cpt_sink *sink, struct cpt_span name)
{
	for (unsigned int i = 0; i < sink->table.layout.nr_stats; i++)
		if (cpt_span_is(name, sink->measures[i].name))
			return true;
	return false;
}

static int describe(const struct cpt_sink *sink, struct cpt_snapshot *snapshot,
		    struct cpt_result *result, struct cpt_span counter)
{
	const struct cpt_keys *keys = &sink->plan->keys;
	unsigned int nr_stats = sink->table.layout.nr_stats;

	result->columns = cpt_snapshot_alloc(snapshot, keys->count * sizeof(*result->columns));
	result->measures = cpt_snapshot_copy(snapshot, sink->measures,
					     nr_stats * sizeof(*sink->measures));
	if (!result->columns || !result->measures)
		return -ENOMEM;
	result->nr_columns = keys->count;
	result->nr_measures = nr_stats;
	result->max_rows = sink->table.layout.max_rows;
	result->sorts_by_sum = sink->sorts_by_sum;
	for (unsigned int i = 0; counter.text && i < nr_stats; i++)
		result->measures[i].hidden = !cpt_span_is(counter, result->measures[i].name);
	for (unsigned int i = 0; i < keys->count; i++)
		result->columns[i] = (struct cpt_column){
			keys->values[i].name, keys->values[i].grouping, keys->values[i].bucket_size,
		};
	return 0;
}

static int add_activity(struct cpt_buffer *buffer, unsigned int cpu, void *activity)
{
	*(u64 *)activity += local64_read(&buffer->stats.hits) + local64_read(&buffer->stats.closed);
	return 0;
}

static u64 activity_of(const struct cpt_sink *sink)
{
	u64 activity = 0;

	cpt_table_visit(&sink->table, true, add_activity, &activity);
	return activity;
}

/* With query->reset, read what a swap has left. */
int cpt_sink_read(struct cpt_sink *sink, struct cpt_snapshot *snapshot, struct cpt_result *result,
		  const struct cpt_query *query, bool running)
{
	bool exact = query->reset || !running;
	struct cpt_collator *collator;
	int err = describe(sink, snapshot, result, query->counter);
	u64 activity;

	if (err)
		return err;
	if (sink->ops && !exact && !query->open)
		sink->ops->split(sink);
	activity = activity_of(sink);
	collator = cpt_collate_begin(snapshot, result, &sink->table);
	if (!collator)
		return -ENOMEM;
	result->has_open_rows = query->open;
	err = cpt_collate_table(collator, !query->reset, !query->open);
	if (!err && sink->ops)
		err = sink->ops->read_open(sink, collator, result, exact);
	cpt_collate_end(collator);

	/* Hits that came while the rows were being read are left for the next snapshot. */
	if (!exact && activity != activity_of(sink))
		result->hits = result->count + result->filtered + result->open +
			       cpt_result_lost(result);
	return err;
}

/* It must be stopped. Free it after a grace period. */
void cpt_sink_leave(struct cpt_sink *sink)
{
	cpt_listener_leave(&sink->listeners[CPT_BEGIN]);
	cpt_listener_leave(&sink->listeners[CPT_END]);
}

void cpt_sink_free(struct cpt_sink *sink)
{
	cpt_holder_remove(&sink->holder);
	if (sink->ops)
		sink->ops->free(sink);
	cpt_listener_free(&sink->listeners[CPT_BEGIN]);
	cpt_listener_free(&sink->listeners[CPT_END]);
	cpt_table_free(&sink->table);
	cpt_free(sink);
}
