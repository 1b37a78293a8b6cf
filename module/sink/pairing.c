// SPDX-License-Identifier: GPL-2.0
/*
 * The hit path of scopes: a begin opens a slot, and its end turns the slot into
 * a row. Both choose their buffer while they hold the slot's chain. An end then
 * never sees an older buffer than its begin did, so the books of every interval
 * balance although CPUs see a reset at different moments.
 */
#include "../lib/compat.h"
#include "pairing.h"

/* What a begin and its end have in common. */
struct identity {
	const struct task_struct *task;
	unsigned int context;
	const u64 *match;
	unsigned int match_words;
};

/*
 * The handlers are made from the same functions. With a constant mode the
 * compiler leaves out what that mode has no use for.
 */
struct mode {
	enum cpt_pairing pairing;
	bool is_bare;
};

static __always_inline struct mode mode_of(const struct cpt_scope *scope)
{
	return (struct mode){ scope->pairing, false };
}

static __always_inline bool pairs_calls(struct mode mode)
{
	return mode.pairing == CPT_BY_CALL || mode.pairing == CPT_BY_GOROUTINE;
}

static __always_inline unsigned long *head_of(const struct cpt_scope *scope, struct mode mode,
					      const struct identity *id)
{
	u64 hash;

	if (mode.pairing == CPT_BY_GOROUTINE)
		return cpt_tid_head(scope, current->tgid,
				    id->context * CPT_HASH_FACTOR >> 32 &
				    (cpt_chains_per_task(scope) - 1));
	if (mode.pairing != CPT_BY_MATCH)
		return cpt_task_head(scope, id->task);
	hash = cpt_hash_words(scope->seed, id->match, id->match_words);
	if (!scope->sink.plan->matches_task)
		return cpt_open_head(&scope->open, hash);
	return cpt_tid_head(scope, id->match[0], (hash >> 32) & (cpt_chains_per_task(scope) - 1));
}

static void build_match(const struct cpt_scope *scope, enum cpt_side side,
			const struct cpt_hit *hit, struct cpt_scratch *scratch, struct identity *id)
{
	const struct cpt_plan *plan = scope->sink.plan;

	id->match = scratch->match;
	id->match_words = cpt_key_build(&plan->match[side], false, hit, scratch, scratch->match);
	/* Every CPU's idle task has the id 0. */
	if (plan->matches_task && !scratch->match[0])
		scratch->match[0] = BIT_ULL(32) + raw_smp_processor_id();
}

/* Only match= needs @scratch. */
static __always_inline void identify(const struct cpt_scope *scope, struct mode mode,
				     enum cpt_side side, const struct cpt_hit *hit,
				     struct cpt_scratch *scratch, struct identity *id)
{
	*id = (struct identity){ .task = mode.pairing == CPT_BY_SUBJECT ? hit->subject : current };
	if (mode.pairing == CPT_BY_MATCH)
		build_match(scope, side, hit, scratch, id);
	else if (mode.pairing == CPT_BY_GOROUTINE)
		*id = (struct identity){ current->group_leader, hit->goroutine };
	else if (mode.pairing == CPT_BY_TASK && mode.is_bare)
		id->context = cpt_context();
	else if (mode.pairing != CPT_BY_SUBJECT)
		id->context = cpt_hit_context(hit);
}

/* The newest open scope with this identity. */
static __always_inline struct cpt_slot *find_slot(struct mode mode, struct cpt_slot *slot,
						  const struct identity *id)
{
	for (; slot; slot = slot->next) {
		if (mode.pairing == CPT_BY_MATCH ?
		    cpt_words_equal(slot->words, id->match, id->match_words) :
		    slot->task == id->task && slot->context == id->context)
			break;
	}
	return slot;
}

static __always_inline void close_slot(const struct cpt_scope *scope, struct mode mode,
				       struct cpt_chain *chain, struct cpt_slot *slot,
				       struct cpt_buffer *buffer)
{
	cpt_chain_unlink(chain, slot);
	local64_inc(&buffer->stats.closed);
	if (!mode.is_bare && scope->switches.handler)
		cpt_mark_metered(slot->task, -1);
}

