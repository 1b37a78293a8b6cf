// SPDX-License-Identifier: GPL-2.0
/* Channels, active lists, and each CPU's memory of the channels that concern its task. */
#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/rculist.h>

#include "../lib/cgroups.h"
#include "../lib/memory.h"
#include "fanout.h"
#include "target_hash.h"

#define CHANNEL_HASH_BITS 14

/* Added to a fanout's stamp while its chain is walked, so that a nested hit leaves it alone. */
#define STAMP_IN_USE 1UL

struct fanout_cpu {
	struct cpt_channel_cpu all;	/* all.next starts the chain */
	unsigned long stamp;		/* the chain is right while this is the task's stamp */
	unsigned long short_stamp;	/* the same, and the chain has at most one channel: */
	struct cpt_channel_cpu *only;
};

/* What the targets of this CPU's task depended on when it was last looked at. */
struct task_view {
	const struct task_struct *task;
	u64 born;			/* a later task may get the same address */
	u64 cgroup;
	long generation;
	unsigned long stamp;		/* even, and never 0 once in use */
};

static DEFINE_PER_CPU(struct task_view, task_view);

/* Covers changes to the table, to every active list, and the counts in channels and fanouts. */
static DEFINE_MUTEX(dispatch_lock);
static struct hlist_head channels[1 << CHANNEL_HASH_BITS];

static struct hlist_head *bucket_of(const struct cpt_fanout *fanout,
				    const struct cpt_target *target)
{
	return &channels[hash_long((unsigned long)fanout + 31 * (unsigned long)target,
				   CHANNEL_HASH_BITS)];
}

static struct cpt_channel *find_channel(const struct cpt_fanout *fanout,
					const struct cpt_target *target)
{
	struct cpt_channel *channel;

	hlist_for_each_entry_rcu_notrace(channel, bucket_of(fanout, target), node)
		if (channel->fanout == fanout && channel->target == target)
			return channel;
	return NULL;
}

static struct fanout_cpu __percpu *fanout_cpus(const struct cpt_fanout *fanout)
{
	BUILD_BUG_ON(offsetof(struct fanout_cpu, all));
	return (struct fanout_cpu __percpu *)fanout->all.cpu;
}

static __always_inline bool is_up_to_date(const struct task_view *view, long generation)
{
	return view->task == current && view->born == current->start_time &&
	       view->cgroup == cpt_cgroup_id(current) && view->generation == generation;
}

/* A number that changes whenever the running task's targets may have. */
static unsigned long task_stamp(void)
{
	long generation = atomic_long_read_acquire(&cpt_targets_generation);
	struct task_view *view = raw_cpu_ptr(&task_view);

	if (unlikely(!is_up_to_date(view, generation))) {
		/* First, so that a nested hit never pairs the new view with the old stamp. */
		this_cpu_add(task_view.stamp, 2);
		barrier();
		view->task = current;
		view->born = current->start_time;
		view->cgroup = cpt_cgroup_id(current);
		view->generation = generation;
	}
	return READ_ONCE(view->stamp);
}

/* A hit on its way: whole, or only its first two arguments. */
struct delivery {
	struct cpt_fanout *fanout;
	struct cpt_hit *hit;
	unsigned long first, second;
	unsigned int cpu;	/* whose active lists apply */
};

/* Without a @hit, a listener that needs one has only just started, and is passed over. */
static __always_inline void deliver_to_listener(struct cpt_listener *listener, struct cpt_hit *hit,
						unsigned long first, unsigned long second)
{
	if (hit)
		listener->handler(listener, hit);
	else
		cpt_deliver_args(listener, first, second);
}

static __always_inline void deliver_to_list(struct cpt_channel_cpu *cpu, struct cpt_hit *hit,
					    unsigned long first, unsigned long second)
{
	const struct cpt_link *link;

	hlist_for_each_entry_rcu_notrace(link, &cpu->active, node)
		deliver_to_listener(link->listener, hit, first, second);
}

static void deliver_to_target(const struct cpt_target *target, void *data)
{
	const struct delivery *delivery = data;
	struct cpt_channel *channel = find_channel(delivery->fanout, target);

	if (!channel)
		return;
	this_cpu_inc(channel->cpu->hits);
	deliver_to_list(per_cpu_ptr(channel->cpu, delivery->cpu), delivery->hit, delivery->first,
			delivery->second);
}

static void chain_target(const struct cpt_target *target, void *data)
{
	struct cpt_fanout *fanout = data;
	struct cpt_channel *channel = find_channel(fanout, target);

	if (channel && READ_ONCE(channel->running)) {
		struct cpt_channel_cpu *head = raw_cpu_ptr(fanout->all.cpu);

		raw_cpu_ptr(channel->cpu)->next = head->next;
		head->next = channel;
	}
}

