// SPDX-License-Identifier: GPL-2.0
/* Making, starting, reading and freeing a scope. Its hit path starts in scope_hit.c. */
#include <linux/random.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "pairing.h"
#include "scope_service.h"

static struct cpt_scope *scope_of(struct cpt_sink *sink)
{
	return container_of(sink, struct cpt_scope, sink.base);
}

static u64 read_clock(void)
{
	u64 now;

	preempt_disable();
	now = cpt_clock_read();
	preempt_enable();
	return now;
}

/* Nothing saw the ends that came while @member was stopped. NULL stands for all. */
static void drop_open(struct cpt_table_sink *sink, const struct cpt_member *member)
{
	struct cpt_scope *scope = scope_of(&sink->base);

	if (member && !cpt_member_open(member, CPT_ACTIVE))
		return;
	cpt_locals_spill_all(&scope->locals);
	for (unsigned int i = 0; i < cpt_open_ever_taken(&scope->open); i++) {
		struct cpt_slot *slot;
		struct cpt_chain chain;

		/* All go from the front of the chain, which takes no search, until this is gone. */
		while ((slot = cpt_open_lock_slot(&scope->open, i, &chain))) {
			bool goes = !member || cpt_slot_member(scope, slot) == member;

			if (goes)
				cpt_scope_drop(scope, &chain, member ? slot : chain.first,
					       CPT_LOST_STOPPED);
			cpt_chain_unlock(&chain);
			if (member)
				break;
		}
	}
}

static void run_watches(struct cpt_scope *scope, bool run)
{
	WRITE_ONCE(scope->stopped_at, run ? 0 : read_clock());
	cpt_watch_run(&scope->deaths, run);
	cpt_watch_run(&scope->switches, run);
}

/* No begin is heard while ends are not. */
static void run_scope(struct cpt_sink *sink)
{
	struct cpt_scope *scope = scope_of(sink);
	struct cpt_listener *listeners = scope->sink.listeners;

	if (sink->running) {
		if (scope->stopped_at)
			drop_open(&scope->sink, NULL);
		run_watches(scope, true);
		cpt_listener_run(&listeners[CPT_END], true);
	}
	cpt_listener_run(&listeners[CPT_BEGIN], sink->running);
	cpt_scope_split(scope);
	if (!sink->running) {
		cpt_listener_run(&listeners[CPT_END], false);
		run_watches(scope, false);
	}
}

static int read_slot(struct cpt_scope *scope, struct cpt_collator *collator, struct cpt_slot *slot,
		     u64 now)
{
	const struct cpt_member *member = cpt_slot_member(scope, slot);
	struct cpt_result *result = cpt_collator_result(collator, member);
	struct cpt_entry entry;

	if (!result)
		return 0;
	result->open += !member->is_still;
	result->oldest_open_ns = max(result->oldest_open_ns, cpt_slot_age(slot, now));
	if (!result->has_open_rows)
		return 0;
	cpt_scope_fill_entry(scope, slot, now, &entry);
	entry.unmeasured = ~0U << cpt_first_counter_stat(scope);
	cpt_plan_add_sums(&scope->sink.plan, &(struct cpt_input){ .saved = entry.saved }, &entry);
	return cpt_collate_entry(collator, result, &entry);
}

static int read_open(struct cpt_table_sink *sink, struct cpt_collator *collator, bool with_rows)
{
	struct cpt_scope *scope = scope_of(&sink->base);
	struct cpt_slot *copy = kmalloc(scope->open.slot_size, CPT_GFP_READER);
	/* Up to the key's first word, which in a set is the member. */
	size_t size = struct_size(copy, words, sink->plan.is_shared ? scope->key_at + 1 : 0);
	int err = copy ? 0 : -ENOMEM;
	u64 now;

	cpt_locals_spill_all(&scope->locals);
	now = scope->stopped_at ?: read_clock();
	for (unsigned int i = 0; !err && i < cpt_open_ever_taken(&scope->open); i++) {
		struct cpt_chain chain;
		const struct cpt_slot *slot = cpt_open_lock_slot(&scope->open, i, &chain);

		if (!slot)
			continue;
		memcpy(copy, slot, with_rows ? scope->open.slot_size : size);
		cpt_chain_unlock(&chain);
		err = read_slot(scope, collator, copy, now);
	}
	kfree(copy);
	return err;
}

