// SPDX-License-Identifier: GPL-2.0
/*
 * Targets. A hash table maps what a task belongs to (itself, its process, each
 * of its cgroups) to the targets that cover it. The keys are addresses, never
 * ids, so that a reused pid inherits nothing. A process is known by its
 * signal_struct, which all threads share and exec keeps.
 */
#include <linux/hash.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "hook.h"
#include "memory.h"
#include "reclaim.h"
#include "target.h"

#define MEMBER_HASH_BITS 12

struct member {
	struct hlist_node node;
	const void *key;
	struct cpt_target *target;
	union {
		struct rcu_head rcu;
		struct member *next_free;
	};
};

struct cpt_target {
	struct member root;
	struct task_struct *task;	/* pinned, so that the root's key is not reused */
	struct cgroup *cgroup;		/* pinned; with a task, a further condition */
	bool follows;			/* later children join */
	bool dormant;			/* until the root's next exec */
	unsigned int users;		/* under targets_lock */

	/* Under members_lock: */
	bool closing;
	u64 followed, unfollowed;
	struct cpt_grave grave;
};

atomic_long_t cpt_targets_generation __cacheline_aligned;

/* Covers the life of targets and of the pool. */
static DEFINE_MUTEX(targets_lock);
static unsigned int nr_followers;

/* Covers changes to the table and the pool. Readers need only have preemption off. */
static DEFINE_RAW_SPINLOCK(members_lock);
static struct hlist_head members[1 << MEMBER_HASH_BITS];

/* A fork cannot allocate, so children's entries come from here. */
static struct member *pool, *pool_free;
static unsigned int pool_used;

static struct hlist_head *bucket_of(const void *key)
{
	return &members[hash_ptr(key, MEMBER_HASH_BITS)];
}

/* The next member with @key after @member, or without one the first. */
static struct member *next_member(struct member *member, const void *key)
{
	struct hlist_node *node = member ? rcu_dereference_raw(hlist_next_rcu(&member->node)) :
					   rcu_dereference_raw(hlist_first_rcu(bucket_of(key)));

	while (node && hlist_entry(node, struct member, node)->key != key)
		node = rcu_dereference_raw(hlist_next_rcu(node));
	return hlist_entry_safe(node, struct member, node);
}

static struct cgroup *cgroup_of(const struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return rcu_dereference_raw(task->cgroups)->dfl_cgrp;
#else
	return NULL;
#endif
}

static struct cgroup *cgroup_above(struct cgroup *cgroup)
{
#ifdef CONFIG_CGROUPS
	return cgroup_parent(cgroup);
#else
	return NULL;
#endif
}

static bool is_under(const struct task_struct *task, const struct cgroup *wanted)
{
	struct cgroup *cgroup = cgroup_of(task);

	while (cgroup && cgroup != wanted)
		cgroup = cgroup_above(cgroup);
	return cgroup;
}

static void visit_key(const struct task_struct *task, const void *key, cpt_target_visitor visit,
		      void *data)
{
	struct member *member = NULL;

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
	for (struct cgroup *cgroup = cgroup_of(task); cgroup; cgroup = cgroup_above(cgroup))
		visit_key(task, cgroup, visit, data);
}

static void recycle_member(struct rcu_head *rcu)
{
	struct member *member = container_of(rcu, struct member, rcu);
	unsigned long flags;

	raw_spin_lock_irqsave(&members_lock, flags);
	member->next_free = pool_free;
	pool_free = member;
	raw_spin_unlock_irqrestore(&members_lock, flags);
}

static void follow_child(struct cpt_target *target, const void *key)
{
	struct member *member = pool_free;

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
	struct member *member;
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
	struct member *member = NULL;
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
	struct member *member = NULL;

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

	lockdep_assert_held(&targets_lock);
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
	lockdep_assert_held(&targets_lock);
	cpt_hooks_put(follow_hooks, ARRAY_SIZE(follow_hooks));
	if (!--nr_followers) {
		vfree(pool);
		cpt_uncharge(CPT_FOLLOWED_MAX * sizeof(*pool));
	}
}

static void unpin(struct cpt_target *target)
{
	if (target->task)
		put_task_struct(target->task);
	if (target->cgroup)
		cgroup_put(target->cgroup);
}

static int pin_task(struct cpt_target *target, const struct cpt_request *request,
		    struct cpt_error *error)
{
	enum cpt_option option = request->pid ? CPT_OPT_PID : CPT_OPT_TID;
	struct pid *pid = find_get_pid(request->pid ?: request->tid);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);

	put_pid(pid);
	target->task = task;
	target->follows = request->pid;
	if (!task || (target->follows ? !atomic_read(&task->signal->live) :
					task->flags & PF_EXITING))
		return cpt_refuse(error, -ESRCH, request->word[option].text,
				  "no such process: %.*s is not a live task in your pid namespace",
				  CPT_QUOTE(request->word[option]));
	target->root.key = target->follows ? (void *)task->signal : (void *)task;
	target->dormant = cpt_request_has(request, CPT_OPT_ON_EXEC);
	return 0;
}

