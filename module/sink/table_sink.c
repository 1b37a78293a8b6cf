// SPDX-License-Identifier: GPL-2.0
/* What keyed counts, scopes and logs have in common. */
#include "../lib/cpus.h"
#include "table_sink.h"

/* A set's table starts with two rows for each event, up to so many. */
#define SET_ROWS_MAX 8192

/* What rows= and max_open= can be multiplied to. */
#define SET_ROOM_MAX 16384

/* Free the sink even after a failure. */
int cpt_table_sink_init(struct cpt_table_sink *sink, const struct cpt_sink_desc *desc,
			struct cpt_error *error)
{
	const struct cpt_request *request = desc->request;
	int err;

	sink->plan.is_shared = desc->nr_members;
	err = cpt_plan_compile(&sink->plan, request, &desc->both_caps, error);
	if (!err && request->is_log)
		err = cpt_log_get(desc->log, request, error);
	if (!err && request->is_log)
		sink->log = desc->log;
	sink->base.table = &sink->table;
	sink->base.member = &sink->table.own;
	sink->base.note = sink->plan.note;
	sink->sorts_by_sum = request->is_scope || request->nr_sums;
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
	struct cpt_table_sink *sink = container_of(holder, struct cpt_table_sink, holder);

	if (sink->log)
		cpt_log_forget(sink->log, &sink->plan, leaving);
	else
		cpt_table_forget(&sink->table, leaving);
}

/* What the events of a set get together, if each was to have @room. */
unsigned int cpt_room_for_set(unsigned int room, unsigned int nr_members)
{
	return max_t(u64, room, min_t(u64, (u64)room * nr_members, SET_ROOM_MAX));
}

/* 0 stands for the default. */
static unsigned int first_rows(const struct cpt_sink_desc *desc)
{
	if (desc->request->rows || !desc->nr_members)
		return cpt_room_for_set(desc->request->rows, desc->nr_members);
	return clamp_t(unsigned int, 2 * desc->nr_members, CPT_ROWS_DEFAULT, SET_ROWS_MAX);
}