static noinline void drop_slot(struct cpt_scope *scope, struct cpt_chain *chain,
			       struct cpt_slot *slot, struct cpt_buffer *buffer, enum cpt_loss loss)
{
	close_slot(scope, mode_of(scope), chain, slot, buffer);
	local64_inc(&buffer->stats.lost[loss]);
	cpt_open_give(&scope->open, slot);
}

/* Close a slot of a locked chain as lost. */
void cpt_scope_drop(struct cpt_scope *scope, struct cpt_chain *chain, struct cpt_slot *slot,
		    enum cpt_loss loss)
{
	drop_slot(scope, chain, slot, cpt_table_buffer(&scope->sink.table), loss);
}

/* Taking the address of the caller's chain would push it out of registers on the usual path. */
static __always_inline void drop_rarely(struct cpt_scope *scope, struct cpt_chain *chain,
					struct cpt_slot *slot, struct cpt_buffer *buffer,
					enum cpt_loss loss)
{
	struct cpt_chain copy = { .first = chain->first };

	drop_slot(scope, &copy, slot, buffer, loss);
	chain->first = copy.first;
}

static noinline void count_lost_begin(const struct cpt_scope *scope, enum cpt_loss loss)
{
	struct cpt_buffer *buffer = cpt_table_buffer(&scope->sink.table);

	local64_inc(&buffer->stats.hits);
	local64_inc(&buffer->stats.lost[loss]);
}

/* Where scopes nest, the end of a begin that opened nothing must not close the one around it. */
static noinline void skip_begin(struct cpt_scope *scope, const struct cpt_hit *hit,
				struct cpt_scratch *scratch)
{
	struct mode mode = mode_of(scope);
	struct cpt_chain chain;
	struct cpt_slot *outer;
	struct identity id;

	if (scope->again != CPT_AGAIN_NEST || pairs_calls(mode) ||
	    (mode.pairing == CPT_BY_MATCH && !scratch))
		return;
	identify(scope, mode, CPT_BEGIN, hit, scratch, &id);
	if (!cpt_chain_lock(&chain, head_of(scope, mode, &id)))
		return;
	outer = find_slot(mode, chain.first, &id);
	if (outer)
		outer->skipped++;
	cpt_chain_unlock(&chain);
}

/* The values of a begin, in scratch and here, on their way into a slot. */
struct begin_values {
	unsigned int key_words, unreadable;
	u64 sums[CPT_PLAN_SUMS_MAX];
};

static void store_values(const struct cpt_scope *scope, struct cpt_slot *slot,
			 const struct identity *id, const struct cpt_scratch *scratch,
			 const struct begin_values *values)
{
	const struct cpt_plan *plan = scope->sink.plan;

	slot->key_words = values->key_words;
	BUILD_BUG_ON(BITS_PER_TYPE(slot->unreadable) < CPT_PLAN_SUMS_MAX);
	slot->unreadable = values->unreadable;
	slot->unread = scratch->unread;
	cpt_copy_words(slot->words, id->match, id->match_words);
	cpt_copy_words(slot->words + scope->verdicts_at, (const u64 *)scratch->verdicts,
		       unlikely(slot->unread) ? scope->sums_at - scope->verdicts_at :
						scope->verdict_words);
	cpt_copy_words(slot->words + scope->sums_at, values->sums, plan->sums.count);
	cpt_copy_words(slot->words + scope->key_at, scratch->key, values->key_words);
}

static void read_meter(const struct cpt_scope *scope, const struct cpt_hit *hit,
		       const struct task_struct *task, u64 now, struct cpt_meter *reading)
{
	cpt_meter_read(reading, scope->counters, task, now, cpt_hit_context(hit) & NMI_MASK);
}

/* Changes when the scope's task is switched out, or its goroutine moves to another thread. */
static __always_inline unsigned long switch_count(struct mode mode, const struct task_struct *task)
{
	if (mode.pairing == CPT_BY_GOROUTINE)
		return (unsigned long)current + cpt_switches_of(current);
	return cpt_switches_of(task);
}

