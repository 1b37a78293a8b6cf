// SPDX-License-Identifier: GPL-2.0
/*
 * The handlers of scopes: a begin puts its values into a slot, and its end turns the slot into
 * a row. The slot is the CPU's own where it can be (local.h), and else one in the shared chains.
 */
#include "member.h"
#include "pairing.h"

/* A begin's values wait on the stack if they are so few, and else in scratch. */
#define STACK_WORDS 24

/* What a handler was given: a hit, or else two arguments. The flags are constants in each. */
struct given {
	bool is_hit;
	struct cpt_hit *hit;
	unsigned long first, second;
	bool is_in_set;
};

static __always_inline const struct cpt_member *member_of(const struct cpt_scope *scope,
							  struct given given)
{
	return given.is_in_set ? given.hit->member : &scope->sink.table.own;
}

/* The functions of a set share the slots, but each pairs its calls as if it were alone. */
static __always_inline u64 in_member(const struct cpt_member *member, unsigned int context)
{
	return (u64)member->id << 32 | context;
}

static __always_inline u64 context_of(struct given given)
{
	unsigned int context = given.is_hit ? cpt_hit_context(given.hit) : cpt_context();

	return given.is_in_set ? in_member(given.hit->member, context) : context;
}

/* For code that wants a hit, and reads no more of it than its arguments. */
static __always_inline struct cpt_hit *hit_from_args(struct cpt_hit *hit, unsigned long first,
						     unsigned long second)
{
	hit->regs = NULL;
	hit->call = 0;
	hit->goroutine = 0;
	hit->args[0] = first;
	hit->args[1] = second;
	return hit;
}

static __always_inline struct cpt_scope *scope_of(struct cpt_listener *listener, enum cpt_side side)
{
	return container_of(listener - side, struct cpt_scope, sink.listeners[CPT_BEGIN]);
}

static unsigned int build_match(const struct cpt_scope *scope, enum cpt_side side,
				const struct cpt_hit *hit, struct cpt_scratch *scratch, u64 *match)
{
	const struct cpt_plan *plan = &scope->sink.plan;
	unsigned int words;

	if (likely(scope->match[side].code))
		words = cpt_program_run(&scope->match[side], match, hit, scratch, cpt_unused());
	else
		words = cpt_key_build(&plan->match[side], false,
				      &(struct cpt_input){ hit, scratch }, match);
	/* Every CPU's idle task has the id 0. */
	if (plan->matches_task && !match[0])
		match[0] = BIT_ULL(32) + raw_smp_processor_id();
	return words;
}

/* Without @scratch, a match key goes to @match, which has room for CPT_MATCH_MAX numbers. */
static __always_inline struct cpt_identity identify(const struct cpt_scope *scope,
						    const struct cpt_member *member,
						    enum cpt_pairing pairing, enum cpt_side side,
						    const struct cpt_hit *hit,
						    struct cpt_scratch *scratch, u64 *match)
{
	struct cpt_identity id = { pairing, current, .member = member };

	if (pairing == CPT_BY_SUBJECT) {
		id.task = hit->subject;
	} else if (pairing == CPT_BY_MATCH) {
		id.match = scratch ? scratch->match : match;
		id.match_words = build_match(scope, side, hit, scratch, id.match);
	} else if (pairing == CPT_BY_GOROUTINE) {
		id.task = current->group_leader;
		id.context = in_member(member, hit->goroutine);
	} else {
		id.context = in_member(member, cpt_hit_context(hit));
	}
	return id;
}

/* As cpt_plan_begin(). */
static __always_inline long take_values(const struct cpt_scope *scope, const struct cpt_hit *hit,
					struct cpt_scratch *scratch, u64 *saved)
{
	long key_words;

	if (!scratch && !scope->has_begin_values)
		return 0;
	if (!scratch)
		return cpt_program_run(&scope->begin, saved, hit, NULL, cpt_unused());
	scratch->unread = 0;
	if (likely(scope->begin.code)) {
		key_words = cpt_program_run(&scope->begin, saved, hit, scratch, cpt_unused());
		if (likely(!(scratch->unread & CPT_UNREAD_FILTER)))
			return key_words;
	}
	return cpt_plan_begin(&scope->sink.plan, hit, scratch, saved);
}

