// SPDX-License-Identifier: GPL-2.0
/*
 * Pairing begins with ends in the chains that all CPUs share. Both choose their buffer
 * while they hold the slot's chain. An end then never sees an older buffer than its begin
 * did, so the counters of every interval balance although CPUs see a reset at different moments.
 */
#include "pairing.h"

static __always_inline unsigned long *head_of(const struct cpt_scope *scope,
					      const struct cpt_identity *id)
{
	u64 hash;

	if (scope->pairing == CPT_BY_GOROUTINE)
		return cpt_tid_head(scope, current->tgid,
				    id->context * CPT_HASH_FACTOR >> 32 &
				    (cpt_chains_per_task(scope) - 1));
	if (scope->pairing != CPT_BY_MATCH)
		return cpt_task_head(scope, id->task);
	hash = cpt_hash_words(scope->seed, id->match, id->match_words);
	if (!scope->sink.plan.matches_task)
		return cpt_open_head(&scope->open, hash);
	return cpt_tid_head(scope, id->match[0], (hash >> 32) & (cpt_chains_per_task(scope) - 1));
}

/* The newest open scope with this identity, from @slot on. */
static __always_inline struct cpt_slot *find_slot(struct cpt_slot *slot,
						  const struct cpt_identity *id)
{
	for (; slot; slot = slot->next) {
		if (id->match_words ? cpt_words_equal(slot->words, id->match, id->match_words) :
				      slot->task == id->task && slot->context == id->context)
			break;
	}
	return slot;
}

static __always_inline void close_slot(const struct cpt_scope *scope, struct cpt_chain *chain,
				       struct cpt_slot *slot, struct cpt_buffer *buffer)
{
	cpt_chain_unlink(chain, slot);
	local64_inc(&buffer->stats.closed);
	if (scope->switches.handler)
		cpt_mark_metered(slot->task, -1);
}

static void drop_slot(struct cpt_scope *scope, struct cpt_chain *chain, struct cpt_slot *slot,
		      struct cpt_buffer *buffer, enum cpt_loss loss)
{
	close_slot(scope, chain, slot, buffer);
	local64_inc(&buffer->stats.lost[loss]);
	cpt_open_give(&scope->open, slot);
}

/* Close a slot of a locked chain as lost. */
void cpt_scope_drop(struct cpt_scope *scope, struct cpt_chain *chain, struct cpt_slot *slot,
		    enum cpt_loss loss)
{
	drop_slot(scope, chain, slot, cpt_table_buffer(&scope->sink.table), loss);
}

void cpt_scope_lose_begin(const struct cpt_scope *scope, enum cpt_loss loss)
{
	struct cpt_buffer *buffer = cpt_table_buffer(&scope->sink.table);

	local64_inc(&buffer->stats.hits);
	local64_inc(&buffer->stats.lost[loss]);
}

/* Where scopes nest, the end of a begin that opened nothing must not close the one around it. */
void cpt_scope_skip(struct cpt_scope *scope, const struct cpt_identity *id)
{
	unsigned long *head = head_of(scope, id);
	struct cpt_chain chain;
	struct cpt_slot *outer;

	if (!READ_ONCE(*head) || !cpt_chain_lock(&chain, head))
		return;
	outer = find_slot(chain.first, id);
	if (outer)
		outer->skipped++;
	cpt_chain_unlock(&chain);
}

/* Abandon the scopes that began inside @slot. Its call is over, so they will never return. */
static noinline void drop_inner(struct cpt_scope *scope, struct cpt_chain *chain,
				const struct cpt_slot *slot, struct cpt_buffer *buffer)
{
	struct cpt_identity id = { slot->task, slot->context };
	struct cpt_slot *inner;

	while ((inner = find_slot(chain->first, &id)) != slot)
		drop_slot(scope, chain, inner, buffer, CPT_LOST_ABANDONED);
}

/*
 * The open scope that stands where the new @call does on the stack, or NULL. Its
 * call was left without a return, by an exception or longjmp(). The search starts
 * at the newest scope, @slot, and ends at the first that can be a caller.
 */
static struct cpt_slot *find_left_call(struct cpt_slot *slot, unsigned long call)
{
	struct cpt_identity id = { slot->task, slot->context };

	call &= CPT_CALL_POSITION;
	while (slot && (slot->call & CPT_CALL_POSITION) < call)
		slot = find_slot(slot->next, &id);
	return slot && (slot->call & CPT_CALL_POSITION) == call ? slot : NULL;
}

/* Says whether the begin goes on to open a slot. */
static noinline bool settle_repeat(struct cpt_scope *scope, const struct cpt_hit *hit,
				   struct cpt_chain *chain, struct cpt_slot *older,
				   struct cpt_buffer *buffer)
{
	struct cpt_slot *left = cpt_pairs_calls(scope) ? find_left_call(older, hit->call) : NULL;

	/* A preempted task can be woken too, and is still waiting since the first time. */
	if (scope->pairing == CPT_BY_SUBJECT && hit->may_repeat)
		return false;
	if (left) {
		drop_inner(scope, chain, left, buffer);
		drop_slot(scope, chain, left, buffer, CPT_LOST_ABANDONED);
	} else if (scope->again == CPT_AGAIN_LAST) {
		drop_slot(scope, chain, older, buffer, CPT_LOST_REPLACED);
	} else if (scope->again == CPT_AGAIN_FIRST) {
		local64_inc(&buffer->stats.hits);
		local64_inc(&buffer->stats.lost[CPT_LOST_REPLACED]);
		return false;
	}
	return true;
}