/* Abandon the scopes that began inside @slot. Its call is over, so they will never return. */
static __always_inline void drop_inner(struct cpt_scope *scope, struct mode mode,
				       struct cpt_chain *chain, const struct cpt_slot *slot,
				       struct cpt_buffer *buffer)
{
	struct identity id = { slot->task, slot->context };
	struct cpt_slot *inner;

	while ((inner = find_slot(mode, chain->first, &id)) != slot)
		drop_rarely(scope, chain, inner, buffer, CPT_LOST_ABANDONED);
}

/*
 * The open scope that stands where the new @call does on the stack, or NULL. Its
 * call was left without a return, by an exception or longjmp(). The search starts
 * at the newest scope, @slot, and ends at the first that can be a caller.
 */
static __always_inline struct cpt_slot *find_left_call(struct mode mode, struct cpt_slot *slot,
						       unsigned long call)
{
	struct identity id = { slot->task, slot->context };

	call &= CPT_CALL_POSITION;
	while (slot && (slot->call & CPT_CALL_POSITION) < call)
		slot = find_slot(mode, slot->next, &id);
	return slot && (slot->call & CPT_CALL_POSITION) == call ? slot : NULL;
}

/* Says whether the begin goes on to open a slot. */
static __always_inline bool settle_repeat(struct cpt_scope *scope, struct mode mode,
					  const struct cpt_hit *hit, struct cpt_chain *chain,
					  struct cpt_slot *older, struct cpt_buffer *buffer)
{
	struct cpt_slot *left = pairs_calls(mode) ? find_left_call(mode, older, hit->call) : NULL;

	/* A preempted task can be woken too, and is still waiting since the first time. */
	if (mode.pairing == CPT_BY_SUBJECT && hit->may_repeat)
		return false;
	if (left) {
		drop_inner(scope, mode, chain, left, buffer);
		drop_rarely(scope, chain, left, buffer, CPT_LOST_ABANDONED);
	} else if (scope->again == CPT_AGAIN_LAST) {
		drop_rarely(scope, chain, older, buffer, CPT_LOST_REPLACED);
	} else if (scope->again == CPT_AGAIN_FIRST) {
		local64_inc(&buffer->stats.hits);
		local64_inc(&buffer->stats.lost[CPT_LOST_REPLACED]);
		return false;
	}
	return true;
}

/* The clock and the counters are read as late as can be, to leave this work out of the scope. */
static __always_inline void open_scope(struct cpt_scope *scope, struct mode mode,
				       struct cpt_hit *hit, struct cpt_scratch *scratch,
				       const struct begin_values *values)
{
	struct cpt_slot *slot, *older;
	struct cpt_buffer *buffer;
	struct cpt_chain chain;
	struct identity id;

	identify(scope, mode, CPT_BEGIN, hit, scratch, &id);
	if (!cpt_chain_lock(&chain, head_of(scope, mode, &id))) {
		count_lost_begin(scope, CPT_LOST_BUSY);
		return;
	}
	buffer = cpt_table_buffer(&scope->sink.table);
	older = find_slot(mode, chain.first, &id);
	if (unlikely(older) && !settle_repeat(scope, mode, hit, &chain, older, buffer))
		goto unlock;

	local64_inc(&buffer->stats.hits);
	slot = cpt_open_take(&scope->open);
	if (unlikely(!slot)) {
		local64_inc(&buffer->stats.lost[CPT_LOST_FULL]);
		if (older && scope->again == CPT_AGAIN_NEST && !pairs_calls(mode))
			older->skipped++;
		goto unlock;
	}
	local64_inc(&buffer->stats.opened);
	slot->task = id.task;
	slot->context = id.context;
	slot->skipped = 0;
	slot->switches = switch_count(mode, id.task);
	if (pairs_calls(mode)) {
		slot->call = hit->call;
		hit->wants_return = true;
	}
	if (!mode.is_bare)
		store_values(scope, slot, &id, scratch, values);
	cpt_chain_link(&chain, slot);

	slot->start = cpt_clock_read();
	if (!mode.is_bare && scope->counters) {
		struct cpt_meter reading;

		if (scope->switches.handler)
			cpt_mark_metered(id.task, 1);
		*cpt_meter_of(scope, slot) = (struct cpt_meter){};
		read_meter(scope, hit, id.task, slot->start, &reading);
		cpt_meter_add(cpt_meter_of(scope, slot), &reading, scope->counters, -1);
	}
unlock:
	cpt_chain_unlock(&chain);
}