/* A second scope of one identity has to find the first in the chains. */
static __always_inline void spill_outer(struct cpt_scope *scope, const struct cpt_identity *id)
{
	if (id->pairing != CPT_BY_SUBJECT && scope->locals.cpu &&
	    raw_cpu_read(scope->locals.cpu->slot.context) == id->context)
		cpt_locals_spill_here(&scope->locals);
}

static noinline void skip_begin(struct cpt_scope *scope, const struct cpt_member *member,
				const struct cpt_hit *hit, struct cpt_scratch *scratch)
{
	struct cpt_identity id;
	u64 match[CPT_MATCH_MAX];

	if (scope->again != CPT_AGAIN_NEST || cpt_pairs_calls(scope->pairing) ||
	    (scope->pairing == CPT_BY_MATCH && scope->begin_needs_scratch && !scratch))
		return;
	id = identify(scope, member, scope->pairing, CPT_BEGIN, hit, scratch, match);
	spill_outer(scope, &id);
	cpt_scope_skip(scope, &id);
}

static __always_inline void begin_in_chains(struct cpt_scope *scope,
					    const struct cpt_member *member,
					    enum cpt_pairing pairing, struct cpt_hit *hit,
					    struct cpt_scratch *scratch)
{
	u64 words[STACK_WORDS] __uninitialized, match[CPT_MATCH_MAX] __uninitialized;
	u64 *saved = scratch ? scratch->words : words;
	long key_words = take_values(scope, hit, scratch, saved);
	struct cpt_begin_values values = { saved, key_words, scratch ? scratch->unread : 0 };
	struct cpt_identity id;

	if (key_words < 0) {
		struct cpt_buffer *buffer = cpt_member_buffer(member);

		local64_inc(&buffer->stats.hits);
		local64_inc(&buffer->stats.filtered);
		skip_begin(scope, member, hit, scratch);
		return;
	}
	id = identify(scope, member, pairing, CPT_BEGIN, hit, scratch, match);
	spill_outer(scope, &id);
	cpt_scope_open(scope, hit, &id, &values);
}

static noinline void begin_shared(struct cpt_scope *scope, const struct cpt_member *member,
				  struct cpt_hit *hit, struct cpt_scratch *scratch)
{
	begin_in_chains(scope, member, scope->pairing, hit, scratch);
}

/* The states of tasks cross context switches, so they never use a local slot. */
static void handle_state_begin(struct cpt_listener *listener, struct cpt_hit *hit)
{
	struct cpt_scope *scope = scope_of(listener, CPT_BEGIN);

	begin_in_chains(scope, &scope->sink.table.own, CPT_BY_SUBJECT, hit, NULL);
}

/* Makes this CPU's slot busy, if the running task can have no other scope open. */
static __always_inline bool claim_free_local(const struct cpt_scope *scope, struct cpt_local *local)
{
	if (unlikely(!cpt_local_claim(local, CPT_LOCAL_FREE)) &&
	    (READ_ONCE(scope->open.is_crowded) || !cpt_local_enlist(local)))
		return false;
	if (likely(!READ_ONCE(*cpt_task_head(scope, current))))
		return true;
	cpt_local_release(local, CPT_LOCAL_FREE);
	return false;
}

static noinline void begin_shared_args(struct cpt_scope *scope, unsigned long first,
				       unsigned long second)
{
	struct cpt_hit hit __uninitialized;

	begin_shared(scope, &scope->sink.table.own, hit_from_args(&hit, first, second), NULL);
}

/* The clock is read last, to leave this work out of the scope. */
static __always_inline void begin(struct cpt_scope *scope, struct given given,
				  struct cpt_scratch *scratch)
{
	const struct cpt_member *member = member_of(scope, given);
	struct cpt_local *local = raw_cpu_ptr(scope->locals.cpu);
	struct cpt_buffer *buffer;
	struct cpt_slot *slot;
	long key_words = 0;

	if (!scope->locals.cpu || !claim_free_local(scope, local))
		return given.is_hit ? begin_shared(scope, member, given.hit, scratch) :
				      begin_shared_args(scope, given.first, given.second);
	/* Without match= and counters, the saved words come first. */
	slot = &local->slot;
	if (given.is_hit)
		key_words = take_values(scope, given.hit, scratch, slot->words);
	else if (scope->begin.code)
		key_words = scope->begin.code(slot->words, given.first, given.second, cpt_unused(),
					      current);
	buffer = cpt_member_buffer(member);
	local64_inc(&buffer->stats.hits);
	if (unlikely(key_words < 0)) {
		local64_inc(&buffer->stats.filtered);
		cpt_local_release(local, CPT_LOCAL_FREE);
		return;
	}
	local64_inc(&buffer->stats.opened);
	slot->task = current;
	slot->context = context_of(given);
	slot->switches = cpt_switches_of(current);
	slot->key_words = key_words;
	local->entry.key_words = key_words;
	if (scratch)
		slot->unread = scratch->unread;
	if (given.is_hit && scope->pairing == CPT_BY_CALL) {
		slot->call = given.hit->call;
		given.hit->wants_return = true;
	}
	slot->start = cpt_clock_read();
	cpt_local_release(local, CPT_LOCAL_OPEN);
}

