/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairing begins with ends in the chains that all CPUs share. Both choose their buffer
 * while they hold the slot's chain. An end then never sees an older buffer than its begin
 * did, so the counters of every interval balance although CPUs see a reset at different moments.
 *
 * All of it runs in any context, with preemption off. A caller that passes a constant
 * for scope->pairing gets only the code for that kind.
 */
#ifndef CPT_PAIRING_H
#define CPT_PAIRING_H

#include "../lib/compat.h"
#include "scope.h"

/* What a begin and its end have in common. */
struct cpt_identity {
	enum cpt_pairing pairing;
	const struct task_struct *task;
	u64 context;
	const struct cpt_member *member;
	unsigned int match_words;
	u64 *match;
};

/* What a begin has taken, on its way into a slot. */
struct cpt_begin_values {
	const u64 *saved;		/* the key follows */
	unsigned int key_words;
	u8 unread;
};

void cpt_scope_lose_begin(const struct cpt_member *member, enum cpt_loss loss);
void cpt_scope_skip(struct cpt_scope *scope, const struct cpt_identity *id);
void cpt_scope_spill(struct cpt_locals *locals, const struct cpt_slot *local);
void cpt_scope_drop(struct cpt_scope *scope, struct cpt_chain *chain, struct cpt_slot *slot,
		    enum cpt_loss loss);
void cpt_scope_drop_inner(struct cpt_scope *scope, struct cpt_chain *chain,
			  const struct cpt_slot *slot, struct cpt_buffer *buffer);
bool cpt_scope_settle_repeat(struct cpt_scope *scope, const struct cpt_hit *hit,
			     struct cpt_chain *chain, struct cpt_slot *older,
			     struct cpt_buffer *buffer);
void cpt_scope_start_meter(const struct cpt_scope *scope, const struct cpt_hit *hit,
			   struct cpt_slot *slot);

static __always_inline unsigned long *cpt_head_of(const struct cpt_scope *scope,
						  const struct cpt_identity *id)
{
	u64 hash;

	if (id->pairing == CPT_BY_GOROUTINE)
		return cpt_tid_head(scope, current->tgid,
				    id->context * CPT_HASH_FACTOR >> 32 &
				    (cpt_chains_per_task(scope) - 1));
	if (id->pairing != CPT_BY_MATCH)
		return cpt_task_head(scope, id->task);
	hash = cpt_hash_words(scope->seed, id->match, id->match_words);
	if (!scope->sink.plan.matches_task)
		return cpt_open_head(&scope->open, hash);
	return cpt_tid_head(scope, id->match[0], (hash >> 32) & (cpt_chains_per_task(scope) - 1));
}

/* The newest open scope with this identity, from @slot on. */
static __always_inline struct cpt_slot *cpt_find_slot(struct cpt_slot *slot,
						      const struct cpt_identity *id)
{
	for (; slot; slot = slot->next) {
		if (id->pairing == CPT_BY_MATCH ?
		    cpt_words_equal(slot->words, id->match, id->match_words) :
		    slot->task == id->task && slot->context == id->context)
			break;
	}
	return slot;
}

static __always_inline void cpt_close_slot(const struct cpt_scope *scope, struct cpt_chain *chain,
					   struct cpt_slot *slot, struct cpt_buffer *buffer)
{
	cpt_chain_unlink(chain, slot);
	local64_inc(&buffer->stats.closed);
	if (scope->switches.handler)
		cpt_mark_metered(slot->task, -1);
}

/* The clock and the counters are read as late as can be, to leave this work out of the scope. */
static __always_inline void cpt_scope_open(struct cpt_scope *scope, struct cpt_hit *hit,
					   const struct cpt_identity *id,
					   const struct cpt_begin_values *values)
{
	struct cpt_slot *slot, *older;
	struct cpt_buffer *buffer;
	struct cpt_chain chain __uninitialized;

	if (!cpt_chain_lock(&chain, cpt_head_of(scope, id))) {
		cpt_scope_lose_begin(id->member, CPT_LOST_BUSY);
		return;
	}
	buffer = cpt_member_buffer(id->member);
	older = cpt_find_slot(chain.first, id);
	if (unlikely(older) && !cpt_scope_settle_repeat(scope, hit, &chain, older, buffer))
		goto unlock;

	local64_inc(&buffer->stats.hits);
	slot = cpt_open_take(&scope->open);
	if (unlikely(!slot)) {
		local64_inc(&buffer->stats.lost[CPT_LOST_FULL]);
		if (older && scope->again == CPT_AGAIN_NEST && !cpt_pairs_calls(id->pairing))
			older->skipped++;
		goto unlock;
	}
	local64_inc(&buffer->stats.opened);
	slot->task = id->task;
	slot->context = id->context;
	slot->skipped = 0;
	slot->switches = cpt_switch_count(id->pairing, id->task);
	slot->key_words = values->key_words;
	slot->unread = values->unread;
	if (cpt_pairs_calls(id->pairing)) {
		slot->call = hit->call;
		hit->wants_return = true;
	}
	cpt_copy_words(slot->words, id->match, id->match_words);
	cpt_copy_words(slot->words + scope->saved_at, values->saved,
		       scope->sink.plan.saved_words + values->key_words);
	cpt_chain_link(&chain, slot);

	slot->start = cpt_clock_read();
	if (scope->counters)
		cpt_scope_start_meter(scope, hit, slot);
unlock:
	cpt_chain_unlock(&chain);
}

/* The open scope of the @call that returns, or NULL. */
static __always_inline struct cpt_slot *cpt_find_call(struct cpt_scope *scope,
						      struct cpt_chain *chain,
						      const struct cpt_identity *id,
						      unsigned long call, struct cpt_buffer *buffer)
{
	struct cpt_slot *slot = chain->first;

	while (slot && (slot->task != id->task || slot->call != call ||
			(slot->context ^ id->context) >>
			(id->pairing == CPT_BY_GOROUTINE ? 0 : 32)))
		slot = slot->next;
	if (unlikely(slot != chain->first) && slot)
		cpt_scope_drop_inner(scope, chain, slot, buffer);
	return slot;
}

/* Gives the slot that this end closes, now the caller's own, and the buffer that it goes to. */
static __always_inline struct cpt_slot *cpt_scope_close(struct cpt_scope *scope,
							const struct cpt_hit *hit,
							const struct cpt_identity *id,
							struct cpt_buffer **buffer)
{
	unsigned long *head = cpt_head_of(scope, id);
	struct cpt_chain chain __uninitialized;
	struct cpt_slot *slot;

	/* Most ends may belong to begins that were filtered out. They write nothing shared. */
	if (!READ_ONCE(*head)) {
		if (!scope->shares_ends)
			local64_inc(&cpt_member_buffer(id->member)->stats.unmatched);
		return NULL;
	}
	if (!cpt_chain_lock(&chain, head)) {
		local64_inc(&cpt_member_buffer(id->member)->stats.dropped_ends);
		return NULL;
	}
	*buffer = cpt_member_buffer(id->member);
	slot = cpt_pairs_calls(id->pairing) ? cpt_find_call(scope, &chain, id, hit->call, *buffer) :
					cpt_find_slot(chain.first, id);
	if (unlikely(!slot)) {
		if (!scope->shares_ends)
			local64_inc(&(*buffer)->stats.unmatched);
	} else if (unlikely(slot->skipped)) {
		slot->skipped--;
		slot = NULL;
	} else {
		cpt_close_slot(scope, &chain, slot, *buffer);
	}
	cpt_chain_unlock(&chain);
	return slot;
}

#endif