/* True too if only the end can tell. */
static __always_inline bool passes_at_begin(const struct cpt_condition *filter,
					    const struct cpt_hit *hit, struct cpt_scratch *scratch)
{
	bool passes = true;

	if (filter->at_end)
		cpt_condition_begin(filter, hit, scratch);
	else
		passes = cpt_condition_holds(filter, hit, scratch, NULL);
	return unlikely(scratch->unread) ? cpt_condition_defer(filter, hit, scratch) : passes;
}

static void begin_any(struct cpt_listener *listener, struct cpt_hit *hit)
{
	struct cpt_scope *scope = container_of(listener, struct cpt_scope,
					       sink.listeners[CPT_BEGIN]);
	const struct cpt_condition *filter = &scope->sink.plan->filter;
	struct cpt_scratch *scratch = cpt_scratch_get();
	const struct cpt_plan *plan = scope->sink.plan;
	struct begin_values values = {};

	if (unlikely(!scratch)) {
		count_lost_begin(scope, cpt_scratch_loss());
		skip_begin(scope, hit, NULL);
		return;
	}
	scratch->unread = 0;
	if (filter->count && !passes_at_begin(filter, hit, scratch)) {
		struct cpt_buffer *buffer = cpt_table_buffer(&scope->sink.table);

		local64_inc(&buffer->stats.hits);
		local64_inc(&buffer->stats.filtered);
		skip_begin(scope, hit, scratch);
		goto out;
	}
	values.key_words = cpt_key_build(&plan->keys, false, hit, scratch, scratch->key);
	values.unreadable = cpt_plan_fetch_sums(plan, false, hit, scratch, values.sums);
	open_scope(scope, mode_of(scope), hit, scratch, &values);
out:
	cpt_scratch_put(scratch);
}

/* The open scope of the @call that returns, or NULL. */
static __always_inline struct cpt_slot *find_call(struct cpt_scope *scope, struct mode mode,
						  struct cpt_chain *chain,
						  const struct identity *id, unsigned long call,
						  struct cpt_buffer *buffer)
{
	struct cpt_slot *slot = chain->first;

	while (slot && (slot->task != id->task || slot->call != call ||
			(mode.pairing == CPT_BY_GOROUTINE && slot->context != id->context)))
		slot = slot->next;
	if (unlikely(slot != chain->first) && slot)
		drop_inner(scope, mode, chain, slot, buffer);
	return slot;
}

/* Gives the slot that this end closes, now the caller's own, and the buffer that it goes to. */
static __always_inline struct cpt_slot *close_scope(struct cpt_scope *scope, struct mode mode,
						    const struct cpt_hit *hit,
						    struct cpt_scratch *scratch,
						    struct cpt_buffer **buffer)
{
	struct cpt_chain chain;
	struct cpt_slot *slot;
	struct identity id;

	identify(scope, mode, CPT_END, hit, scratch, &id);
	if (!cpt_chain_lock(&chain, head_of(scope, mode, &id))) {
		local64_inc(&cpt_table_buffer(&scope->sink.table)->stats.dropped_ends);
		return NULL;
	}
	*buffer = cpt_table_buffer(&scope->sink.table);
	slot = pairs_calls(mode) ? find_call(scope, mode, &chain, &id, hit->call, *buffer) :
				   find_slot(mode, chain.first, &id);
	if (unlikely(!slot)) {
		if (!scope->shares_ends)
			local64_inc(&(*buffer)->stats.unmatched);
	} else if (!pairs_calls(mode) && unlikely(slot->skipped)) {
		slot->skipped--;
		slot = NULL;
	} else {
		close_slot(scope, mode, &chain, slot, *buffer);
	}
	cpt_chain_unlock(&chain);
	return slot;
}

/* All that is known without an end. The rest is marked as unmeasured. */
void cpt_scope_fill_entry(const struct cpt_scope *scope, const struct cpt_slot *slot, u64 now,
			  struct cpt_entry *entry)
{
	const struct cpt_keys *sums = &scope->sink.plan->sums;

