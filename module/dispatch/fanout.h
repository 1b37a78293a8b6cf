/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a hit to the events that it concerns.
 *
 * A source emits into a hub. The hub has one feed for all tasks, and one for
 * each target that an event of that source has. On each CPU a feed has a
 * counter, which plain counts share, and a list of the running listeners.
 */
#ifndef CPT_FANOUT_H
#define CPT_FANOUT_H

#include <linux/percpu.h>

#include "../lib/defer_free.h"
#include "hit.h"

struct cpt_target;

struct cpt_feed_cpu {
	u64 hits;
	struct hlist_head active;	/* of struct cpt_link; RCU, read with preemption off */
	struct cpt_feed *next;		/* this CPU's own chain of the running task's feeds */
};

struct cpt_feed {
	struct cpt_feed_cpu __percpu *cpu;
	struct cpt_hub *hub;
	const struct cpt_target *target;	/* only compared, never followed */
	struct hlist_node node;
	unsigned int users, running;		/* under the lock in fanout.c */
	struct cpt_grave grave;
};

struct cpt_listener {
	/* Runs in any context, with preemption off. */
	void (*hear)(struct cpt_listener *listener, struct cpt_hit *hit);
	bool last;			/* after the feed's other listeners */
	bool ignores_hit;		/* so it may be given none */

	struct cpt_link __percpu *links;
	struct cpt_feed *feed;
	const struct cpumask *cpus;
};

struct cpt_hub {
	struct cpt_feed all;

	/*
	 * Who is told of a hit: NULL if nobody, the only listener if there is one
	 * for all CPUs, else one of the two below. RCU, as the lists are.
	 */
	struct cpt_listener *entry;
	struct cpt_listener to_lists, to_tallies;

	/* Written under the lock in fanout.c, like the entry: */
	unsigned int listeners;		/* that are running */
	unsigned int targeted;		/* feeds that are running */
};

struct cpt_link {
	struct hlist_node node;
	struct cpt_listener *listener;
};

int cpt_hub_init(struct cpt_hub *hub);
void cpt_hub_free(struct cpt_hub *hub);

struct cpt_feed *cpt_feed_get(struct cpt_hub *hub, const struct cpt_target *target);
void cpt_feed_run(struct cpt_feed *feed, bool run);
void cpt_feed_put(struct cpt_feed *feed);

int cpt_listener_join(struct cpt_listener *listener, struct cpt_hub *hub,
		      const struct cpt_target *target, const struct cpumask *cpus);
void cpt_listener_run(struct cpt_listener *listener, bool run);
void cpt_listener_leave(struct cpt_listener *listener);
void cpt_listener_free(struct cpt_listener *listener);

void cpt_hub_emit_for_subject(struct cpt_hub *hub, struct cpt_hit *hit);

/* All that plain counts need. Says whether to describe the hit and call cpt_hub_tell(). */
static __always_inline bool cpt_hub_count(struct cpt_hub *hub)
{
	this_cpu_inc(hub->all.cpu->hits);
	return READ_ONCE(hub->entry);
}

/* Says whether it could tell the hub without a description of the hit. Preemption must be off. */
static __always_inline bool cpt_hub_tell_blind(struct cpt_hub *hub)
{
	struct cpt_listener *entry = READ_ONCE(hub->entry);

	if (!entry || !entry->ignores_hit)
		return false;
	entry->hear(entry, NULL);
	return true;
}

/* Preemption must be off. */
static __always_inline void cpt_hub_tell(struct cpt_hub *hub, struct cpt_hit *hit)
{
	struct cpt_listener *entry = READ_ONCE(hub->entry);

	if (likely(entry))
		entry->hear(entry, hit);
}

static __always_inline void cpt_hub_emit(struct cpt_hub *hub, struct cpt_hit *hit)
{
	if (cpt_hub_count(hub))
		cpt_hub_tell(hub, hit);
}

#endif