static noinline void deliver_to_targets(struct cpt_fanout *fanout, struct cpt_hit *hit,
					unsigned long first, unsigned long second)
{
	struct fanout_cpu *cpu = raw_cpu_ptr(fanout_cpus(fanout));
	unsigned long cached, stamp;
	struct cpt_channel *channel;

	if (unlikely(READ_ONCE(cpu->stamp) & STAMP_IN_USE)) {
		cpt_visit_targets(current, deliver_to_target, &(struct delivery){
			fanout, hit, first, second, raw_smp_processor_id()
		});
		return;
	}
	cached = this_cpu_add_return(fanout_cpus(fanout)->stamp, STAMP_IN_USE) - STAMP_IN_USE;
	stamp = task_stamp();
	if (cached != stamp) {
		cpu->all.next = NULL;
		cpt_visit_targets(current, chain_target, fanout);
		channel = cpu->all.next;
		if (!channel || !raw_cpu_ptr(channel->cpu)->next) {
			WRITE_ONCE(cpu->only, channel ? raw_cpu_ptr(channel->cpu) : NULL);
			WRITE_ONCE(cpu->short_stamp, stamp);
		}
	}
	for (channel = cpu->all.next; channel; channel = raw_cpu_ptr(channel->cpu)->next) {
		this_cpu_inc(channel->cpu->hits);
		deliver_to_list(raw_cpu_ptr(channel->cpu), hit, first, second);
	}
	barrier();
	WRITE_ONCE(cpu->stamp, stamp);
}

void cpt_fanout_list_for_subject(struct cpt_fanout *fanout, struct cpt_hit *hit)
{
	unsigned int cpu = task_cpu(hit->subject);

	deliver_to_list(per_cpu_ptr(fanout->all.cpu, cpu), hit, 0, 0);
	if (READ_ONCE(fanout->targeted))
		cpt_visit_targets(hit->subject, deliver_to_target,
				  &(struct delivery){ .fanout = fanout, .hit = hit, .cpu = cpu });
}

static noinline void deliver_to_all(struct cpt_fanout *fanout, struct cpt_hit *hit,
				    unsigned long first, unsigned long second)
{
	deliver_to_list(raw_cpu_ptr(fanout->all.cpu), hit, first, second);
	if (READ_ONCE(fanout->targeted))
		deliver_to_targets(fanout, hit, first, second);
}

static noinline void deliver_to_several(struct cpt_channel_cpu *cpu, struct cpt_hit *hit,
					unsigned long first, unsigned long second)
{
	deliver_to_list(cpu, hit, first, second);
}

/*
 * Usually a task concerns at most one channel, and that one listener. Walking no list,
 * this needs no guard against nested hits, and can end with a jump to the handler.
 */
static __always_inline void deliver(struct cpt_fanout *fanout, struct cpt_hit *hit,
				    unsigned long first, unsigned long second)
{
	struct fanout_cpu *cpu = raw_cpu_ptr(fanout_cpus(fanout));
	const struct task_view *view = raw_cpu_ptr(&task_view);
	struct cpt_channel_cpu *only;
	struct hlist_node *node;

	if (READ_ONCE(cpu->all.active.first) ||
	    !is_up_to_date(view, atomic_long_read_acquire(&cpt_targets_generation)))
		return deliver_to_all(fanout, hit, first, second);
	barrier();
	if (READ_ONCE(cpu->short_stamp) != READ_ONCE(view->stamp))
		return deliver_to_all(fanout, hit, first, second);
	only = READ_ONCE(cpu->only);
	if (!only)
		return;
	local64_inc((local64_t *)&only->hits);
	node = rcu_dereference_raw(hlist_first_rcu(&only->active));
	if (node && READ_ONCE(node->next))
		deliver_to_several(only, hit, first, second);
	else if (node)
		deliver_to_listener(hlist_entry(node, struct cpt_link, node)->listener, hit, first,
				    second);
}

static void handle_hit(struct cpt_listener *listener, struct cpt_hit *hit)
{
	deliver(listener->channel->fanout, hit, 0, 0);
}

static void handle_args(struct cpt_listener *listener, unsigned long first, unsigned long second)
{
	deliver(container_of(listener, struct cpt_fanout, args_to_lists), NULL, first, second);
}

int cpt_fanout_init(struct cpt_fanout *fanout)
{
	fanout->to_lists = (struct cpt_listener){ .handler = handle_hit, .channel = &fanout->all };
	fanout->args_to_lists = fanout->to_lists;
	fanout->args_to_lists.args_handler = handle_args;
	fanout->all.fanout = fanout;
	fanout->all.cpu = (struct cpt_channel_cpu __percpu *)cpt_alloc_percpu(struct fanout_cpu);
	return fanout->all.cpu ? 0 : -ENOMEM;
}

void cpt_fanout_free(struct cpt_fanout *fanout)
{
	cpt_free_percpu(fanout_cpus(fanout));
}