/* Call once the measures are added. */
int cpt_table_sink_finish(struct cpt_table_sink *sink, const struct cpt_sink_desc *desc,
			  const struct cpumask *cpus)
{
	static const struct cpt_exprs no_keys;
	const struct cpt_exprs *keys = sink->log ? &no_keys : &sink->plan.keys;
	const struct cpt_request *request = desc->request;
	struct cpt_span name = request->name.text ? request->name : request->set;
	int err;

	sink->table.layout.is_shared = sink->plan.is_shared;
	cpt_layout_finish(&sink->table.layout, keys, first_rows(desc));
	err = cpt_table_init(&sink->table, keys, sink->log ? cpu_none_mask : cpus,
			     name.text ? name : request->source[CPT_BEGIN], !request->rows);
	if (!err && !sink->program.code)
		err = cpt_program_build(&sink->program,
					sink->log ? cpt_write_log_record : cpt_write_row_update,
					sink);
	if (!err && cpt_keys_hold_addresses(&sink->plan.keys)) {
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
	if (sink->log)
		return cpt_log_write(buffer, sink->log, entry);
	entry->hash = cpt_hash_words(sink->table.layout.seed, entry->key, entry->key_words);
	return cpt_buffer_add(buffer, &sink->table.layout, entry);
}

/* The sink of an @event, which may be @sink itself, starts to listen to @begins. */
int cpt_table_sink_enter(struct cpt_table_sink *sink, struct cpt_sink *event,
			 struct cpt_fanout *begins)
{
	if (sink->scope_ops)
		sink->scope_ops->set_begins(sink, event->member, begins);
	if (!sink->log)
		return 0;
	return cpt_log_add_event(sink->log, &event->name, &sink->plan, &event->member->log_id);
}

/* Needs no cpt_table_sink_enter() before it. */
void cpt_table_sink_exit(struct cpt_table_sink *sink, struct cpt_sink *event)
{
	if (sink->scope_ops)
		sink->scope_ops->set_begins(sink, event->member, NULL);
	if (sink->log)
		cpt_log_remove_event(sink->log, event->member->log_id);
}

int cpt_table_sink_join(struct cpt_sink *base, enum cpt_side side, struct cpt_fanout *fanout,
			const struct cpt_target *target, const struct cpumask *cpus)
{
	struct cpt_table_sink *sink = cpt_table_sink_of(base);
	struct cpt_listener *listeners = sink->listeners;

	/* One hit may end a scope and begin the next, in that order. */
	if (side == CPT_END)
		listeners[CPT_BEGIN].last = listeners[CPT_BEGIN].channel->fanout == fanout;
	return cpt_listener_join(&listeners[side], fanout, target, cpus) ?:
	       side == CPT_BEGIN ? cpt_table_sink_enter(sink, base, fanout) : 0;
}

void cpt_table_sink_read_totals(struct cpt_sink *base, const struct cpt_snapshot *snapshot,
				struct cpt_result *result)
{
	base->member->reader = snapshot->id;
	base->member->result = result;
	base->member->is_still = !base->running;
}

void cpt_table_sink_subtract(struct cpt_sink *base, const struct cpt_result *result)
{
	base->member->is_reset = true;
	base->table->has_resets = true;
}

static void describe_room(const struct cpt_table *table, struct cpt_result *result)
{
	unsigned int cpu;

	result->max_rows = table->layout.max_rows;
	if (!table->layout.growth)
		return;
	for (int bank = CPT_ACTIVE; bank <= CPT_SPARE; bank++)
		for_each_cpu(cpu, &cpt_seen_cpus)
			result->max_rows = max_t(u64, result->max_rows,
						 READ_ONCE(per_cpu_ptr(table->own.banks[bank],
								       cpu)->store)->max_rows);
	result->rows_room = READ_ONCE(table->is_at_cap) ? CPT_ROOM_AT_CAP :
			    result->max_rows < CPT_ROWS_MAX ? CPT_ROOM_GROWS : CPT_ROOM_LARGEST;
}

/* Fills in what is the same for all events of a set. */
static int describe(const struct cpt_table_sink *sink, struct cpt_snapshot *snapshot,
		    struct cpt_result *result, const struct cpt_query *query)
{
	const struct cpt_exprs *keys = &sink->plan.keys;
	unsigned int nr_stats = sink->table.layout.nr_stats;

	result->columns = cpt_snapshot_alloc(snapshot, keys->count * sizeof(*result->columns));
	result->measures = cpt_snapshot_copy(snapshot, sink->table.measures,
					     nr_stats * sizeof(*result->measures));
	if (!result->columns || !result->measures)
		return -ENOMEM;
	result->nr_measures = nr_stats;
	result->sorts_by_sum = sink->sorts_by_sum;
	result->has_table = true;
	result->has_open_rows = query->open && !sink->log;
	result->is_native = sink->program.code;
	describe_room(&sink->table, result);
	if (sink->scope_ops)
		sink->scope_ops->describe(sink, result);
	for (unsigned int i = 0; query->counter.text && i < nr_stats; i++)
		result->measures[i].hidden = !cpt_span_is(query->counter, result->measures[i].name);
	for (unsigned int i = sink->plan.is_shared; i < keys->count; i++)
		result->columns[result->nr_columns++] = (struct cpt_column){
			keys->items[i].name, keys->items[i].text, &keys->items[i].tree.type
		};
	return 0;
}

static int add_activity(struct cpt_buffer *buffer, unsigned int cpu, void *activity)
{
	*(u64 *)activity += local64_read(&buffer->stats.hits) + local64_read(&buffer->stats.closed);
	return 0;
}

static u64 activity_of(const struct cpt_member *member)
{
	u64 activity = 0;

	cpt_member_visit(member, CPT_ACTIVE, add_activity, &activity);
	return activity;
}

static void finish_result(const struct cpt_member *member, struct cpt_result *result)
{
	/* Hits that came while the rows were being read are left for the next snapshot. */
	if (!member->is_still && member->activity != activity_of(member))
		result->hits = result->count + result->filtered + result->open +
			       cpt_result_lost(result);
	if (!result->open)
		result->oldest_open_ns = 0;
}

/* Serves all events of a set at once. With query->reset, reads what a swap has left. */
int cpt_table_sink_read(struct cpt_sink *base, struct cpt_snapshot *snapshot,
			const struct cpt_query *query)
{
	struct cpt_table_sink *sink = cpt_table_sink_of(base);
	struct cpt_collator *collator = cpt_collate_begin(snapshot, &sink->table);
	struct cpt_member *member;
	int err = 0;

	if (!collator)
		return -ENOMEM;
	cpt_for_each_member(member, &sink->table) {
		if (err || !cpt_collator_result(collator, member))
			continue;
		err = describe(sink, snapshot, member->result, query);
		member->is_still |= query->reset;
		member->activity = activity_of(member);
		cond_resched();
	}
	err = err ?: cpt_collate_table(collator, query->reset ? CPT_SPARE : CPT_ACTIVE,
				       !query->open);
	if (!err && sink->scope_ops)
		err = sink->scope_ops->read_open(sink, collator, query->open);
	cpt_for_each_member(member, &sink->table) {
		if (cpt_collator_result(collator, member))
			finish_result(member, member->result);
		cond_resched();
	}
	cpt_collate_end(collator);
	return err;
}

void cpt_table_sink_leave(struct cpt_sink *base)
{
	struct cpt_table_sink *sink = cpt_table_sink_of(base);

	cpt_table_sink_exit(sink, base);
	cpt_listener_leave(&sink->listeners[CPT_BEGIN]);
	cpt_listener_leave(&sink->listeners[CPT_END]);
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
	if (sink->log)
		cpt_log_put(sink->log);
}
