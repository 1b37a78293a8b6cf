// SPDX-License-Identifier: GPL-2.0
/* Queues work when a running task joins a target's cgroup, so that it can be given uprobes. */
#include <linux/cgroup.h>
#include <linux/rculist.h>
#include <trace/events/task.h>
#ifdef CONFIG_CGROUPS
#include <trace/events/cgroup.h>
#endif

#include "../lib/hook.h"
#include "arrivals.h"

/* Covers changes to the list. */
static DEFINE_MUTEX(watches_lock);
static HLIST_HEAD(watches);

/* Both tracepoints fire where nothing may sleep, but outside the scheduler's locks. */
static void queue_arrival(struct task_struct *task)
{
	struct cpt_arrivals *arrivals;

	cpt_probe_enter();
	hlist_for_each_entry_rcu_notrace(arrivals, &watches, node)
		if (cpt_target_covers(arrivals->target, task))
			queue_work(system_highpri_wq, &arrivals->work);
	cpt_probe_leave();
}

static void __maybe_unused on_move(void *data, struct cgroup *to, const char *path,
				   struct task_struct *task, bool with_threads)
{
	queue_arrival(task);
}

/* Any other child gets its breakpoints from its parent, which is in the same cgroup. */
static void on_new_task(void *data, struct task_struct *child, CPT_CLONE_FLAGS clone_flags)
{
	if (clone_flags & CLONE_INTO_CGROUP)
		queue_arrival(child);
}

static struct cpt_hook hooks[] = {
	CPT_HOOK(task_newtask, on_new_task, CPT_PRIORITY_AFTER),
#ifdef CONFIG_CGROUPS
	CPT_HOOK(cgroup_attach_task, on_move, CPT_PRIORITY_AFTER),
#endif
};

/* Does nothing for a target without a cgroup. */
int cpt_arrivals_watch(struct cpt_arrivals *arrivals, const struct cpt_target *target,
		       work_func_t work, struct cpt_error *error)
{
	int err;

	if (!cpt_target_has_cgroup(target))
		return 0;
	err = cpt_hooks_get(hooks, ARRAY_SIZE(hooks), error);
	if (err)
		return err;
	INIT_WORK(&arrivals->work, work);
	arrivals->target = target;
	mutex_lock(&watches_lock);
	hlist_add_head_rcu(&arrivals->node, &watches);
	mutex_unlock(&watches_lock);
	return 0;
}

/* The work can still run afterwards. Call cpt_arrivals_free() a grace period later. */
void cpt_arrivals_unwatch(struct cpt_arrivals *arrivals)
{
	if (!arrivals->target)
		return;
	mutex_lock(&watches_lock);
	hlist_del_rcu(&arrivals->node);
	mutex_unlock(&watches_lock);
	cpt_hooks_put(hooks, ARRAY_SIZE(hooks));
}

void cpt_arrivals_free(struct cpt_arrivals *arrivals)
{
	if (arrivals->target)
		cancel_work_sync(&arrivals->work);
}