static void describe_scope(const struct cpt_table_sink *sink, struct cpt_result *result)
{
	const struct cpt_scope *scope = container_of(sink, const struct cpt_scope, sink);

	result->max_open = READ_ONCE(scope->open.nr_slots);
	if (scope->open.growth)
		result->open_room = READ_ONCE(scope->is_at_cap) ? CPT_ROOM_AT_CAP :
				    READ_ONCE(scope->open.segments[CPT_OPEN_SEGMENTS - 1].count) ?
				    CPT_ROOM_FIXED : CPT_ROOM_GROWS;
}

static int read_scope(struct cpt_sink *sink, struct cpt_snapshot *snapshot,
		      const struct cpt_query *query)
{
	if (sink->running && !query->reset && !query->open)
		cpt_scope_split(scope_of(sink));
	return cpt_table_sink_read(sink, snapshot, query);
}

/* The sources come second: a call that finds a slot is shown, even if its return is not seen. */
static void grow_pool(struct work_struct *work)
{
	struct cpt_scope *scope = container_of(work, struct cpt_scope, growth.work.work);
	struct cpt_open *open = &scope->open;
	const struct cpt_member *member;
	int err = 0;

	while (!err && cpt_open_ever_taken(open) > open->nr_slots / 4)
		err = cpt_open_grow(open);
	if (!err)
		WRITE_ONCE(open->is_filling, false);
	mutex_lock(&scope->growth_lock);
	list_for_each_entry(member, &scope->joined, joined_node)
		if (member->begins->reserve &&
		    member->begins->reserve(member->begins, open->nr_slots) == -ENOMEM)
			err = -ENOMEM;
	mutex_unlock(&scope->growth_lock);
	WRITE_ONCE(scope->is_at_cap, err == -ENOMEM);
	if (err == -ENOMEM)
		cpt_hit_work_queue(&scope->growth, HZ);
}

/* Without @begins, the member leaves, and its source may then go. */
static void set_begins(struct cpt_table_sink *sink, struct cpt_member *member,
		       struct cpt_fanout *begins)
{
	struct cpt_scope *scope = scope_of(&sink->base);

	mutex_lock(&scope->growth_lock);
	if (begins)
		list_add(&member->joined_node, &scope->joined);
	else if (member->begins)
		list_del(&member->joined_node);
	member->begins = begins;
	mutex_unlock(&scope->growth_lock);
}

static void split_before_swap(struct cpt_table *table)
{
	struct cpt_scope *scope = container_of(table, struct cpt_scope, sink.table);

	/* No grace period follows for a stopped scope, and a spill that fails writes a buffer. */
	if (scope->sink.base.running)
		cpt_scope_split(scope);
	else
		cpt_locals_spill_all(&scope->locals);
}

static void forget_addresses(struct cpt_address_holder *holder, const struct cpt_leaving *leaving)
{
	struct cpt_scope *scope = container_of(holder, struct cpt_scope, sink.holder);

	cpt_locals_spill_all(&scope->locals);
	for (unsigned int i = 0; i < cpt_open_ever_taken(&scope->open); i++) {
		struct cpt_chain chain;
		struct cpt_slot *slot = cpt_open_lock_slot(&scope->open, i, &chain);

		if (slot) {
			cpt_key_forget(&scope->sink.plan.keys, slot->words + scope->key_at,
				       slot->key_words, leaving);
			cpt_chain_unlock(&chain);
		}
	}
}

static void free_scope(struct cpt_sink *sink)
{
	struct cpt_scope *scope = scope_of(sink);

	cpt_holder_remove(&scope->sink.holder);
	cpt_locals_free(&scope->locals);
	scope->locals.cpu = NULL;
	/* Open slots still have their tasks marked as metered. */
	if (scope->stopped_at && scope->switches.handler)
		drop_open(&scope->sink, NULL);
	cpt_hit_work_cancel(&scope->growth);
	cpt_watch_free(&scope->deaths);
	cpt_watch_free(&scope->switches);
	cpt_counters_put(scope->counters);
	cpt_open_free(&scope->open);
	cpt_fanout_free(&scope->returns);
	cpt_program_free(&scope->begin);
	cpt_program_free(&scope->match[CPT_BEGIN]);
	cpt_program_free(&scope->match[CPT_END]);
	cpt_table_sink_free(sink);
	cpt_clock_put();
}

