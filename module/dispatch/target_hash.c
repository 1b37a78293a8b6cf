// SPDX-License-Identifier: GPL-2.0
/*
 * A hash table maps what a task belongs to (itself, its process, each
 * of its cgroups) to the targets that cover it. The keys are addresses, never
 * ids, so that a reused pid inherits nothing. A process is known by its
 * signal_struct, which all threads share and exec keeps.
 */
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "../lang/bounds.h"
#include "../lib/cgroups.h"
#include "../lib/hook.h"
#include "../lib/memory.h"
#include "target_hash.h"

#define MEMBER_HASH_BITS 12

atomic_long_t cpt_targets_generation __cacheline_aligned;

/* Covers the life of the pool. Taken before the lock of hooks. */
static DEFINE_MUTEX(pool_lock);
static unsigned int nr_followers;

/* Covers changes to the table and the pool. Readers need only have preemption off. */
static DEFINE_RAW_SPINLOCK(members_lock);
static struct hlist_head members[1 << MEMBER_HASH_BITS];

/* A fork cannot allocate, so children's entries come from here. */
static struct cpt_target_entry *pool, *pool_free;
static unsigned int pool_used;

static struct hlist_head *bucket_of(const void *key)
{
	return &members[hash_ptr(key, MEMBER_HASH_BITS)];
}

/* The next member with @key after @member, or without one the first. */
static struct cpt_target_entry *next_member(struct cpt_target_entry *member, const void *key)
{
	struct hlist_node *node = member ? rcu_dereference_raw(hlist_next_rcu(&member->node)) :
					   rcu_dereference_raw(hlist_first_rcu(bucket_of(key)));

	while (node && hlist_entry(node, struct cpt_target_entry, node)->key != key)
		node = rcu_dereference_raw(hlist_next_rcu(node));
	return hlist_entry_safe(node, struct cpt_target_entry, node);
}

static bool is_under(const struct task_struct *task, const struct cgroup *wanted)
{
	struct cgroup *cgroup = cpt_cgroup_of(task);

	while (cgroup && cgroup != wanted)
		cgroup = cpt_cgroup_above(cgroup);
	return cgroup;
}

static void visit_key(const struct task_struct *task, const void *key, cpt_target_visitor visit,
		      void *data)
{
	struct cpt_target_entry *member = NULL;

	while ((member = next_member(member, key))) {
		const struct cpt_target *target = member->target;

		if (!READ_ONCE(target->dormant) &&
		    (!target->task || !target->cgroup || is_under(task, target->cgroup)))
			visit(target, data);
	}
}

/* Any context, with preemption off. */
void cpt_visit_targets(struct task_struct *task, cpt_target_visitor visit, void *data)
{
	visit_key(task, task, visit, data);
	visit_key(task, task->signal, visit, data);
	for (struct cgroup *cgroup = cpt_cgroup_of(task); cgroup; cgroup = cpt_cgroup_above(cgroup))
		visit_key(task, cgroup, visit, data);
}

static void recycle_member(struct rcu_head *rcu)
{
	struct cpt_target_entry *member = container_of(rcu, struct cpt_target_entry, rcu);
	unsigned long flags;

	raw_spin_lock_irqsave(&members_lock, flags);
	member->next_free = pool_free;
	pool_free = member;
	raw_spin_unlock_irqrestore(&members_lock, flags);
}

static void follow_child(struct cpt_target *target, const void *key)
{
	struct cpt_target_entry *member = pool_free;

	lockdep_assert_held(&members_lock);
	if (member) {
		pool_free = member->next_free;
	} else if (pool_used < CPT_FOLLOWED_MAX) {
		member = &pool[pool_used++];
	} else {
		WRITE_ONCE(target->unfollowed, target->unfollowed + 1);
		return;
	}
	member->key = key;
	member->target = target;
	hlist_add_head_rcu(&member->node, bucket_of(key));
	target->followed++;
}

/* Drop the children in @bucket that have @key or that belong to @target. */
static void drop_children(struct hlist_head *bucket, const void *key,
			  const struct cpt_target *target)
{
	struct hlist_node *next;
	struct cpt_target_entry *member;
	unsigned long flags;

	raw_spin_lock_irqsave(&members_lock, flags);
	hlist_for_each_entry_safe(member, next, bucket, node) {
		if (member != &member->target->root &&
		    (member->key == key || member->target == target)) {
			hlist_del_rcu(&member->node);
			call_rcu(&member->rcu, recycle_member);
		}
	}
	raw_spin_unlock_irqrestore(&members_lock, flags);
}

static bool is_member(const void *key)
{
	bool found;

	cpt_probe_enter();
	found = next_member(NULL, key);
	cpt_probe_leave();
	return found;
}

