/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a hit to the events that it concerns.
 *
 * A source emits into a fanout. The fanout has one channel for all tasks, and one for
 * each target that an event of that source has. On each CPU a channel has a
 * counter, which plain counts share, and a list of the running listeners.
 */
#ifndef CPT_FANOUT_H
#define CPT_FANOUT_H

#include <linux/percpu.h>

#include "../lib/defer_free.h"
#include "hit.h"

struct cpt_target;

struct cpt_channel_cpu {
	u64 hits;
	struct hlist_head active;	/* of struct cpt_link; RCU, read with preemption off */
	struct cpt_channel *next;		/* in this CPU's chain for the running task */
};

struct cpt_channel {
	struct cpt_channel_cpu __percpu *cpu;
	struct cpt_fanout *fanout;
	const struct cpt_target *target;	/* only compared, never followed */
	struct hlist_node node;
	unsigned int users, running;		/* under the lock in fanout.c */
	struct cpt_deferred deferred;
};

struct cpt_listener {
	/* Runs in any context, with preemption off. */
	void (*handler)(struct cpt_listener *listener, struct cpt_hit *hit);
	bool last;			/* after the channel's other listeners */
	bool ignores_hit;		/* so it may be given none */

	struct cpt_link __percpu *links;
	struct cpt_channel *channel;
	const struct cpumask *cpus;
};

struct cpt_fanout {
	struct cpt_channel all;

	/*
	 * Who gets a hit: NULL if nobody, the only listener if there is one
	 * for all CPUs, else one of the two below. RCU, as the lists are.
	 */
	struct cpt_listener *entry;
	struct cpt_listener to_lists, to_counts;

	/* Written under the lock in fanout.c, like the entry: */
	unsigned int listeners;		/* that are running */
	unsigned int targeted;		/* channels that are running */
};

struct cpt_link {
	struct hlist_node node;
	struct cpt_listener *listener;
};

int cpt_fanout_init(struct cpt_fanout *fanout);
void cpt_fanout_free(struct cpt_fanout *fanout);

struct cpt_channel *cpt_channel_get(struct cpt_fanout *fanout, const struct cpt_target *target);
void cpt_channel_run(struct cpt_channel *channel, bool run);
void cpt_channel_put(struct cpt_channel *channel);

int cpt_listener_join(struct cpt_listener *listener, struct cpt_fanout *fanout,
		      const struct cpt_target *target, const struct cpumask *cpus);
void cpt_listener_run(struct cpt_listener *listener, bool run);
void cpt_listener_leave(struct cpt_listener *listener);
void cpt_listener_free(struct cpt_listener *listener);

void cpt_fanout_emit_for_subject(struct cpt_fanout *fanout, struct cpt_hit *hit);

/* All that plain counts need. Says whether to describe the hit and call cpt_fanout_deliver(). */
static __always_inline bool cpt_fanout_count(struct cpt_fanout *fanout)
{
	this_cpu_inc(fanout->all.cpu->hits);
	return READ_ONCE(fanout->entry);
}

/* Delivers a hit that needs no description, and says whether it did. Preemption must be off. */
static __always_inline bool cpt_fanout_deliver_empty(struct cpt_fanout *fanout)
{
	struct cpt_listener *entry = READ_ONCE(fanout->entry);

	if (!entry || !entry->ignores_hit)
		return false;
	entry->handler(entry, NULL);
	return true;
}

/* Preemption must be off. */
static __always_inline void cpt_fanout_deliver(struct cpt_fanout *fanout, struct cpt_hit *hit)
{
	struct cpt_listener *entry = READ_ONCE(fanout->entry);

	if (likely(entry))
		entry->handler(entry, hit);
}

static __always_inline void cpt_fanout_emit(struct cpt_fanout *fanout, struct cpt_hit *hit)
{
	if (cpt_fanout_count(fanout))
		cpt_fanout_deliver(fanout, hit);
}

#endif