/* An end takes its stack right into the slot, with the frames that are then dropped. */
static bool unwinds_at_end(const struct cpt_plan *plan)
{
	cpt_for_each_expr(key, &plan->keys)
		if (key->tree.type.shape == CPT_STACK && key->tree.type.at_end)
			return true;
	return false;
}

static int make_slots(struct cpt_scope *scope, const struct cpt_sink_desc *desc,
		      struct cpt_error *error)
{
	unsigned int max_open = cpt_request_max_open(desc->request);
	const struct cpt_plan *plan = &scope->sink.plan;
	unsigned int words;
	int err;

	scope->meter_at = cpt_keys_max_words(&plan->match[CPT_BEGIN]);
	scope->saved_at = scope->meter_at +
			  (scope->counters ? sizeof(struct cpt_meter) / sizeof(u64) : 0);
	scope->key_at = scope->saved_at + plan->saved_words;
	words = scope->key_at + cpt_keys_max_words(&plan->keys);
	if (desc->request->max_open)
		max_open = cpt_room_for_set(max_open, desc->nr_members);
	cpt_hit_work_init(&scope->growth, grow_pool, 0);
	err = cpt_open_init(&scope->open, max_open, words + unwinds_at_end(plan) * CPT_SPARE_FRAMES,
			    desc->request->max_open ? NULL : &scope->growth);
	if (err || scope->wanted ||
	    (scope->pairing != CPT_BY_TASK && scope->pairing != CPT_BY_CALL))
		return err;
	scope->locals.spill = cpt_scope_spill;
	return cpt_locals_init(&scope->locals, plan->saved_words,
			       words - plan->saved_words + CPT_SPARE_FRAMES, error);
}

static int build_programs(struct cpt_scope *scope)
{
	const struct cpt_plan *plan = &scope->sink.plan;
	int err = 0;

	scope->has_begin_values = plan->filter.tree.count || plan->keys.count || plan->saved_words;
	if (plan->entry_values)
		scope->begin.needs = CPT_NEEDS_SCRATCH;
	else if (scope->has_begin_values)
		err = cpt_program_build(&scope->begin, cpt_write_begin, plan);
	for (int side = CPT_BEGIN; !err && side <= CPT_END && plan->match[side].count; side++)
		err = cpt_program_build(&scope->match[side], cpt_write_match, &plan->match[side]);
	return err;
}

static int get_counters(struct cpt_scope *scope, const struct cpt_request *request,
			struct cpt_error *error)
{
	int got;

	if (request->counters &&
	    (scope->pairing == CPT_BY_MATCH || scope->kind == CPT_SCOPE_OFF_CPU))
		return cpt_refuse(error, -EINVAL, request->word[CPT_OPT_COUNTERS].text,
				  "counters= measure a task that runs inside the scope, and with %s none does",
				  request->nr_match ? "match=" : "task:runq or task:offcpu");
	if (request->counters && scope->pairing == CPT_BY_GOROUTINE)
		return cpt_refuse(error, -EINVAL, request->word[CPT_OPT_COUNTERS].text,
				  "counters= measure a thread, and goroutines share and change threads; leave it out");
	got = cpt_counters_get(request->counters);
	if (got < 0)
		return got;
	scope->wanted = request->counters;
	scope->counters = got;
	return 0;
}

static int watch_tasks(struct cpt_scope *scope, const struct cpt_request *request,
		       struct cpt_error *error)
{
	int err;

	/* A state ends with the task's last switch, unless its process has left the target. */
	if (scope->sink.plan.matches_task || (scope->pairing == CPT_BY_SUBJECT && request->pid))
		return cpt_watch_init(&scope->deaths, CPT_WATCH_LAST_SWITCH, cpt_scope_on_death,
				      error);
	if (scope->pairing == CPT_BY_MATCH || scope->pairing == CPT_BY_SUBJECT)
		return 0;
	err = cpt_watch_init(&scope->deaths, CPT_WATCH_EXIT, cpt_scope_on_death, error);
	if (!err && (scope->counters & CPT_CPU_COUNTERS))
		err = cpt_watch_init(&scope->switches, CPT_WATCH_SWITCHES, cpt_scope_on_switch,
				     error);
	return err;
}

