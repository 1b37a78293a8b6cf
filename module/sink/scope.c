// SPDX-License-Identifier: GPL-2.0
/* Making, starting, reading and freeing a scope. Its hit path is in pairing.c. */
#include <linux/random.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "collate.h"
#include "pairing.h"
#include "scope.h"

static struct cpt_scope *scope_of(struct cpt_sink *sink)
{
	return container_of(sink, struct cpt_scope, sink);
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
	for (unsigned int i = 0; i < scope->open.nr_slots; i++) {
		struct cpt_chain chain;

		/* From the front of its chain, which takes no search, until this slot is gone. */
		while (cpt_open_lock_slot(&scope->open, i, &chain)) {
			cpt_scope_drop(scope, &chain, chain.first, CPT_LOST_STOPPED);
			cpt_chain_unlock(&chain);
		}
	}
}

static void run_scope(struct cpt_sink *sink, bool run)
{
	struct cpt_scope *scope = scope_of(sink);

	if (run && scope->stopped_at)
		drop_all(scope);
	scope->stopped_at = run ? 0 : read_clock();
	cpt_watch_run(&scope->deaths, run);
	cpt_watch_run(&scope->switches, run);
}

static int read_open(struct cpt_sink *sink, struct cpt_collator *collator,
		     struct cpt_result *result, bool exact)
{
	struct cpt_scope *scope = scope_of(sink);
	u64 now = scope->stopped_at ?: read_clock(), found = 0;
	struct cpt_slot *copy = kmalloc(scope->open.slot_size, CPT_GFP_READER);
	int err = copy ? 0 : -ENOMEM;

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
			err = cpt_collate_entry(collator, &entry);
		}
	}
	kfree(copy);

	/* The CPUs' books were read one after another, and scopes may have moved between them. */
	if (!exact)
		result->open = found;
	if (!result->open)
		result->oldest_open_ns = 0;
	result->max_open = scope->open.nr_slots;
	return err;
}

static void forget_addresses(struct cpt_sink *sink, const struct cpt_leaving *leaving)
{
	struct cpt_scope *scope = scope_of(sink);

	for (unsigned int i = 0; i < scope->open.nr_slots; i++) {
		struct cpt_chain chain;
		struct cpt_slot *slot = cpt_open_lock_slot(&scope->open, i, &chain);

		if (slot) {
			cpt_key_forget(&sink->plan->keys, slot->words + scope->key_at,
				       slot->key_words, leaving);
			cpt_chain_unlock(&chain);
		}
	}
}

static void free_scope(struct cpt_sink *sink)
{
	struct cpt_scope *scope = scope_of(sink);

	/* Open slots still have their tasks marked as metered. */
	if (scope->stopped_at && scope->switches.handler)
		drop_all(scope);
	cpt_watch_free(&scope->deaths);
	cpt_watch_free(&scope->switches);
	cpt_counters_put(scope->counters);
	cpt_open_free(&scope->open);
	cpt_clock_put();
}

static const struct cpt_sink_ops scope_ops = {
	.run = run_scope,
	.split = cpt_scope_split,
	.read_open = read_open,
	.forget = forget_addresses,
	.free = free_scope,
};

static unsigned int max_words(const struct cpt_keys *keys, bool at_end)
{
	unsigned int words = 0;

	for (unsigned int i = 0; i < keys->count; i++)
		if (keys->values[i].at_end == at_end)
			words += cpt_key_max_words(&keys->values[i]);
	return words;
}

static int make_slots(struct cpt_scope *scope, unsigned int max_open)
{
	const struct cpt_plan *plan = scope->sink.plan;

	scope->has_end_keys = max_words(&plan->keys, true);
	scope->verdicts_at = max_words(&plan->match[CPT_BEGIN], false);
	scope->verdict_words = plan->filter.at_end ? BITS_TO_LONGS(plan->filter.count) : 0;
	scope->sums_at = scope->verdicts_at + cpt_condition_begin_words(&plan->filter);
	scope->meter_at = scope->sums_at + plan->sums.count;
	scope->key_at = scope->meter_at +
			(scope->counters ? sizeof(struct cpt_meter) / sizeof(u64) : 0);
	return cpt_open_init(&scope->open, max_open, scope->key_at + max_words(&plan->keys, false));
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
	if (scope->sink.plan->matches_task || (scope->pairing == CPT_BY_SUBJECT && request->pid))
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
	cpt_sink_add_measure(&scope->sink, (struct cpt_measure){
		.name = "time_ns", .is_time = true, .has_hist = true,
	});
	cpt_sink_add_sums(&scope->sink);
	for (int counter = 0; counter < CPT_NR_COUNTERS; counter++)
		if (scope->wanted & BIT(counter))
			cpt_sink_add_measure(&scope->sink, (struct cpt_measure){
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

int cpt_scope_create(struct cpt_sink **sink, const struct cpt_plan *plan,
		     const struct cpt_request *request, enum cpt_scope_kind kind, bool nests,
		     struct cpt_error *error)
{
	struct cpt_scope *scope;
	int err;

	*sink = cpt_sink_new(sizeof(*scope), plan,
			     1 + plan->sums.count + hweight32(request->counters));
	if (!*sink)
		return -ENOMEM;
	scope = scope_of(*sink);
	scope->sink.ops = &scope_ops;
	scope->sink.sorts_by_sum = true;
	scope->kind = kind;
	scope->pairing = pairing_for(kind, request);
	scope->shares_ends = scope->pairing == CPT_BY_SUBJECT || kind == CPT_SCOPE_USER_CALL ||
			     kind == CPT_SCOPE_GO_CALL;
	scope->again = request->again ?: nests ? CPT_AGAIN_NEST : CPT_AGAIN_LAST;
	cpt_clock_get();
	scope->seed = get_random_u64();

	err = get_counters(scope, request, error) ?:
	      make_slots(scope, cpt_request_max_open(request)) ?:
	      watch_tasks(scope, request, error);
	if (err)
		return err;
	cpt_scope_choose_handlers(scope);
	add_measures(scope);
	/* Wherever it began, a scope may end on any CPU. */
	return cpt_sink_finish(*sink, request->rows, cpu_possible_mask);
}
