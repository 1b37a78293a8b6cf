/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of a scope share: scope_*.c and pairing.c. */
#ifndef CPT_SCOPE_H
#define CPT_SCOPE_H

#include "clock.h"
#include "counters.h"
#include "local.h"
#include "table_sink.h"
#include "watch.h"

enum cpt_pairing {
	CPT_BY_TASK,		/* and by context, so that interrupts stay apart */
	CPT_BY_CALL,
	CPT_BY_GOROUTINE,	/* and by call; a slot's task is the leader of the process */
	CPT_BY_SUBJECT,
	CPT_BY_MATCH,
};

/* Constant while it runs, but for the slots and the buffers. */
struct cpt_scope {
	struct cpt_table_sink sink;
	struct cpt_program begin, match[2];
	struct cpt_open open;
	struct cpt_locals locals;
	enum cpt_scope_kind kind;
	enum cpt_pairing pairing;
	enum cpt_again again;
	bool has_begin_values;		/* a filter, a key or something to save */
	bool begin_needs_scratch, closing_needs_scratch;
	bool shares_ends;		/* with other tasks or functions, so none is unmatched */
	unsigned int wanted, counters;	/* those asked for, and those that can be read */
	u64 seed;

	/* Where the parts of slot->words start. The match key comes first. */
	unsigned int meter_at, saved_at, key_at;

	struct cpt_inside inside;
	struct cpt_fanout returns;	/* with plan.entry_values: gets the ends */

	struct cpt_watch deaths, switches;
	u64 stopped_at;			/* 0 while running */

	struct cpt_hit_work growth;	/* of @open */
	struct mutex growth_lock;	/* covers @joined; taken before a source's locks */
	struct list_head joined;	/* the members whose sources have to grow with it */
	bool is_at_cap;			/* growth found no memory. Not locked */
};

static __always_inline bool cpt_pairs_calls(enum cpt_pairing pairing)
{
	return pairing == CPT_BY_CALL || pairing == CPT_BY_GOROUTINE;
}

static __always_inline struct cpt_member *cpt_slot_member(const struct cpt_scope *scope,
							  const struct cpt_slot *slot)
{
	return cpt_member_of(&scope->sink.table, slot->words + scope->key_at);
}

static __always_inline u64 cpt_slot_age(const struct cpt_slot *slot, u64 now)
{
	return cpt_clock_to_ns(now - slot->start);
}

static __always_inline unsigned long *cpt_task_head(const struct cpt_scope *scope,
						    const struct task_struct *task)
{
	return cpt_open_head(&scope->open, (unsigned long)task * CPT_HASH_FACTOR);
}

/*
 * The scopes of one task under match=, or of one Go process, lie in so many chains,
 * which its death searches. The square root of all keeps that search and the chains short.
 */
static inline unsigned int cpt_chains_per_task(const struct cpt_scope *scope)
{
	return 1U << (64 - scope->open.hash_shift) / 2;
}

static inline unsigned long *cpt_tid_head(const struct cpt_scope *scope, u64 tid, unsigned int nth)
{
	return cpt_open_head(&scope->open, (tid << 16 | nth) * CPT_HASH_FACTOR);
}

static __always_inline struct cpt_meter *cpt_meter_of(const struct cpt_scope *scope,
						      struct cpt_slot *slot)
{
	return (struct cpt_meter *)(slot->words + scope->meter_at);
}

/* Changes when the scope's task is switched out, or its goroutine moves to another thread. */
static __always_inline unsigned long cpt_switch_count(enum cpt_pairing pairing,
						      const struct task_struct *task)
{
	if (pairing == CPT_BY_GOROUTINE)
		return (unsigned long)current + cpt_switches_of(current);
	return cpt_switches_of(task);
}

/* All that is known without an end, but for the sums and the counters. */
static __always_inline void cpt_scope_fill_entry(const struct cpt_scope *scope,
						 struct cpt_slot *slot, u64 now,
						 struct cpt_entry *entry)
{
	entry->key = slot->words + scope->key_at;
	entry->saved = slot->words + scope->saved_at;
	entry->key_words = slot->key_words;
	entry->unmeasured = 0;
	entry->values[0] = cpt_slot_age(slot, now);
}

/* Stat 0 is the time, then come the sums, then the counters that were asked for. */
static inline unsigned int cpt_first_counter_stat(const struct cpt_scope *scope)
{
	return 1 + scope->sink.plan.sums.count;
}

/* scope_hit.c */
void cpt_scope_choose_handlers(struct cpt_scope *scope);

/* scope_tasks.c */
void cpt_scope_split(struct cpt_scope *scope);
void cpt_scope_on_death(struct cpt_watch *watch, const struct task_struct *task, bool arrives);
void cpt_scope_on_switch(struct cpt_watch *watch, const struct task_struct *task, bool arrives);

#endif
