// SPDX-License-Identifier: GPL-2.0
/* Feeds, active lists, and each CPU's memory of the feeds that concern its task. */
#include <linux/hash.h>
#include <linux/mutex.h>
#include <linux/rculist.h>

#include "../lib/cgroups.h"
#include "../lib/memory.h"
#include "fanout.h"
#include "target_hash.h"

#define FEED_HASH_BITS 12

/* Added to a hub's stamp while its chain is walked, so that a nested hit leaves it alone. */
#define STAMP_IN_USE 1UL

struct hub_cpu {
	struct cpt_feed_cpu all;	/* all.next starts the chain */
	unsigned long stamp;		/* the chain is right while this is the task's stamp */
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

/* Covers changes to the table, to every active list, and the counts in feeds and hubs. */
static DEFINE_MUTEX(dispatch_lock);
static struct hlist_head feeds[1 << FEED_HASH_BITS];

static struct hlist_head *bucket_of(const struct cpt_hub *hub, const struct cpt_target *target)
{
	return &feeds[hash_long((unsigned long)hub + 31 * (unsigned long)target, FEED_HASH_BITS)];
}

static struct cpt_feed *find_feed(const struct cpt_hub *hub, const struct cpt_target *target)
{
	struct cpt_feed *feed;

	hlist_for_each_entry_rcu_notrace(feed, bucket_of(hub, target), node)
		if (feed->hub == hub && feed->target == target)
			return feed;
	return NULL;
}

static struct hub_cpu __percpu *hub_cpus(const struct cpt_hub *hub)
{
	BUILD_BUG_ON(offsetof(struct hub_cpu, all));
	return (struct hub_cpu __percpu *)hub->all.cpu;
}

/* A number that changes whenever the running task's targets may have. */
static unsigned long task_stamp(void)
{
	long generation = atomic_long_read_acquire(&cpt_targets_generation);
	struct task_view *view = raw_cpu_ptr(&task_view);
	const struct task_struct *task = current;
	u64 cgroup = cpt_cgroup_id(task);

	if (unlikely(view->task != task || view->born != task->start_time ||
		     view->cgroup != cgroup || view->generation != generation)) {
		/* First, so that a nested hit never pairs the new view with the old stamp. */
		this_cpu_add(task_view.stamp, 2);
		barrier();
		view->task = task;
		view->born = task->start_time;
		view->cgroup = cgroup;
		view->generation = generation;
	}
	return READ_ONCE(view->stamp);
}

static __always_inline void tell_listeners(struct cpt_feed_cpu *cpu, struct cpt_hit *hit)
{
	const struct cpt_link *link;

	hlist_for_each_entry_rcu_notrace(link, &cpu->active, node)
		link->listener->hear(link->listener, hit);
}

struct delivery {
	struct cpt_hub *hub;
	struct cpt_hit *hit;
	unsigned int cpu;	/* whose active lists apply */
};

static void deliver_to_target(const struct cpt_target *target, void *data)
{
	const struct delivery *delivery = data;
	struct cpt_feed *feed = find_feed(delivery->hub, target);

	if (!feed)
		return;
	this_cpu_inc(feed->cpu->hits);
	if (delivery->hit)
		tell_listeners(per_cpu_ptr(feed->cpu, delivery->cpu), delivery->hit);
}

static noinline void deliver_uncached(struct cpt_hub *hub, struct cpt_hit *hit,
				      struct task_struct *task, unsigned int cpu)
{
	struct delivery delivery = { hub, hit, cpu };

	cpt_visit_targets(task, deliver_to_target, &delivery);
}

static void chain_target(const struct cpt_target *target, void *data)
{
	struct cpt_hub *hub = data;
	struct cpt_feed *feed = find_feed(hub, target);

	if (feed && READ_ONCE(feed->running)) {
		struct cpt_feed_cpu *head = raw_cpu_ptr(hub->all.cpu);

		raw_cpu_ptr(feed->cpu)->next = head->next;
		head->next = feed;
	}
}

/* Without a @hit only the counters move: a listener that has just started is passed over. */
static void tell_targets(struct cpt_hub *hub, struct cpt_hit *hit)
{
	struct hub_cpu *cpu = raw_cpu_ptr(hub_cpus(hub));
	unsigned long cached, stamp;

	if (unlikely(READ_ONCE(cpu->stamp) & STAMP_IN_USE)) {
		deliver_uncached(hub, hit, current, raw_smp_processor_id());
		return;
	}
	cached = this_cpu_add_return(hub_cpus(hub)->stamp, STAMP_IN_USE) - STAMP_IN_USE;
	stamp = task_stamp();
	if (cached != stamp) {
		cpu->all.next = NULL;
		cpt_visit_targets(current, chain_target, hub);
	}
	for (const struct cpt_feed *feed = cpu->all.next; feed;) {
		struct cpt_feed_cpu *feed_cpu = raw_cpu_ptr(feed->cpu);

		this_cpu_inc(feed->cpu->hits);
		if (hit)
			tell_listeners(feed_cpu, hit);
		feed = feed_cpu->next;
	}
	barrier();
	WRITE_ONCE(cpu->stamp, stamp);
}

/* For a hit that is about another task: that task and its CPU choose the listeners. */
void cpt_hub_emit_for_subject(struct cpt_hub *hub, struct cpt_hit *hit)
{
	unsigned int cpu = task_cpu(hit->subject);

	tell_listeners(per_cpu_ptr(hub->all.cpu, cpu), hit);
	if (READ_ONCE(hub->targeted))
		deliver_uncached(hub, hit, hit->subject, cpu);
}

static void hear_for_lists(struct cpt_listener *listener, struct cpt_hit *hit)
{
	struct cpt_hub *hub = container_of(listener, struct cpt_hub, to_lists);

	tell_listeners(raw_cpu_ptr(hub->all.cpu), hit);
	if (READ_ONCE(hub->targeted))
		tell_targets(hub, hit);
}

static void hear_for_tallies(struct cpt_listener *listener, struct cpt_hit *hit)
{
	tell_targets(container_of(listener, struct cpt_hub, to_tallies), NULL);
}

int cpt_hub_init(struct cpt_hub *hub)
{
	hub->to_lists.hear = hear_for_lists;
	hub->to_tallies.hear = hear_for_tallies;
	hub->to_tallies.ignores_hit = true;
	hub->all.hub = hub;
	hub->all.cpu = (struct cpt_feed_cpu __percpu *)cpt_alloc_percpu(struct hub_cpu);
	return hub->all.cpu ? 0 : -ENOMEM;
}

void cpt_hub_free(struct cpt_hub *hub)
{
	cpt_free_percpu(hub_cpus(hub));
}

static struct cpt_feed *add_feed(struct cpt_hub *hub, const struct cpt_target *target)
{
	struct cpt_feed *feed = cpt_alloc(sizeof(*feed));

