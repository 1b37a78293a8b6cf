// SPDX-License-Identifier: GPL-2.0
/* What a scope's open slots do for other events: answering inside(), and keeping entry values. */
#include "../value/entry.h"
#include "scope.h"
#include "scope_service.h"

static struct cpt_scope *scope_of(const struct cpt_sink *sink)
{
	return container_of(sink, struct cpt_scope, sink.base);
}

/* A stopped scope keeps its slots, but has not seen their ends. */
static bool is_inside(const struct cpt_inside *inside, const struct task_struct *task)
{
	const struct cpt_scope *scope = container_of(inside, const struct cpt_scope, inside);
	const struct cpt_local *local = raw_cpu_ptr(scope->locals.cpu);
	unsigned long *head = cpt_task_head(scope, task);
	const struct cpt_slot *slot;
	struct cpt_chain chain;

	if (READ_ONCE(scope->stopped_at))
		return false;
	if (scope->locals.cpu && READ_ONCE(local->state) == CPT_LOCAL_OPEN &&
	    READ_ONCE(local->slot.task) == task)
		return true;
	/* An interrupt that spills the local slot has done so by now, or does it later. */
	barrier();
	if (!READ_ONCE(*head))
		return false;
	if (!cpt_chain_lock(&chain, head)) {
		local64_inc(&cpt_member_buffer(&scope->sink.table.own)->stats.dropped_ends);
		return false;
	}
	for (slot = chain.first; slot && slot->task != task;)
		slot = slot->next;
	cpt_chain_unlock(&chain);
	return slot;
}

/* Gives NULL unless @sink is one scope that begins and ends on a task. It lasts as @sink does. */
const struct cpt_inside *cpt_sink_inside(struct cpt_sink *sink)
{
	struct cpt_scope *scope = scope_of(sink);

	if (sink->ops != &cpt_scope_sink ||
	    (scope->pairing != CPT_BY_TASK && scope->pairing != CPT_BY_CALL))
		return NULL;
	return &scope->inside;
}

/* Takes the place of the program that would fill a row. */
static long pass_return(void *output, unsigned long given_hit, unsigned long scratch,
			void *given_entry, struct task_struct *task)
{
	struct cpt_buffer *buffer = output;
	struct cpt_scope *scope = container_of(buffer->member, struct cpt_scope, sink.table.own);
	const struct cpt_entry *entry = given_entry;
	struct cpt_hit *hit = (struct cpt_hit *)given_hit;

	hit->entry_values = entry->saved;
	cpt_fanout_emit(&scope->returns, hit);
	return (long)&buffer->stats.logged;
}

/* With @entry_values, which outlive its hits, the scope only saves those and passes returns on. */
int cpt_scope_serve(struct cpt_scope *scope, const struct cpt_entry_value *entry_values)
{
	scope->inside.test = is_inside;
	if (!entry_values)
		return 0;
	scope->sink.plan.entry_values = entry_values;
	scope->sink.plan.saved_words = entry_values->at + entry_values->words;
	scope->sink.program = (struct cpt_program){ pass_return, CPT_NEEDS_HIT };
	return cpt_fanout_init(&scope->returns);
}

/* Of a scope that keeps entry values: where the returns come, with those. */
struct cpt_fanout *cpt_sink_returns(struct cpt_sink *sink)
{
	return &scope_of(sink)->returns;
}

/* Of a scope that is never reset: the calls that it could not follow. */
u64 cpt_sink_unseen(const struct cpt_sink *sink)
{
	enum cpt_scope_kind kind = scope_of(sink)->kind;
	/* Only a user function can return unseen. */
	bool with_abandoned = kind == CPT_SCOPE_USER_CALL || kind == CPT_SCOPE_GO_CALL;
	unsigned int cpu;
	u64 total = 0;

	for_each_possible_cpu(cpu) {
		struct cpt_stats *stats = &per_cpu_ptr(sink->member->banks[CPT_ACTIVE], cpu)->stats;

		total += local64_read(&stats->dropped_ends);
		for (int loss = 0; loss < CPT_NR_LOSSES; loss++)
			if (loss != CPT_LOST_STOPPED &&
			    (with_abandoned || (loss != CPT_LOST_ABANDONED &&
						loss != CPT_LOST_REPLACED)))
				total += local64_read(&stats->lost[loss]);
	}
	return total;
}