static struct cpt_channel *add_channel(struct cpt_fanout *fanout, const struct cpt_target *target)
{
	struct cpt_channel *channel = cpt_alloc(sizeof(*channel));

	if (!channel)
		return NULL;
	channel->cpu = cpt_alloc_percpu(struct cpt_channel_cpu);
	if (!channel->cpu) {
		cpt_free(channel);
		return NULL;
	}
	channel->fanout = fanout;
	channel->target = target;
	hlist_add_head_rcu(&channel->node, bucket_of(fanout, target));
	return channel;
}

/* The caller keeps @fanout and @target alive until cpt_channel_put(). Gives NULL without memory. */
struct cpt_channel *cpt_channel_get(struct cpt_fanout *fanout, const struct cpt_target *target)
{
	struct cpt_channel *channel;

	if (!target)
		return &fanout->all;
	mutex_lock(&dispatch_lock);
	channel = find_channel(fanout, target) ?: add_channel(fanout, target);
	if (channel)
		channel->users++;
	mutex_unlock(&dispatch_lock);
	return channel;
}

static struct cpt_listener *choose_entry(struct cpt_fanout *fanout)
{
	const struct cpt_channel_cpu *any_cpu = per_cpu_ptr(fanout->all.cpu,
							 cpumask_first(cpu_possible_mask));
	struct cpt_listener *lists = fanout->hit_listeners ? &fanout->to_lists :
							     &fanout->args_to_lists, *only;

	if (!fanout->listeners && !fanout->targeted)
		return NULL;
	if (fanout->listeners > 1 || fanout->targeted || hlist_empty(&any_cpu->active))
		return lists;
	only = hlist_entry(any_cpu->active.first, struct cpt_link, node)->listener;
	return only->cpus == cpu_possible_mask ? only : lists;
}

static void run_channel(struct cpt_channel *channel, bool run)
{
	struct cpt_fanout *fanout = channel->fanout;
	int change = run ? 1 : -1;

	lockdep_assert_held(&dispatch_lock);
	WRITE_ONCE(channel->running, channel->running + change);
	if (channel->target && channel->running == run) {
		cpt_targets_changed();
		WRITE_ONCE(fanout->targeted, fanout->targeted + change);
	}
	/* Pairs with the address dependency in cpt_fanout_deliver(). */
	smp_store_release(&fanout->entry, choose_entry(fanout));
}

/* A channel's counters are only kept up while someone runs it. */
void cpt_channel_run(struct cpt_channel *channel, bool run)
{
	mutex_lock(&dispatch_lock);
	run_channel(channel, run);
	mutex_unlock(&dispatch_lock);
}

static void free_channel(struct cpt_deferred *deferred)
{
	struct cpt_channel *channel = container_of(deferred, struct cpt_channel, deferred);

	cpt_free_percpu(channel->cpu);
	cpt_free(channel);
}

/* Chains that hold the channel went stale when it stopped running. */
void cpt_channel_put(struct cpt_channel *channel)
{
	if (!channel || !channel->target)
		return;
	mutex_lock(&dispatch_lock);
	if (!--channel->users) {
		hlist_del_rcu(&channel->node);
		cpt_defer_free(&channel->deferred, free_channel);
	}
	mutex_unlock(&dispatch_lock);
}

/* Allocates all that running needs. Even after a failure, leave and free. */
int cpt_listener_join(struct cpt_listener *listener, struct cpt_fanout *fanout,
		      const struct cpt_target *target, const struct cpumask *cpus)
{
	listener->cpus = cpus;
	listener->links = cpt_alloc_percpu(struct cpt_link);
	listener->channel = cpt_channel_get(fanout, target);
	return listener->links && listener->channel ? 0 : -ENOMEM;
}

/* After stopping, wait for a grace period before running again or freeing. Needs no join. */
void cpt_listener_run(struct cpt_listener *listener, bool run)
{
	struct cpt_channel *channel = listener->channel;
	unsigned int cpu;

	if (!channel)
		return;
	mutex_lock(&dispatch_lock);
	for_each_cpu(cpu, listener->cpus) {
		struct hlist_head *active = &per_cpu_ptr(channel->cpu, cpu)->active;
		struct cpt_link *link = per_cpu_ptr(listener->links, cpu);

		link->listener = listener;
		if (!run)
			hlist_del_rcu(&link->node);
		else if (listener->last)
			hlist_add_tail_rcu(&link->node, active);
		else
			hlist_add_head_rcu(&link->node, active);
	}
	channel->fanout->listeners += run ? 1 : -1;
	if (!listener->args_handler)
		channel->fanout->hit_listeners += run ? 1 : -1;
	run_channel(channel, run);
	mutex_unlock(&dispatch_lock);
}

void cpt_listener_leave(struct cpt_listener *listener)
{
	cpt_channel_put(listener->channel);
}

void cpt_listener_free(struct cpt_listener *listener)
{
	cpt_free_percpu(listener->links);
}