	if (!feed)
		return NULL;
	feed->cpu = cpt_alloc_percpu(struct cpt_feed_cpu);
	if (!feed->cpu) {
		cpt_free(feed);
		return NULL;
	}
	feed->hub = hub;
	feed->target = target;
	hlist_add_head_rcu(&feed->node, bucket_of(hub, target));
	return feed;
}

/* The caller keeps @hub and @target alive until cpt_feed_put(). Gives NULL without memory. */
struct cpt_feed *cpt_feed_get(struct cpt_hub *hub, const struct cpt_target *target)
{
	struct cpt_feed *feed;

	if (!target)
		return &hub->all;
	mutex_lock(&dispatch_lock);
	feed = find_feed(hub, target) ?: add_feed(hub, target);
	if (feed)
		feed->users++;
	mutex_unlock(&dispatch_lock);
	return feed;
}

static struct cpt_listener *choose_entry(struct cpt_hub *hub)
{
	const struct cpt_feed_cpu *any_cpu = per_cpu_ptr(hub->all.cpu,
							 cpumask_first(cpu_possible_mask));
	struct cpt_listener *only;

	if (!hub->listeners)
		return hub->targeted ? &hub->to_tallies : NULL;
	if (hub->listeners > 1 || hub->targeted || hlist_empty(&any_cpu->active))
		return &hub->to_lists;
	only = hlist_entry(any_cpu->active.first, struct cpt_link, node)->listener;
	return only->cpus == cpu_possible_mask ? only : &hub->to_lists;
}

static void run_feed(struct cpt_feed *feed, bool run)
{
	struct cpt_hub *hub = feed->hub;
	int change = run ? 1 : -1;

	lockdep_assert_held(&dispatch_lock);
	WRITE_ONCE(feed->running, feed->running + change);
	if (feed->target && feed->running == run) {
		cpt_targets_changed();
		WRITE_ONCE(hub->targeted, hub->targeted + change);
	}
	/* Pairs with the address dependency in cpt_hub_tell(). */
	smp_store_release(&hub->entry, choose_entry(hub));
}

/* A feed's counters are only kept up while someone runs it. */
void cpt_feed_run(struct cpt_feed *feed, bool run)
{
	mutex_lock(&dispatch_lock);
	run_feed(feed, run);
	mutex_unlock(&dispatch_lock);
}

static void free_feed(struct cpt_grave *grave)
{
	struct cpt_feed *feed = container_of(grave, struct cpt_feed, grave);

	cpt_free_percpu(feed->cpu);
	cpt_free(feed);
}

/* Chains that hold the feed went stale when it stopped running. */
void cpt_feed_put(struct cpt_feed *feed)
{
	if (!feed || !feed->target)
		return;
	mutex_lock(&dispatch_lock);
	if (!--feed->users) {
		hlist_del_rcu(&feed->node);
		cpt_bury(&feed->grave, free_feed);
	}
	mutex_unlock(&dispatch_lock);
}

/* Allocates all that running needs. Even after a failure, leave and free. */
int cpt_listener_join(struct cpt_listener *listener, struct cpt_hub *hub,
		      const struct cpt_target *target, const struct cpumask *cpus)
{
	listener->cpus = cpus;
	listener->links = cpt_alloc_percpu(struct cpt_link);
	listener->feed = cpt_feed_get(hub, target);
	return listener->links && listener->feed ? 0 : -ENOMEM;
}

/* After stopping, wait for a grace period before running again or freeing. */
void cpt_listener_run(struct cpt_listener *listener, bool run)
{
	struct cpt_feed *feed = listener->feed;
	unsigned int cpu;

	mutex_lock(&dispatch_lock);
	for_each_cpu(cpu, listener->cpus) {
		struct hlist_head *active = &per_cpu_ptr(feed->cpu, cpu)->active;
		struct cpt_link *link = per_cpu_ptr(listener->links, cpu);

		link->listener = listener;
		if (!run)
			hlist_del_rcu(&link->node);
		else if (listener->last)
			hlist_add_tail_rcu(&link->node, active);
		else
			hlist_add_head_rcu(&link->node, active);
	}
	feed->hub->listeners += run ? 1 : -1;
	run_feed(feed, run);
	mutex_unlock(&dispatch_lock);
}

void cpt_listener_leave(struct cpt_listener *listener)
{
	cpt_feed_put(listener->feed);
}

void cpt_listener_free(struct cpt_listener *listener)
{
	cpt_free_percpu(listener->links);
}