static void handle_begin(struct cpt_listener *listener, struct cpt_hit *hit)
{
	begin(scope_of(listener, CPT_BEGIN), (struct given){ true, hit }, NULL);
}

static void handle_begin_args(struct cpt_listener *listener, unsigned long first,
			      unsigned long second)
{
	begin(scope_of(listener, CPT_BEGIN), (struct given){ false, NULL, first, second }, NULL);
}

static __always_inline void begin_with_scratch(struct cpt_scope *scope, struct given given)
{
	struct cpt_scratch *scratch = cpt_scratch_get();

	if (unlikely(!scratch)) {
		cpt_scope_lose_begin(member_of(scope, given), cpt_scratch_loss());
		skip_begin(scope, member_of(scope, given), given.hit, NULL);
		return;
	}
	begin(scope, given, scratch);
	cpt_scratch_put(scratch);
}

static void handle_begin_with_scratch(struct cpt_listener *listener, struct cpt_hit *hit)
{
	begin_with_scratch(scope_of(listener, CPT_BEGIN), (struct given){ true, hit });
}

static __always_inline struct cpt_scope *enter_set(struct cpt_listener *listener,
						   enum cpt_side side, struct cpt_hit *hit)
{
	return container_of(cpt_member_enter(listener, side, hit), struct cpt_scope, sink);
}

static void handle_member_begin(struct cpt_listener *listener, struct cpt_hit *hit)
{
	struct cpt_scope *scope = enter_set(listener, CPT_BEGIN, hit);
	const struct given given = { true, hit, .is_in_set = true };

	if (scope->begin_needs_scratch)
		begin_with_scratch(scope, given);
	else
		begin(scope, given, NULL);
}

static void add_counters(const struct cpt_scope *scope, struct cpt_meter *meter,
			 const struct cpt_meter *reading, struct cpt_entry *entry)
{
	unsigned int stat = cpt_first_counter_stat(scope), counters = scope->counters;

	/* An end can fall between the scheduler's tracepoint and the switch itself. */
	if (counters)
		cpt_meter_add(meter, reading,
			      meter->on_cpu ? counters : counters & ~CPT_CPU_COUNTERS, 1);
	for (int counter = 0; counter < CPT_NR_COUNTERS; counter++) {
		if (!(scope->wanted & BIT(counter)))
			continue;
		if (!(counters & BIT(counter)) || (meter->unmeasured & BIT(counter)))
			entry->unmeasured |= BIT(stat);
		else if (counter == CPT_CPU_TIME)
			entry->values[stat] = cpt_clock_to_ns(meter->values[counter]);
		else
			entry->values[stat] = meter->values[counter];
		stat++;
	}
}

/* @held is the scratch that this hit has already, or NULL. */
static noinline void record_with_scratch(const struct cpt_scope *scope, struct cpt_hit *hit,
					 struct cpt_scratch *held, struct cpt_slot *slot,
					 struct cpt_buffer *buffer, struct cpt_entry *entry)
{
	const struct cpt_table_sink *sink = &scope->sink;
	struct cpt_scratch *scratch = held ?: cpt_scratch_get();
	u64 *saved = slot->words + scope->saved_at;
	local64_t *counter;

	if (unlikely(!scratch)) {
		local64_inc(&buffer->stats.lost[cpt_scratch_loss()]);
		return;
	}
	hit->time_ns = entry->values[0];
	if (slot->unread && !cpt_plan_reread(&sink->plan, slot->unread, scratch, entry, saved))
		counter = &buffer->stats.filtered;
	else if (likely(sink->program.code))
		counter = (local64_t *)cpt_program_run(&sink->program, buffer, hit, scratch, entry);
	else
		counter = cpt_table_sink_evaluate(sink, buffer, hit, scratch, entry);
	local64_inc(counter);
	if (!held)
		cpt_scratch_put(scratch);
}

