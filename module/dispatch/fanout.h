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
#include <linux/sched.h>
#include <asm/local64.h>

#include "../lib/defer_free.h"
#include "hit.h"

struct cpt_target;

/**
 * struct cpt_channel_cpu - one CPU's part of a channel; only that CPU writes @hits and @next
 * @hits: what plain counts share
 * @active: of struct cpt_link; RCU, read with preemption off
 * @next: in this CPU's chain of the channels that concern its running task
 */
struct cpt_channel_cpu {
	u64 hits;
	struct hlist_head active;
	struct cpt_channel *next;
};

/**
 * struct cpt_channel - the hits of one source for one target; freed a grace period after its users
 * @cpu: its parts
 * @fanout: of the source
 * @target: only compared, never followed; NULL for all tasks
 * @node: in the table of channels; RCU
 * @users: under the lock in fanout.c
 * @running: how many of those do; likewise
 * @deferred: for freeing
 */
struct cpt_channel {
	struct cpt_channel_cpu __percpu *cpu;
	struct cpt_fanout *fanout;
	const struct cpt_target *target;
	struct hlist_node node;
	unsigned int users, running;
	struct cpt_deferred deferred;
};

/**
 * struct cpt_listener - part of a sink, and constant while it runs
 * @handler: runs in any context, with preemption off
 * @args_handler: optional; the same for a listener that needs only $arg1 and $arg2
 * @code: optional; native code that does most of @args_handler's work, for a probe to call
 *	directly. It gives a counter to increment, which eBPF could do only with a lock
 * @state: with @code: its first argument, which starts with a count of the calls. RCU
 * @last: it comes after the channel's other listeners
 * @links: in the channel's active lists
 * @channel: held from join to leave
 * @cpus: where it listens
 */
struct cpt_listener {
	void (*handler)(struct cpt_listener *listener, struct cpt_hit *hit);
	void (*args_handler)(struct cpt_listener *listener, unsigned long first,
			     unsigned long second);
	local64_t *(*code)(void *state, unsigned long first, unsigned long second, void *unused,
			   struct task_struct *task);
	void __percpu **state;
	bool last;
	struct cpt_link __percpu *links;
	struct cpt_channel *channel;
	const struct cpumask *cpus;
};

/**
 * struct cpt_fanout - part of a source; written under the lock in fanout.c
 * @all: the channel for all tasks
 * @entry: who gets a hit: NULL if nobody, the only listener if there is one for all CPUs,
 *	else one of the next two. RCU, as the lists are
 * @to_lists: hands a hit to the active lists
 * @args_to_lists: the same, while all listeners have an args_handler
 * @listeners: how many are running
 * @hit_listeners: how many of those have no args_handler
 * @targeted: how many channels with a target are running
 * @reserve: optional, and constant. Has the source make room to see the returns of so many
 *	calls. May sleep, and must be over before its caller leaves the fanout
 */
struct cpt_fanout {
	struct cpt_channel all;
	struct cpt_listener *entry;
	struct cpt_listener to_lists, args_to_lists;
	unsigned int listeners, hit_listeners, targeted;
	int (*reserve)(struct cpt_fanout *fanout, unsigned int calls);
};

/**
 * struct cpt_link - a listener's place in one CPU's active list; freed with the listener
 * @node: in that list; RCU
 * @listener: its owner
 */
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

void cpt_fanout_list_for_subject(struct cpt_fanout *fanout, struct cpt_hit *hit);

/* All that plain counts need. Gives the entry: if there is one, the hit has to be delivered. */
static __always_inline struct cpt_listener *cpt_fanout_count(struct cpt_fanout *fanout)
{
	this_cpu_inc(fanout->all.cpu->hits);
	return READ_ONCE(fanout->entry);
}

/*
 * Delivers a hit if its first two arguments will do, and says whether it did. That must not
 * be a hit with hit->trapped. Preemption must have been off since @entry was read.
 */
static __always_inline bool cpt_deliver_args(struct cpt_listener *entry, unsigned long first,
					     unsigned long second)
{
	if (likely(entry->code)) {
		local64_t *state = raw_cpu_ptr(READ_ONCE(*entry->state));

		local64_inc(state);
		local64_inc(entry->code(state, first, second, cpt_unused(), current));
		return true;
	}
	if (!entry->args_handler)
		return false;
	entry->args_handler(entry, first, second);
	return true;
}

static __always_inline bool cpt_fanout_deliver_args(struct cpt_fanout *fanout, unsigned long first,
						    unsigned long second)
{
	struct cpt_listener *entry = READ_ONCE(fanout->entry);

	return !entry || cpt_deliver_args(entry, first, second);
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

/* For a hit that is about another task: that task and its CPU choose the listeners. */
static __always_inline void cpt_fanout_emit_for_subject(struct cpt_fanout *fanout,
							struct cpt_hit *hit)
{
	struct cpt_listener *entry = READ_ONCE(fanout->entry);

	/* Only a sink's listener has links. */
	if (entry && entry->links)
		entry->handler(entry, hit);
	else if (entry)
		cpt_fanout_list_for_subject(fanout, hit);
}

#endif
