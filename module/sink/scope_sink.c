// SPDX-License-Identifier: GPL-2.0
/* Making, starting, reading and freeing a scope. Its hit path starts in scope_hit.c. */
#include <linux/random.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "pairing.h"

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

/* Nothing saw the ends, or the deaths, that came while the scope was stopped. */
static void drop_all(struct cpt_scope *scope)
{
	cpt_locals_spill_all(&scope->locals);
	for (unsigned int i = 0; i < scope->open.nr_slots; i++) {
		struct cpt_chain chain;

		/* From the front of its chain, which takes no search, until this slot is gone. */
		while (cpt_open_lock_slot(&scope->open, i, &chain)) {
			cpt_scope_drop(scope, &chain, chain.first, CPT_LOST_STOPPED);
			cpt_chain_unlock(&chain);
		}
	}
}

static void run_watches(struct cpt_scope *scope, bool run)
{
	scope->stopped_at = run ? 0 : read_clock();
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
			drop_all(scope);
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

static int read_open(struct cpt_table_sink *sink, struct cpt_collator *collator,
		     struct cpt_result *result, bool exact)
{
	struct cpt_scope *scope = scope_of(&sink->base);
	struct cpt_slot *copy = kmalloc(scope->open.slot_size, CPT_GFP_READER);
	int err = copy ? 0 : -ENOMEM;
	u64 now, found = 0;

	cpt_locals_spill_all(&scope->locals);
	now = scope->stopped_at ?: read_clock();
	for (unsigned int i = 0; !err && i < scope->open.nr_slots; i++) {
		struct cpt_chain chain;
		const struct cpt_slot *slot = cpt_open_lock_slot(&scope->open, i, &chain);
		struct cpt_entry entry;

		if (!slot)
			continue;
		memcpy(copy, slot, result->has_open_rows ? scope->open.slot_size : sizeof(*slot));
		cpt_chain_unlock(&chain);
		found++;
		result->oldest_open_ns = max(result->oldest_open_ns, cpt_slot_age(copy, now));
		if (result->has_open_rows) {
			cpt_scope_fill_entry(scope, copy, now, &entry);
			entry.unmeasured = ~0U << cpt_first_counter_stat(scope);
			cpt_plan_add_sums(&sink->plan, &(struct cpt_input){ .saved = entry.saved },
					  &entry);
			err = cpt_collate_entry(collator, &entry);
		}
	}
	kfree(copy);

	/* The CPUs' counters were read in turn, and scopes may have moved between them. */
	if (!exact)
		result->open = found;
	if (!result->open)
		result->oldest_open_ns = 0;
	result->max_open = scope->open.nr_slots;
	return err;
}

static int read_scope(struct cpt_sink *sink, struct cpt_snapshot *snapshot,
		      struct cpt_result *result, const struct cpt_query *query)
{
	if (sink->running && !query->reset && !query->open)
		cpt_scope_split(scope_of(sink));
	return cpt_table_sink_read(sink, snapshot, result, query);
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
	for (unsigned int i = 0; i < scope->open.nr_slots; i++) {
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
		drop_all(scope);
	cpt_watch_free(&scope->deaths);
	cpt_watch_free(&scope->switches);
	cpt_counters_put(scope->counters);
	cpt_open_free(&scope->open);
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

static int make_slots(struct cpt_scope *scope, unsigned int max_open, struct cpt_error *error)
{
	const struct cpt_plan *plan = &scope->sink.plan;
	unsigned int words;
	int err;

	scope->meter_at = cpt_keys_max_words(&plan->match[CPT_BEGIN]);
	scope->saved_at = scope->meter_at +
			  (scope->counters ? sizeof(struct cpt_meter) / sizeof(u64) : 0);
	scope->key_at = scope->saved_at + plan->saved_words;
	words = scope->key_at + cpt_keys_max_words(&plan->keys);
	err = cpt_open_init(&scope->open, max_open,
			    words + unwinds_at_end(plan) * CPT_SPARE_FRAMES);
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
	if (scope->has_begin_values)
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

static int init_scope(struct cpt_sink *sink, const struct cpt_sink_desc *desc,
		      struct cpt_error *error)
{
	const struct cpt_request *request = desc->request;
	struct cpt_scope *scope = scope_of(sink);
	enum cpt_scope_kind kind = desc->kind;
	/* Functions and anchors nest. */
	bool nests = !request->source[CPT_END].text && !desc->both_caps.begin->has_subject;
	int err;

	scope->kind = kind;
	scope->pairing = pairing_for(kind, request);
	scope->shares_ends = scope->pairing == CPT_BY_SUBJECT || kind == CPT_SCOPE_USER_CALL ||
			     kind == CPT_SCOPE_GO_CALL;
	scope->again = request->again ?: nests ? CPT_AGAIN_NEST : CPT_AGAIN_LAST;
	scope->seed = get_random_u64();
	scope->sink.read_open = read_open;
	scope->sink.table.before_swap = split_before_swap;
	scope->sink.holder.forget_early = forget_addresses;
	cpt_clock_get();

	err = cpt_table_sink_init(&scope->sink, desc, error) ?:
	      get_counters(scope, request, error) ?:
	      make_slots(scope, cpt_request_max_open(request), error) ?:
	      watch_tasks(scope, request, error) ?:
	      build_programs(scope);
	if (err)
		return err;
	add_measures(scope);
	/* Wherever it began, a scope may end on any CPU. */
	err = cpt_table_sink_finish(&scope->sink, request->rows, cpu_possible_mask);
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
	.read = read_scope,
	.leave = cpt_table_sink_leave,
	.free = free_scope,
};