/* Put a closed slot, whose @entry lacks only what the plan adds, into its row. */
static __always_inline void record(const struct cpt_scope *scope, struct cpt_hit *hit,
				   struct cpt_scratch *held, struct cpt_slot *slot,
				   struct cpt_buffer *buffer, struct cpt_entry *entry)
{
	const struct cpt_program *program = &scope->sink.program;

	if (program->needs == CPT_NEEDS_SCRATCH || unlikely(slot->unread))
		record_with_scratch(scope, hit, held, slot, buffer, entry);
	else
		local64_inc((local64_t *)cpt_program_run(program, buffer, hit, NULL, entry));
}

static __always_inline bool was_switched(const struct cpt_scope *scope, enum cpt_pairing pairing,
					 const struct cpt_slot *slot)
{
	if (pairing == CPT_BY_SUBJECT)
		return scope->kind == CPT_SCOPE_OFF_CPU;
	return (slot->task == current || pairing == CPT_BY_GOROUTINE) &&
	       slot->switches != cpt_switch_count(pairing, current);
}

static __always_inline void end_in_chains(struct cpt_scope *scope, const struct cpt_member *member,
					  enum cpt_pairing pairing, struct cpt_hit *hit, u64 now,
					  bool needs_scratch)
{
	/* Reading a counter can itself be a hit, which the scratch keeps from recursing. */
	struct cpt_scratch *scratch = needs_scratch ? cpt_scratch_get() : NULL;
	bool lacks_scratch = needs_scratch && !scratch;
	u64 match[CPT_MATCH_MAX] __uninitialized;
	struct cpt_meter reading __uninitialized;
	struct cpt_entry entry __uninitialized;
	struct cpt_identity id;
	struct cpt_buffer *buffer;
	struct cpt_slot *slot;

	if (scratch && scope->counters)
		cpt_meter_read(&reading, scope->counters, current, now,
			       cpt_hit_context(hit) & NMI_MASK);
	if (unlikely(lacks_scratch) && pairing == CPT_BY_MATCH) {
		local64_inc(&cpt_member_buffer(member)->stats.dropped_ends);
		return;
	}
	id = identify(scope, member, pairing, CPT_END, hit, scratch, match);
	slot = cpt_scope_close(scope, hit, &id, &buffer);
	if (slot && unlikely(lacks_scratch)) {
		local64_inc(&buffer->stats.lost[cpt_scratch_loss()]);
	} else if (slot) {
		cpt_scope_fill_entry(scope, slot, now, &entry);
		entry.switched = was_switched(scope, pairing, slot);
		if (scope->wanted)
			add_counters(scope, cpt_meter_of(scope, slot), &reading, &entry);
		record(scope, hit, scratch, slot, buffer, &entry);
	}
	if (slot)
		cpt_open_give(&scope->open, slot);
	if (scratch)
		cpt_scratch_put(scratch);
}

static noinline void end_shared(struct cpt_scope *scope, const struct cpt_member *member,
				struct cpt_hit *hit, u64 now)
{
	end_in_chains(scope, member, scope->pairing, hit, now, scope->closing_needs_scratch);
}

static void handle_state_end(struct cpt_listener *listener, struct cpt_hit *hit)
{
	struct cpt_scope *scope = scope_of(listener, CPT_END);

	end_in_chains(scope, &scope->sink.table.own, CPT_BY_SUBJECT, hit, cpt_clock_read(), false);
}

static noinline void end_shared_args(struct cpt_scope *scope, unsigned long first,
				     unsigned long second, u64 now)
{
	struct cpt_hit hit __uninitialized;

	end_shared(scope, &scope->sink.table.own, hit_from_args(&hit, first, second), now);
}

static __always_inline bool is_ended_by(const struct cpt_scope *scope, const struct cpt_slot *slot,
					struct given given)
{
	if (given.is_in_set && upper_32_bits(slot->context) != member_of(scope, given)->id)
		return false;
	return given.is_hit && scope->pairing == CPT_BY_CALL ? slot->call == given.hit->call :
							       slot->context == context_of(given);
}

/* Makes this CPU's slot busy, if it holds the scope that ends. */
static __always_inline bool claim_open_local(const struct cpt_scope *scope, struct cpt_local *local,
					     struct given given)
{
	u64 start = READ_ONCE(local->slot.start);

