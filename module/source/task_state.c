// SPDX-License-Identifier: GPL-2.0
/*
 * task:runq, task:offcpu and task:oncpu. A task that enters the state is the subject of a hit
 * on the first fanout, and one that leaves it on the second. Idle tasks are in no state.
 */
#include <linux/binfmts.h>
#include <linux/mm.h>
#include <trace/events/sched.h>

#include "../lib/hook.h"
#include "kind.h"

enum task_state { STATE_RUNQ, STATE_OFFCPU, STATE_ONCPU, NR_STATES };

static const char *const names[NR_STATES] = { "runq", "offcpu", "oncpu" };

/* Written under the lock of sources, and read by probes with preemption off. */
static struct cpt_source __rcu *sources[NR_STATES];

static __always_inline void emit(enum task_state state, bool leaves, struct task_struct *task,
				 struct cpt_hit *hit)
{
	struct cpt_source *source = rcu_dereference_raw(sources[state]);

	if (!source || is_idle_task(task))
		return;
	hit->subject = task;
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
	emit(STATE_RUNQ, false, task, &hit);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	struct cpt_hit hit __uninitialized;

	cpt_hit_from_caller(&hit);
	hit.may_repeat = false;
	emit(STATE_ONCPU, true, prev, &hit);
	emit(STATE_RUNQ, true, next, &hit);
	emit(STATE_OFFCPU, true, next, &hit);
	if (preempt || task_is_running(prev))
		emit(STATE_RUNQ, false, prev, &hit);
	if (prev_state != TASK_DEAD)
		emit(STATE_OFFCPU, false, prev, &hit);
	emit(STATE_ONCPU, false, next, &hit);
}

/* An exec changes a task's name, and may make it a target, so its on-CPU scope starts anew. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	struct cpt_hit hit __uninitialized;

	cpt_hit_from_caller(&hit);
	hit.may_repeat = true;
	cpt_probe_enter();
	emit(STATE_ONCPU, true, task, &hit);
	emit(STATE_ONCPU, false, task, &hit);
	cpt_probe_leave();
}

static struct cpt_hook hooks[] = {
	CPT_HOOK(sched_process_exec, on_exec, CPT_PRIORITY_SOURCE),
	CPT_HOOK(sched_switch, on_switch, CPT_PRIORITY_SOURCE),
	CPT_HOOK(sched_wakeup, on_wakeup, CPT_PRIORITY_SOURCE),
	CPT_HOOK(sched_wakeup_new, on_wakeup, CPT_PRIORITY_SOURCE),
};

/* The run of hooks[] that each state needs. */
static const struct {
	struct cpt_hook *first;
	unsigned int count;
} needs[NR_STATES] = {
	[STATE_RUNQ] = { &hooks[1], 3 },
	[STATE_OFFCPU] = { &hooks[1], 1 },
	[STATE_ONCPU] = { &hooks[0], 2 },
};

static int attach_state(struct cpt_source *source, const void *args, struct cpt_error *error)
{
	enum task_state state = match_string(names, NR_STATES, source->key);
	int err = cpt_hooks_get(needs[state].first, needs[state].count, error);

	if (!err)
		rcu_assign_pointer(sources[state], source);
	return err;
}

static void detach_state(struct cpt_source *source)
{
	enum task_state state = match_string(names, NR_STATES, source->key);

	RCU_INIT_POINTER(sources[state], NULL);
	cpt_hooks_put(needs[state].first, needs[state].count);
}

static const struct cpt_source_ops state_ops = {
	.size = sizeof(struct cpt_source),
	.has_second_fanout = true,
	.attach = attach_state,
	.detach = detach_state,
};

static int find_state(struct cpt_source_desc *desc, struct cpt_error *error)
{
	int state = match_string(names, NR_STATES, desc->name);

	if (!desc->system || strcmp(desc->system, "task") || state < 0)
		return CPT_OTHER_KIND;
	if (!desc->is_whole_scope)
		return cpt_refuse(error, -EINVAL, desc->at,
				  "%s is a scope by itself: write 'scope %s'", desc->label,
				  desc->label);
	desc->variant = state;
	desc->mode = CPT_MODE_KERNEL;
	desc->knows_missed = true;
	desc->caps.has_subject = true;
	desc->caps.subject_is_elsewhere = state != STATE_OFFCPU;
	return 0;
}

static int find_state_end(struct cpt_source_desc *end, const struct cpt_source_desc *begin,
			  struct cpt_error *error)
{
	end->caps.has_subject = true;
	end->caps.subject_is_elsewhere = begin->variant != STATE_ONCPU;
	return 0;
}

static struct cpt_source *get_state(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	return cpt_source_get(&state_ops, NULL, error, "%s", desc->name);
}

const struct cpt_source_kind cpt_task_state_kind = {
	.find = find_state,
	.find_end = find_state_end,
	.get = get_state,
};
