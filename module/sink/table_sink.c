// SPDX-License-Identifier: GPL-2.0
/* What keyed counts and scopes have in common. */
#include "table_sink.h"

/* Free the sink even after a failure. */
int cpt_table_sink_init(struct cpt_table_sink *sink, const struct cpt_sink_desc *desc,
			struct cpt_error *error)
{
	int err = cpt_plan_compile(&sink->plan, desc->request, &desc->both_caps, error);

	sink->base.table = &sink->table;
	sink->base.note = sink->plan.note;
	sink->sorts_by_sum = desc->request->is_scope || desc->request->nr_sums;
	return err;
}

void cpt_table_sink_add_sums(struct cpt_table_sink *sink)
{
	cpt_for_each_expr(sum, &sink->plan.sums)
		cpt_table_add_measure(&sink->table, (struct cpt_measure){
			.name = sum->name,
			.text = sum->text,
			.is_signed = sum->tree.type.is_signed,
			.has_hist = sum - sink->plan.sums.items == sink->plan.hist,
		});
}

static void forget_in_rows(struct cpt_address_holder *holder, const struct cpt_leaving *leaving)
{
	cpt_table_forget(&container_of(holder, struct cpt_table_sink, holder)->table, leaving);
}

/* Call once the measures are added. @rows is 0 for the default. */
int cpt_table_sink_finish(struct cpt_table_sink *sink, unsigned int rows,
			  const struct cpumask *cpus)
{
	const struct cpt_exprs *keys = &sink->plan.keys;
	int err;

	cpt_layout_finish(&sink->table.layout, keys, rows);
	err = cpt_table_init(&sink->table, keys, cpus) ?:
	      cpt_program_build(&sink->program, cpt_write_row_update, sink);
	if (!err && cpt_keys_hold_addresses(keys)) {
		sink->holder.forget = forget_in_rows;
		cpt_holder_add(&sink->holder);
	}
	return err;
}

/* What sink->program does, for a sink that has none. Gives a counter to increment. */
local64_t *cpt_table_sink_evaluate(const struct cpt_table_sink *sink, struct cpt_buffer *buffer,
				   const struct cpt_hit *hit, struct cpt_scratch *scratch,
				   struct cpt_entry *entry)
{
	if (!cpt_plan_finish(&sink->plan, hit, scratch, entry))
		return &buffer->stats.filtered;
	entry->hash = cpt_hash_words(buffer->seed, entry->key, entry->key_words);
	return cpt_buffer_add(buffer, &sink->table.layout, entry);
}

int cpt_table_sink_join(struct cpt_sink *base, enum cpt_side side, struct cpt_fanout *fanout,
			const struct cpt_target *target, const struct cpumask *cpus)
{
	struct cpt_listener *listeners = cpt_table_sink_of(base)->listeners;

	/* One hit may end a scope and begin the next, in that order. */
	if (side == CPT_END)
		listeners[CPT_BEGIN].last = listeners[CPT_BEGIN].channel->fanout == fanout;
	return cpt_listener_join(&listeners[side], fanout, target, cpus);
}

static int describe(const struct cpt_table_sink *sink, struct cpt_snapshot *snapshot,
		    struct cpt_result *result, struct cpt_span counter)
{
	const struct cpt_exprs *keys = &sink->plan.keys;
	unsigned int nr_stats = sink->table.layout.nr_stats;

	result->columns = cpt_snapshot_alloc(snapshot, keys->count * sizeof(*result->columns));
	result->measures = cpt_snapshot_copy(snapshot, sink->table.measures,
					     nr_stats * sizeof(*result->measures));
	if (!result->columns || !result->measures)
		return -ENOMEM;
	result->nr_measures = nr_stats;
	result->max_rows = sink->table.layout.max_rows;
	result->sorts_by_sum = sink->sorts_by_sum;
	result->has_table = true;
	result->is_native = sink->program.code;
	for (unsigned int i = 0; counter.text && i < nr_stats; i++)
		result->measures[i].hidden = !cpt_span_is(counter, result->measures[i].name);
	cpt_for_each_expr(key, keys)
		result->columns[result->nr_columns++] =
			(struct cpt_column){ key->name, key->text, &key->tree.type };
	return 0;
}

static int add_activity(struct cpt_buffer *buffer, unsigned int cpu, void *activity)
{
	*(u64 *)activity += local64_read(&buffer->stats.hits) + local64_read(&buffer->stats.closed);
	return 0;
}

static u64 activity_of(const struct cpt_table_sink *sink)
{
	u64 activity = 0;

	cpt_table_visit(&sink->table, true, add_activity, &activity);
	return activity;
}

/* With query->reset, read what a swap has left. */
int cpt_table_sink_read(struct cpt_sink *base, struct cpt_snapshot *snapshot,
			struct cpt_result *result, const struct cpt_query *query)
{
	struct cpt_table_sink *sink = cpt_table_sink_of(base);
	bool exact = query->reset || !base->running;
	struct cpt_collator *collator;
	int err = describe(sink, snapshot, result, query->counter);
	u64 activity;

	if (err)
		return err;
	activity = activity_of(sink);
	collator = cpt_collate_begin(snapshot, result, &sink->table);
	if (!collator)
		return -ENOMEM;
	result->has_open_rows = query->open;
	err = cpt_collate_table(collator, !query->reset, !query->open);
	if (!err && sink->read_open)
		err = sink->read_open(sink, collator, result, exact);
	cpt_collate_end(collator);

	/* Hits that came while the rows were being read are left for the next snapshot. */
	if (!exact && activity != activity_of(sink))
		result->hits = result->count + result->filtered + result->open +
			       cpt_result_lost(result);
	return err;
}

void cpt_table_sink_leave(struct cpt_sink *base)
{
	cpt_listener_leave(&cpt_table_sink_of(base)->listeners[CPT_BEGIN]);
	cpt_listener_leave(&cpt_table_sink_of(base)->listeners[CPT_END]);
}

void cpt_table_sink_free(struct cpt_sink *base)
{
	struct cpt_table_sink *sink = cpt_table_sink_of(base);

	cpt_holder_remove(&sink->holder);
	cpt_listener_free(&sink->listeners[CPT_BEGIN]);
	cpt_listener_free(&sink->listeners[CPT_END]);
	cpt_program_free(&sink->program);
	cpt_table_free(&sink->table);
	cpt_plan_free(&sink->plan);
}