	entry->key = slot->words + scope->key_at;
	entry->key_words = slot->key_words;
	entry->values[0] = cpt_slot_age(slot, now);
	entry->unmeasured = slot->unreadable << 1 | ~0U << cpt_first_counter_stat(scope);
	for (unsigned int i = 0; i < sums->count; i++) {
		entry->values[1 + i] = slot->words[scope->sums_at + i];
		entry->unmeasured |= sums->values[i].at_end << (1 + i);
	}
}

static void add_counters(const struct cpt_scope *scope, struct cpt_meter *meter,
			 const struct cpt_meter *reading, struct cpt_entry *entry)
{
	unsigned int stat = cpt_first_counter_stat(scope), counters = scope->counters;

	/* An end can fall between the scheduler's tracepoint and the switch itself. */
	cpt_meter_add(meter, reading, meter->on_cpu ? counters : counters & ~CPT_CPU_COUNTERS, 1);
	for (int counter = 0; counter < CPT_NR_COUNTERS; counter++) {
		if (!(scope->wanted & BIT(counter)))
			continue;
		entry->values[stat] = counter == CPT_CPU_TIME ?
				      cpt_clock_to_ns(meter->values[counter]) :
				      meter->values[counter];
		if (counters & ~meter->unmeasured & BIT(counter))
			entry->unmeasured &= ~BIT(stat);
		stat++;
	}
}

static bool was_switched(const struct cpt_scope *scope, const struct cpt_slot *slot)
{
	if (scope->pairing == CPT_BY_SUBJECT)
		return scope->kind == CPT_SCOPE_OFF_CPU;
	return (slot->task == current || scope->pairing == CPT_BY_GOROUTINE) &&
	       slot->switches != switch_count(mode_of(scope), current);
}

/* Bring a closed slot to what its begin would have stored, had its strings been in memory. */
static noinline void reread_strings(const struct cpt_scope *scope, struct cpt_scratch *scratch,
				    struct cpt_slot *slot)
{
	const struct cpt_plan *plan = scope->sink.plan;
	u64 *key = slot->words + scope->key_at;

	if (slot->unread & CPT_UNREAD_FILTER)
		cpt_condition_reread(&plan->filter, scratch,
				     (unsigned long *)slot->words + scope->verdicts_at);
	if (slot->unread & CPT_UNREAD_KEY) {
		slot->key_words = cpt_key_reread(&plan->keys, key, scratch, scratch->key);
		cpt_copy_words(key, scratch->key, slot->key_words);
	}
}

static void record_call(const struct cpt_scope *scope, struct cpt_hit *hit,
			struct cpt_scratch *scratch, struct cpt_slot *slot,
			struct cpt_buffer *buffer, const struct cpt_meter *reading)
{
	const unsigned long *verdicts = (const unsigned long *)slot->words + scope->verdicts_at;
	const struct cpt_plan *plan = scope->sink.plan;
	bool is_decided_here = plan->filter.at_end;
	struct cpt_entry entry __uninitialized;

	if (unlikely(slot->unread)) {
		reread_strings(scope, scratch, slot);
		is_decided_here |= !!(slot->unread & CPT_UNREAD_FILTER);
	}
	cpt_scope_fill_entry(scope, slot, reading->values[CPT_CPU_TIME], &entry);
	hit->time_ns = entry.values[0];
	if (is_decided_here && !cpt_condition_holds(&plan->filter, hit, scratch, verdicts)) {
		local64_inc(&buffer->stats.filtered);
		return;
	}
	if (scope->has_end_keys) {
		cpt_copy_words(scratch->key, entry.key, entry.key_words);
		entry.key = scratch->key;
		entry.key_words += cpt_key_build(&plan->keys, true, hit, scratch,
						 scratch->key + entry.key_words);
	}
	if (plan->sums.count) {
		entry.unmeasured &= ~GENMASK(plan->sums.count, 1) | slot->unreadable << 1;
		entry.unmeasured |= cpt_plan_fetch_sums(plan, true, hit, scratch,
							entry.values + 1) << 1;
	}
	if (scope->counters)
		add_counters(scope, cpt_meter_of(scope, slot), reading, &entry);
	entry.switched = was_switched(scope, slot);
	cpt_buffer_add(buffer, &scope->sink.table.layout, &entry);
}