/* The child has not run yet, so no CPU has cached anything about it. */
static void on_new_task(void *data, struct task_struct *child, CPT_CLONE_FLAGS clone_flags)
{
	struct cpt_target_entry *member = NULL;
	unsigned long flags;

	if ((clone_flags & CLONE_THREAD) || !is_member(current->signal))
		return;
	raw_spin_lock_irqsave(&members_lock, flags);
	while ((member = next_member(member, current->signal)))
		if (!member->target->dormant && !member->target->closing)
			follow_child(member->target, child->signal);
	raw_spin_unlock_irqrestore(&members_lock, flags);
}

/* The leader is reaped last, and its signal_struct is only freed after this. */
static void on_task_freed(void *data, struct task_struct *task)
{
	if (thread_group_leader(task) && is_member(task->signal))
		drop_children(bucket_of(task->signal), task->signal, NULL);
}

/* Exec renames the task right after the point where perf's enable_on_exec acts. */
static void on_task_renamed(void *data, struct task_struct *task, const char *name)
{
	struct cpt_target_entry *member = NULL;

	if (task != current || !task->in_execve)
		return;
	cpt_probe_enter();
	while ((member = next_member(member, task->signal))) {
		if (READ_ONCE(member->target->dormant)) {
			WRITE_ONCE(member->target->dormant, false);
			cpt_targets_changed();
		}
	}
	cpt_probe_leave();
}

static struct cpt_hook follow_hooks[] = {
	CPT_HOOK(sched_process_free, on_task_freed, CPT_PRIORITY_AFTER),
	CPT_HOOK(task_newtask, on_new_task, CPT_PRIORITY_BEFORE),
	CPT_HOOK(task_rename, on_task_renamed, CPT_PRIORITY_BEFORE),
};

/* Not zeroed, unlike other buffers: most of it is never touched, and commands start sooner. */
static int start_following(struct cpt_error *error)
{
	const size_t size = CPT_FOLLOWED_MAX * sizeof(*pool);
	int err;

	lockdep_assert_held(&pool_lock);
	if (!nr_followers) {
		if (cpt_charge(size))
			return -ENOMEM;
		pool = __vmalloc(size, CPT_GFP_MODEST);
		pool_free = NULL;
		pool_used = 0;
	}
	err = pool ? cpt_hooks_get(follow_hooks, ARRAY_SIZE(follow_hooks), error) : -ENOMEM;
	if (!err) {
		nr_followers++;
	} else if (!nr_followers) {
		vfree(pool);
		cpt_uncharge(size);
	}
	return err;
}

/* Call once the target's children have all gone back to the pool. */
static void stop_following(void)
{
	lockdep_assert_held(&pool_lock);
	cpt_hooks_put(follow_hooks, ARRAY_SIZE(follow_hooks));
	if (!--nr_followers) {
		vfree(pool);
		cpt_uncharge(CPT_FOLLOWED_MAX * sizeof(*pool));
	}
}

/* One that has seen a fork covers children that are not "later" for a new event. */
struct cpt_target *cpt_target_hash_find_twin(const struct cpt_target *wanted)
{
	struct cpt_target *twin = NULL;
	struct cpt_target_entry *member = NULL;

	raw_spin_lock_irq(&members_lock);
	while ((member = next_member(member, wanted->root.key))) {
		struct cpt_target *target = member->target;

		if (member == &target->root && target->cgroup == wanted->cgroup &&
		    target->dormant == wanted->dormant && !target->followed && !target->unfollowed)
			twin = target;
	}
	raw_spin_unlock_irq(&members_lock);
	return twin;
}

/* @target has its root's key. A failure changes nothing. */
int cpt_target_hash_add(struct cpt_target *target, struct cpt_error *error)
{
	int err = 0;

	if (target->follows) {
		mutex_lock(&pool_lock);
		err = start_following(error);
		mutex_unlock(&pool_lock);
	}
	if (err)
		return err;
	target->root.target = target;
	raw_spin_lock_irq(&members_lock);
	hlist_add_head_rcu(&target->root.node, bucket_of(target->root.key));
	raw_spin_unlock_irq(&members_lock);
	return 0;
}

/* Call cpt_target_hash_release() a grace period later. */
void cpt_target_hash_remove(struct cpt_target *target)
{
	raw_spin_lock_irq(&members_lock);
	target->closing = true;
	hlist_del_rcu(&target->root.node);
	raw_spin_unlock_irq(&members_lock);
	for (size_t i = 0; target->followed && i < ARRAY_SIZE(members); i++) {
		drop_children(&members[i], NULL, target);
		cond_resched();
	}
}

void cpt_target_hash_release(const struct cpt_target *target)
{
	if (target->followed)
		rcu_barrier();
	if (target->follows) {
		mutex_lock(&pool_lock);
		stop_following();
		mutex_unlock(&pool_lock);
	}
}