static int pin_cgroup(struct cpt_target *target, struct cpt_span text, struct cpt_error *error)
{
#ifdef CONFIG_CGROUPS
	char *path = kmalloc(text.len + 1, GFP_KERNEL);
	struct cgroup *cgroup;
	struct cpt_span inside;

	if (!path)
		return -ENOMEM;
	inside = (struct cpt_span){ path, cpt_span_unquote(path, text) };
	cgroup = cgroup_get_from_path(path);
	/* People paste the path that they see in the file system. */
	if (IS_ERR(cgroup) && cpt_span_take(&inside, "/sys/fs/cgroup"))
		cgroup = cgroup_get_from_path(inside.text);
	kfree(path);
	if (IS_ERR(cgroup))
		return cpt_refuse(error, -ENOENT, text.text,
				  "no such cgroup '%.*s': give a cgroup v2 path, as /proc/PID/cgroup shows it",
				  CPT_QUOTE(text));
	target->cgroup = cgroup;
	target->root.key = cgroup;
	return 0;
#else
	return cpt_refuse(error, -EOPNOTSUPP, text.text,
			  "cgroup= needs a kernel with CONFIG_CGROUPS");
#endif
}

/* One that has seen a fork covers children that are not "later" for a new event. */
static struct cpt_target *find_twin(const struct cpt_target *wanted)
{
	struct cpt_target *twin = NULL;
	struct member *member = NULL;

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

static struct cpt_target *add_target(const struct cpt_target *wanted, struct cpt_error *error)
{
	struct cpt_target *target = cpt_alloc(sizeof(*target));
	int err;

	if (!target)
		return ERR_PTR(-ENOMEM);
	err = wanted->follows ? start_following(error) : 0;
	if (err) {
		cpt_free(target);
		return ERR_PTR(err);
	}
	*target = *wanted;
	target->root.target = target;
	raw_spin_lock_irq(&members_lock);
	hlist_add_head_rcu(&target->root.node, bucket_of(target->root.key));
	raw_spin_unlock_irq(&members_lock);
	return target;
}

/* Ids and paths are the caller's. Gives NULL if @request names no tasks, or an ERR_PTR. */
struct cpt_target *cpt_target_get(const struct cpt_request *request, struct cpt_error *error)
{
	struct cpt_target wanted = {}, *target, *twin;
	int err = 0;

	if (request->cgroup.text)
		err = pin_cgroup(&wanted, request->cgroup, error);
	if (!err && (request->pid || request->tid))
		err = pin_task(&wanted, request, error);
	if (err || !wanted.root.key) {
		unpin(&wanted);
		return err ? ERR_PTR(err) : NULL;
	}

	mutex_lock(&targets_lock);
	twin = find_twin(&wanted);
	target = twin ?: add_target(&wanted, error);
	if (!IS_ERR(target))
		target->users++;
	mutex_unlock(&targets_lock);
	if (twin || IS_ERR(target))
		unpin(&wanted);
	return target;
}

struct cpt_target *cpt_target_hold(struct cpt_target *target)
{
	if (target) {
		mutex_lock(&targets_lock);
		target->users++;
		mutex_unlock(&targets_lock);
	}
	return target;
}

static void free_target(struct cpt_grave *grave)
{
	struct cpt_target *target = container_of(grave, struct cpt_target, grave);

	if (target->followed)
		rcu_barrier();
	if (target->follows) {
		mutex_lock(&targets_lock);
		stop_following();
		mutex_unlock(&targets_lock);
	}
	unpin(target);
	cpt_free(target);
}

void cpt_target_put(struct cpt_target *target)
{
	if (!target)
		return;
	mutex_lock(&targets_lock);
	if (!--target->users) {
		raw_spin_lock_irq(&members_lock);
		target->closing = true;
		hlist_del_rcu(&target->root.node);
		raw_spin_unlock_irq(&members_lock);
		for (size_t i = 0; target->followed && i < ARRAY_SIZE(members); i++)
			drop_children(&members[i], NULL, target);
		cpt_bury(&target->grave, free_target);
	}
	mutex_unlock(&targets_lock);
}

/* The children that were born while CPT_FOLLOWED_MAX others were being followed. */
u64 cpt_target_unfollowed(const struct cpt_target *target)
{
	return target ? READ_ONCE(target->unfollowed) : 0;
}
