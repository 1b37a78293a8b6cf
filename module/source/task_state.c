// SPDX-License-Identifier: GPL-2.0
/* task:runq, task:offcpu and task:oncpu. Idle tasks are in none of these states. */
#include <linux/binfmts.h>
#include <linux/mm.h>
#include <trace/events/sched.h>

#include "../lib/hook.h"
#include "task_state.h"

static const char *const names[CPT_NR_TASK_STATES] = { "runq", "offcpu", "oncpu" };

/* Written under the lock of sources, and read under a run queue's, so with preemption off. */
static struct cpt_source __rcu *sources[CPT_NR_TASK_STATES];

static void emit(enum cpt_task_state state, bool leaves, struct task_struct *task,
		 struct cpt_hit *hit)
{
	struct cpt_source *source = rcu_dereference_raw(sources[state]);

	hit->subject = task;
	if (source && !is_idle_task(task))
		cpt_fanout_emit_for_subject(leaves ? source->second : &source->fanout, hit);
}

static void on_wakeup(void *data, struct task_struct *task)
{
	struct cpt_hit hit __uninitialized;

	/* A task can be woken before it has gone to sleep, and then it never waits. */
	if (task == current)
		return;
#ifdef CONFIG_SMP
	if (READ_ONCE(task->on_cpu))
		return;
#endif
	cpt_hit_from_caller(&hit);
	hit.may_repeat = true;
	emit(CPT_STATE_RUNQ, false, task, &hit);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct cpt_hit hit __uninitialized;

	cpt_hit_from_caller(&hit);
	hit.may_repeat = false;
	emit(CPT_STATE_ONCPU, true, prev, &hit);
	emit(CPT_STATE_RUNQ, true, next, &hit);
	emit(CPT_STATE_OFFCPU, true, next, &hit);
	if (preempt || task_is_running(prev))
		emit(CPT_STATE_RUNQ, false, prev, &hit);
	if (prev_state != TASK_DEAD)
		emit(CPT_STATE_OFFCPU, false, prev, &hit);
	emit(CPT_STATE_ONCPU, false, next, &hit);
}

/* A new program has a new name, and may just have become a target, with no switch to show it. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct cpt_hit hit __uninitialized;

	cpt_hit_from_caller(&hit);
	hit.may_repeat = true;
	cpt_probe_enter();
	emit(CPT_STATE_ONCPU, true, task, &hit);
	emit(CPT_STATE_ONCPU, false, task, &hit);
	cpt_probe_leave();
}

static struct cpt_hook hooks[] = {
	CPT_HOOK(sched_process_exec, on_exec, CPT_PRIORITY_SOURCE),
	CPT_HOOK(sched_switch, on_switch, CPT_PRIORITY_SOURCE),
	CPT_HOOK(sched_wakeup, on_wakeup, CPT_PRIORITY_SOURCE),
	CPT_HOOK(sched_wakeup_new, on_wakeup, CPT_PRIORITY_SOURCE),
};

static const struct {
	struct cpt_hook *first;
	unsigned int count;
} needs[CPT_NR_TASK_STATES] = {
	[CPT_STATE_RUNQ] = { &hooks[1], 3 },
	[CPT_STATE_OFFCPU] = { &hooks[1], 1 },
	[CPT_STATE_ONCPU] = { &hooks[0], 2 },
};

/* Gives an enum cpt_task_state, or a negative number. */
int cpt_task_state_named(const char *name)
{
	return match_string(names, CPT_NR_TASK_STATES, name);
}

static int attach_state(struct cpt_source *source, const void *args, struct cpt_error *error)
{
	enum cpt_task_state state = cpt_task_state_named(source->key);
	int err = cpt_hooks_get(needs[state].first, needs[state].count, error);

	if (!err)
		rcu_assign_pointer(sources[state], source);
	return err;
}

static void detach_state(struct cpt_source *source)
{
	enum cpt_task_state state = cpt_task_state_named(source->key);

	RCU_INIT_POINTER(sources[state], NULL);
	cpt_hooks_put(needs[state].first, needs[state].count);
}

static const struct cpt_source_ops state_ops = {
	.size = sizeof(struct cpt_source),
	.has_second_fanout = true,
	.attach = attach_state,
	.detach = detach_state,
};

struct cpt_source *cpt_task_state_get(enum cpt_task_state state, struct cpt_error *error)
{
	return cpt_source_get(&state_ops, names[state], NULL, error);
}