/* The clock and the counters are read first, to leave this work out of the scope. */
static void end_any(struct cpt_listener *listener, struct cpt_hit *hit)
{
	struct cpt_scope *scope = container_of(listener, struct cpt_scope, sink.listeners[CPT_END]);
	struct cpt_meter reading __uninitialized;
	u64 now = cpt_clock_read();
	struct cpt_scratch *scratch;
	struct cpt_buffer *buffer;
	struct cpt_slot *slot;

	reading.values[CPT_CPU_TIME] = now;
	/* Reading a counter can itself be a hit, which the scratch keeps from recursing. */
	scratch = cpt_scratch_get();
	if (scratch && scope->counters)
		read_meter(scope, hit, current, now, &reading);
	if (unlikely(!scratch) && scope->pairing == CPT_BY_MATCH) {
		local64_inc(&cpt_table_buffer(&scope->sink.table)->stats.dropped_ends);
		return;
	}
	slot = close_scope(scope, mode_of(scope), hit, scratch, &buffer);
	if (slot) {
		if (likely(scratch))
			record_call(scope, hit, scratch, slot, buffer, &reading);
		else
			local64_inc(&buffer->stats.lost[cpt_scratch_loss()]);
		cpt_open_give(&scope->open, slot);
	}
	if (likely(scratch))
		cpt_scratch_put(scratch);
}

static __always_inline void begin_bare(struct cpt_listener *listener, struct cpt_hit *hit,
				       enum cpt_pairing pairing)
{
	open_scope(container_of(listener, struct cpt_scope, sink.listeners[CPT_BEGIN]),
		   (struct mode){ pairing, true }, hit, NULL, NULL);
}

static __always_inline void end_bare(struct cpt_listener *listener, const struct cpt_hit *hit,
				     enum cpt_pairing pairing)
{
	struct cpt_scope *scope = container_of(listener, struct cpt_scope, sink.listeners[CPT_END]);
	u64 now = cpt_clock_read();
	struct cpt_buffer *buffer;
	struct cpt_slot *slot;

	slot = close_scope(scope, (struct mode){ pairing, true }, hit, NULL, &buffer);
	if (likely(slot)) {
		cpt_buffer_add_time(buffer, cpt_slot_age(slot, now),
				    slot->switches != cpt_switches_of(current));
		cpt_open_give(&scope->open, slot);
	}
}

static void begin_bare_pair(struct cpt_listener *listener, struct cpt_hit *hit)
{
	begin_bare(listener, hit, CPT_BY_TASK);
}

static void end_bare_pair(struct cpt_listener *listener, struct cpt_hit *hit)
{
	end_bare(listener, hit, CPT_BY_TASK);
}

static void begin_bare_call(struct cpt_listener *listener, struct cpt_hit *hit)
{
	begin_bare(listener, hit, CPT_BY_CALL);
}

static void end_bare_call(struct cpt_listener *listener, struct cpt_hit *hit)
{
	end_bare(listener, hit, CPT_BY_CALL);
}

void cpt_scope_choose_handlers(struct cpt_scope *scope)
{
	struct cpt_listener *listeners = scope->sink.listeners;
	const struct cpt_plan *plan = scope->sink.plan;
	bool is_bare = !plan->keys.count && !plan->sums.count && !plan->filter.count &&
		       !scope->wanted;

	listeners[CPT_BEGIN].handler = begin_any;
	listeners[CPT_END].handler = end_any;
	if (is_bare && scope->pairing == CPT_BY_CALL) {
		listeners[CPT_BEGIN].handler = begin_bare_call;
		listeners[CPT_END].handler = end_bare_call;
	} else if (is_bare && scope->pairing == CPT_BY_TASK &&
		   scope->kind == CPT_SCOPE_TRACEPOINTS) {
		listeners[CPT_BEGIN].handler = begin_bare_pair;
		listeners[CPT_END].handler = end_bare_pair;
		listeners[CPT_BEGIN].ignores_hit = true;
		listeners[CPT_END].ignores_hit = true;
	}
}