	barrier();
	/* Another context's slot is left alone, so that an interrupt finds its own open. */
	if (!is_ended_by(scope, &local->slot, given) || !cpt_local_claim(local, CPT_LOCAL_OPEN))
		return false;
	/* An interrupt may have spilled the slot just now, and begun another scope in it. */
	if (likely(local->slot.start == start && local->slot.task == current))
		return true;
	cpt_local_release(local, CPT_LOCAL_OPEN);
	return false;
}

/* The clock is read first, to leave this work out of the scope. */
static __always_inline void end(struct cpt_scope *scope, struct given given)
{
	u64 now = cpt_clock_read();
	const struct cpt_member *member = member_of(scope, given);
	struct cpt_local *local = raw_cpu_ptr(scope->locals.cpu);
	struct cpt_buffer *buffer;
	struct cpt_entry *entry;

	if (!scope->locals.cpu || !claim_open_local(scope, local, given))
		return given.is_hit ? end_shared(scope, member, given.hit, now) :
				      end_shared_args(scope, given.first, given.second, now);
	buffer = cpt_member_buffer(member);
	local64_inc(&buffer->stats.closed);
	entry = &local->entry;
	entry->unmeasured = 0;
	entry->values[0] = cpt_slot_age(&local->slot, now);
	entry->switched = cpt_switches_of(current) - local->slot.switches;
	if (given.is_hit)
		record(scope, given.hit, NULL, &local->slot, buffer, entry);
	else
		local64_inc((local64_t *)scope->sink.program.code(buffer, given.first, given.second,
								  entry, current));
	cpt_local_release(local, CPT_LOCAL_FREE);
}

static void handle_end(struct cpt_listener *listener, struct cpt_hit *hit)
{
	end(scope_of(listener, CPT_END), (struct given){ true, hit });
}

static void handle_member_end(struct cpt_listener *listener, struct cpt_hit *hit)
{
	end(enter_set(listener, CPT_END, hit), (struct given){ true, hit, .is_in_set = true });
}

static void handle_end_args(struct cpt_listener *listener, unsigned long first,
			    unsigned long second)
{
	end(scope_of(listener, CPT_END), (struct given){ false, NULL, first, second });
}

/* Call once the programs are built. Those that were not are taken to need nothing. */
void cpt_scope_choose_handlers(struct cpt_scope *scope)
{
	enum cpt_needs begin_needs = max(scope->begin.needs, scope->match[CPT_BEGIN].needs);
	enum cpt_needs end_needs = max(scope->sink.program.needs, scope->match[CPT_END].needs);
	bool pairs_by_args = scope->pairing == CPT_BY_TASK || scope->pairing == CPT_BY_MATCH;
	struct cpt_listener *listeners = scope->sink.listeners;
	const struct cpt_plan *plan = &scope->sink.plan;
	unsigned int words = plan->saved_words + cpt_keys_max_words(&plan->keys);
	bool match_is_long = scope->meter_at > CPT_MATCH_MAX;

	scope->begin_needs_scratch = begin_needs == CPT_NEEDS_SCRATCH || scope->counters ||
				     match_is_long || words > STACK_WORDS;
	scope->closing_needs_scratch = scope->match[CPT_END].needs == CPT_NEEDS_SCRATCH ||
				       scope->counters || match_is_long;
	listeners[CPT_BEGIN].handler = scope->begin_needs_scratch ? handle_begin_with_scratch :
								    handle_begin;
	listeners[CPT_END].handler = handle_end;
	if (scope->pairing == CPT_BY_SUBJECT && !scope->begin_needs_scratch)
		listeners[CPT_BEGIN].handler = handle_state_begin;
	if (scope->pairing == CPT_BY_SUBJECT && !scope->closing_needs_scratch)
		listeners[CPT_END].handler = handle_state_end;
	if (plan->is_shared) {
		listeners[CPT_BEGIN].handler = handle_member_begin;
		listeners[CPT_END].handler = handle_member_end;
	}
	if (pairs_by_args && begin_needs == CPT_NEEDS_ARGS && !scope->begin_needs_scratch)
		listeners[CPT_BEGIN].args_handler = handle_begin_args;
	/* A begin with scratch may leave a string for the end to read again. */
	if (pairs_by_args && end_needs == CPT_NEEDS_ARGS && !scope->begin_needs_scratch)
		listeners[CPT_END].args_handler = handle_end_args;
}