static noinline void start_meter(const struct cpt_scope *scope, const struct cpt_hit *hit,
				 struct cpt_slot *slot)
{
	struct cpt_meter reading;

	if (scope->switches.handler)
		cpt_mark_metered(slot->task, 1);
	*cpt_meter_of(scope, slot) = (struct cpt_meter){};
	cpt_meter_read(&reading, scope->counters, slot->task, slot->start,
		       cpt_hit_context(hit) & NMI_MASK);
	cpt_meter_add(cpt_meter_of(scope, slot), &reading, scope->counters, -1);
}

/* The clock and the counters are read as late as can be, to leave this work out of the scope. */
void cpt_scope_open(struct cpt_scope *scope, struct cpt_hit *hit, const struct cpt_identity *id,
		    const struct cpt_begin_values *values)
{
	struct cpt_slot *slot, *older;
	struct cpt_buffer *buffer;
	struct cpt_chain chain;

	if (!cpt_chain_lock(&chain, head_of(scope, id))) {
		cpt_scope_lose_begin(scope, CPT_LOST_BUSY);
		return;
	}
	buffer = cpt_table_buffer(&scope->sink.table);
	older = find_slot(chain.first, id);
	if (unlikely(older) && !settle_repeat(scope, hit, &chain, older, buffer))
		goto unlock;

	local64_inc(&buffer->stats.hits);
	slot = cpt_open_take(&scope->open);
	if (unlikely(!slot)) {
		local64_inc(&buffer->stats.lost[CPT_LOST_FULL]);
		if (older && scope->again == CPT_AGAIN_NEST && !cpt_pairs_calls(scope))
			older->skipped++;
		goto unlock;
	}
	local64_inc(&buffer->stats.opened);
	slot->task = id->task;
	slot->context = id->context;
	slot->skipped = 0;
	slot->switches = cpt_switch_count(scope, id->task);
	slot->key_words = values->key_words;
	slot->unread = values->unread;
	if (cpt_pairs_calls(scope)) {
		slot->call = hit->call;
		hit->wants_return = true;
	}
	cpt_copy_words(slot->words, id->match, id->match_words);
	cpt_copy_words(slot->words + scope->saved_at, values->saved,
		       scope->sink.plan.saved_words + values->key_words);
	cpt_chain_link(&chain, slot);

	slot->start = cpt_clock_read();
	if (scope->counters)
		start_meter(scope, hit, slot);
unlock:
	cpt_chain_unlock(&chain);
}

/* The chain has no slot with the identity of @local, so its place there does not matter. */
void cpt_scope_spill(struct cpt_locals *locals, const struct cpt_slot *local)
{
	struct cpt_scope *scope = container_of(locals, struct cpt_scope, locals);
	struct cpt_slot *slot = cpt_open_take(&scope->open);
	struct cpt_buffer *buffer;
	struct cpt_chain chain;

	if (slot && cpt_chain_lock(&chain, cpt_task_head(scope, local->task))) {
		slot->begun = local->begun;
		cpt_copy_words(slot->words, local->words, scope->key_at + local->key_words);
		cpt_chain_link(&chain, slot);
		cpt_chain_unlock(&chain);
		return;
	}
	buffer = cpt_table_buffer(&scope->sink.table);
	local64_inc(&buffer->stats.closed);
	local64_inc(&buffer->stats.lost[slot ? CPT_LOST_BUSY : CPT_LOST_FULL]);
	if (slot)
		cpt_open_give(&scope->open, slot);
}

/* The open scope of the @call that returns, or NULL. */
static __always_inline struct cpt_slot *find_call(struct cpt_scope *scope, struct cpt_chain *chain,
						  const struct cpt_identity *id, unsigned long call,
						  struct cpt_buffer *buffer)
{
	struct cpt_slot *slot = chain->first;

	while (slot && (slot->task != id->task || slot->call != call ||
			(scope->pairing == CPT_BY_GOROUTINE && slot->context != id->context)))
		slot = slot->next;
	if (unlikely(slot != chain->first) && slot)
		drop_inner(scope, chain, slot, buffer);
	return slot;
}

/* Gives the slot that this end closes, now the caller's own, and the buffer that it goes to. */
struct cpt_slot *cpt_scope_close(struct cpt_scope *scope, const struct cpt_hit *hit,
				 const struct cpt_identity *id, struct cpt_buffer **buffer)
{
	unsigned long *head = head_of(scope, id);
	struct cpt_chain chain;
	struct cpt_slot *slot;

	/* Ends whose begins were filtered out, or outside the target, may be most. They only read. */
	if (!READ_ONCE(*head)) {
		if (!scope->shares_ends)
			local64_inc(&cpt_table_buffer(&scope->sink.table)->stats.unmatched);
		return NULL;
	}
	if (!cpt_chain_lock(&chain, head)) {
		local64_inc(&cpt_table_buffer(&scope->sink.table)->stats.dropped_ends);
		return NULL;
	}
	*buffer = cpt_table_buffer(&scope->sink.table);
	slot = cpt_pairs_calls(scope) ? find_call(scope, &chain, id, hit->call, *buffer) :
					find_slot(chain.first, id);
	if (unlikely(!slot)) {
		if (!scope->shares_ends)
			local64_inc(&(*buffer)->stats.unmatched);
	} else if (unlikely(slot->skipped)) {
		slot->skipped--;
		slot = NULL;
	} else {
		close_slot(scope, &chain, slot, *buffer);
	}
	cpt_chain_unlock(&chain);
	return slot;
}