static void add_measures(struct cpt_scope *scope)
{
	cpt_table_add_measure(&scope->sink.table, (struct cpt_measure){
		.name = "time_ns", .is_time = true, .has_hist = true,
	});
	cpt_table_sink_add_sums(&scope->sink);
	for (int counter = 0; counter < CPT_NR_COUNTERS; counter++)
		if (scope->wanted & BIT(counter))
			cpt_table_add_measure(&scope->sink.table, (struct cpt_measure){
				.name = cpt_counter_name(counter),
				.is_time = counter == CPT_CPU_TIME,
				.unsupported = !(scope->counters & BIT(counter)),
			});
}

static enum cpt_pairing pairing_for(enum cpt_scope_kind kind, const struct cpt_request *request)
{
	if (kind == CPT_SCOPE_CALL || kind == CPT_SCOPE_USER_CALL)
		return CPT_BY_CALL;
	if (kind == CPT_SCOPE_GO_CALL)
		return CPT_BY_GOROUTINE;
	if (kind == CPT_SCOPE_ON_CPU || kind == CPT_SCOPE_OFF_CPU)
		return CPT_BY_SUBJECT;
	return request->nr_match ? CPT_BY_MATCH : CPT_BY_TASK;
}

static const struct cpt_scope_ops scope_ops = {
	.describe = describe_scope,
	.read_open = read_open,
	.drop_open = drop_open,
	.set_begins = set_begins,
};

static int init_scope(struct cpt_sink *sink, const struct cpt_sink_desc *desc,
		      struct cpt_error *error)
{
	const struct cpt_request *request = desc->request;
	struct cpt_scope *scope = scope_of(sink);
	enum cpt_scope_kind kind = desc->kind;
	/* Functions and anchors nest. */
	bool nests = !request->source[CPT_END].text && !desc->both_caps.begin->has_subject &&
		     !cpt_names_system_call(request->source[CPT_BEGIN]);
	int err;

	scope->kind = kind;
	scope->pairing = pairing_for(kind, request);
	scope->shares_ends = scope->pairing == CPT_BY_SUBJECT || kind == CPT_SCOPE_USER_CALL ||
			     kind == CPT_SCOPE_GO_CALL;
	scope->again = request->again ?: nests ? CPT_AGAIN_NEST : CPT_AGAIN_LAST;
	scope->seed = get_random_u64();
	mutex_init(&scope->growth_lock);
	INIT_LIST_HEAD(&scope->joined);
	scope->sink.scope_ops = &scope_ops;
	scope->sink.table.before_swap = split_before_swap;
	scope->sink.holder.forget_early = forget_addresses;
	cpt_clock_get();

	err = cpt_table_sink_init(&scope->sink, desc, error) ?:
	      cpt_scope_serve(scope, desc->entry_values) ?:
	      get_counters(scope, request, error) ?:
	      make_slots(scope, desc, error) ?:
	      watch_tasks(scope, request, error) ?:
	      build_programs(scope);
	if (err)
		return err;
	if (!request->is_log && !desc->entry_values)
		add_measures(scope);
	/* Wherever it began, a scope may end on any CPU. */
	err = cpt_table_sink_finish(&scope->sink, desc, cpu_possible_mask);
	cpt_scope_choose_handlers(scope);
	return err;
}

static bool takes_request(const struct cpt_request *request)
{
	return request->is_scope;
}

const struct cpt_sink_ops cpt_scope_sink = {
	.size = sizeof(struct cpt_scope),
	.takes = takes_request,
	.init = init_scope,
	.join = cpt_table_sink_join,
	.run = run_scope,
	.read_totals = cpt_table_sink_read_totals,
	.subtract = cpt_table_sink_subtract,
	.read = read_scope,
	.leave = cpt_table_sink_leave,
	.free = free_scope,
};
