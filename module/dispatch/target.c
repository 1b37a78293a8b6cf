// SPDX-License-Identifier: GPL-2.0
/* The life of targets: what they pin, and how events share them. */
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "../lib/cgroups.h"
#include "../lib/memory.h"
#include "target.h"
#include "target_hash.h"

/* Covers the users of targets, and so which of them can be found. */
static DEFINE_MUTEX(targets_lock);

static void unpin(struct cpt_target *target)
{
	if (target->task)
		put_task_struct(target->task);
	cpt_cgroup_put(target->cgroup);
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
	struct cpt_span inside;
	struct cgroup *cgroup;
	char *path;

	if (!IS_ENABLED(CONFIG_CGROUPS))
		return cpt_refuse(error, -EOPNOTSUPP, text.text,
				  "cgroup= needs a kernel with CONFIG_CGROUPS; use pid=");
	path = kmalloc(text.len + 1, GFP_KERNEL);
	if (!path)
		return -ENOMEM;
	inside = (struct cpt_span){ path, cpt_span_unquote(path, text) };
	cgroup = cpt_cgroup_get(path);
	/* People paste the path that they see in the file system. */
	if (IS_ERR(cgroup) && cpt_span_take(&inside, "/sys/fs/cgroup"))
		cgroup = cpt_cgroup_get(inside.text);
	kfree(path);
	if (IS_ERR(cgroup))
		return cpt_refuse(error, -ENOENT, text.text,
				  "no such cgroup '%.*s': give a cgroup v2 path, as /proc/PID/cgroup shows it",
				  CPT_QUOTE(text));
	target->cgroup = cgroup;
	target->root.key = cgroup;
	return 0;
}

static struct cpt_target *add_target(const struct cpt_target *wanted, struct cpt_error *error)
{
	struct cpt_target *target = cpt_alloc(sizeof(*target));
	int err;

	if (!target)
		return ERR_PTR(-ENOMEM);
	*target = *wanted;
	err = cpt_target_hash_add(target, error);
	if (err) {
		cpt_free(target);
		return ERR_PTR(err);
	}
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
	twin = cpt_target_hash_find_twin(&wanted);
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

static void free_target(struct cpt_deferred *deferred)
{
	struct cpt_target *target = container_of(deferred, struct cpt_target, deferred);

	cpt_target_hash_release(target);
	unpin(target);
	cpt_free(target);
}

void cpt_target_put(struct cpt_target *target)
{
	if (!target)
		return;
	mutex_lock(&targets_lock);
	if (!--target->users) {
		cpt_target_hash_remove(target);
		cpt_defer_free(&target->deferred, free_target);
	}
	mutex_unlock(&targets_lock);
}

/* Whether tasks can come into it at any time, and not only at their birth or exec. */
bool cpt_target_has_cgroup(const struct cpt_target *target)
{
	return target && target->cgroup;
}

static void cross_out(const struct cpt_target *target, void *data)
{
	const struct cpt_target **wanted = data;

	if (*wanted == target)
		*wanted = NULL;
}

/* Any context. The caller keeps @task alive. */
bool cpt_target_covers(const struct cpt_target *target, struct task_struct *task)
{
	preempt_disable();
	cpt_visit_targets(task, cross_out, &target);
	preempt_enable();
	return !target;
}

/* Under RCU. A task that is being born may not be in its target yet. */
static bool covers_process(const struct cpt_target *target, struct task_struct *task)
{
	struct task_struct *thread;

	if (READ_ONCE(task->__state) == TASK_NEW || cpt_target_covers(target, task))
		return true;
	/* Only a cgroup can hold some of a process's threads. */
	if (target->cgroup && pid_alive(task))
		for_each_thread(task, thread)
			if (cpt_target_covers(target, thread))
				return true;
	return false;
}

/* Says no only where it is sure that no task of @target runs in @mm. */
bool cpt_target_may_use_mm(const struct cpt_target *target, const struct mm_struct *mm)
{
	struct task_struct *owner = NULL;
	bool is_current = mm == current->mm, may;

	if (!target ||
	    (target->task && READ_ONCE(target->task->mm) == mm && !READ_ONCE(target->dormant)))
		return true;
	rcu_read_lock();
#ifdef CONFIG_MEMCG
	owner = rcu_dereference(mm->owner);
#endif
	may = is_current ? covers_process(target, current) : !owner;
	if (owner && !may)
		may = covers_process(target, owner);
	rcu_read_unlock();
	return may;
}

/* The children that were born while CPT_FOLLOWED_MAX others were being followed. */
u64 cpt_target_unfollowed(const struct cpt_target *target)
{
	return target ? READ_ONCE(target->unfollowed) : 0;
}
