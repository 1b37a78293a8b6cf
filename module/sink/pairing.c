// SPDX-License-Identifier: GPL-2.0
/* The less usual things that happen in the chains of open scopes. */
#include "pairing.h"

static void drop_slot(struct cpt_scope *scope, struct cpt_chain *chain, struct cpt_slot *slot,
		      struct cpt_buffer *buffer, enum cpt_loss loss)
{
	cpt_close_slot(scope, chain, slot, buffer);
	local64_inc(&buffer->stats.lost[loss]);
	cpt_open_give(&scope->open, slot);
}

/* Close a slot of a locked chain as lost. */
void cpt_scope_drop(struct cpt_scope *scope, struct cpt_chain *chain, struct cpt_slot *slot,
		    enum cpt_loss loss)
{
	drop_slot(scope, chain, slot, cpt_member_buffer(cpt_slot_member(scope, slot)), loss);
}

void cpt_scope_lose_begin(const struct cpt_member *member, enum cpt_loss loss)
{
	struct cpt_buffer *buffer = cpt_member_buffer(member);

	local64_inc(&buffer->stats.hits);
	local64_inc(&buffer->stats.lost[loss]);
}

/* Where scopes nest, the end of a begin that opened nothing must not close the one around it. */
void cpt_scope_skip(struct cpt_scope *scope, const struct cpt_identity *id)
{
	unsigned long *head = cpt_head_of(scope, id);
	struct cpt_chain chain;
	struct cpt_slot *outer;

	if (!READ_ONCE(*head) || !cpt_chain_lock(&chain, head))
		return;
	outer = cpt_find_slot(chain.first, id);
	if (outer)
		outer->skipped++;
	cpt_chain_unlock(&chain);
}

/* Abandon the scopes that began inside @slot. Its call is over, so they will never return. */
void cpt_scope_drop_inner(struct cpt_scope *scope, struct cpt_chain *chain,
			  const struct cpt_slot *slot, struct cpt_buffer *buffer)
{
	struct cpt_identity id = { CPT_BY_CALL, slot->task, slot->context };
	struct cpt_slot *inner;

	while ((inner = cpt_find_slot(chain->first, &id)) != slot)
		drop_slot(scope, chain, inner, buffer, CPT_LOST_ABANDONED);
}

/*
 * The open scope that stands where the new @call does on the stack, or NULL. Its
 * call was left without a return, by an exception or longjmp(). The search starts
 * at the newest scope, @slot, and ends at the first that can be a caller.
 */
static struct cpt_slot *find_left_call(struct cpt_slot *slot, unsigned long call)
{
	struct cpt_identity id = { CPT_BY_CALL, slot->task, slot->context };

	call &= CPT_CALL_POSITION;
	while (slot && (slot->call & CPT_CALL_POSITION) < call)
		slot = cpt_find_slot(slot->next, &id);
	return slot && (slot->call & CPT_CALL_POSITION) == call ? slot : NULL;
}

/* Says whether the begin goes on to open a slot. */
bool cpt_scope_settle_repeat(struct cpt_scope *scope, const struct cpt_hit *hit,
			     struct cpt_chain *chain, struct cpt_slot *older,
			     struct cpt_buffer *buffer)
{
	struct cpt_slot *left = cpt_pairs_calls(scope->pairing) ?
				find_left_call(older, hit->call) : NULL;

	/* A preempted task can be woken too, and is still waiting since the first time. */
	if (scope->pairing == CPT_BY_SUBJECT && hit->may_repeat)
		return false;
	if (left) {
		cpt_scope_drop_inner(scope, chain, left, buffer);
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

void cpt_scope_start_meter(const struct cpt_scope *scope, const struct cpt_hit *hit,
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

/* The chain has no slot with the identity of @local, so its place there does not matter. */
void cpt_scope_spill(struct cpt_locals *locals, const struct cpt_slot *local)
{
	struct cpt_scope *scope = container_of(locals, struct cpt_scope, locals);
	struct cpt_slot *slot = cpt_open_take(&scope->open);
	struct cpt_buffer *buffer;
	struct cpt_chain chain;

	if (slot && cpt_chain_lock(&chain, cpt_task_head(scope, local->task))) {
		/* A reader takes the slot for free while its head is NULL, as in @local. */
		*slot = *local;
		cpt_copy_words(slot->words, local->words, scope->key_at + local->key_words);
		cpt_chain_link(&chain, slot);
		cpt_chain_unlock(&chain);
		return;
	}
	buffer = cpt_member_buffer(cpt_slot_member(scope, local));
	local64_inc(&buffer->stats.closed);
	local64_inc(&buffer->stats.lost[slot ? CPT_LOST_BUSY : CPT_LOST_FULL]);
	if (slot)
		cpt_open_give(&scope->open, slot);
}
