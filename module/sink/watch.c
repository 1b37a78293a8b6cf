// SPDX-License-Identifier: GPL-2.0
/* Telling running scopes what becomes of the tasks inside them. */
#include <linux/mm.h>
#include <linux/rculist.h>
#include <trace/events/sched.h>

#include "../lib/hook.h"
#include "watch.h"

atomic_t cpt_metered[1 << CPT_METERED_BITS];

/* Covers changes to the lists. Readers need only have preemption off. */
static DEFINE_MUTEX(watches_lock);
static struct hlist_head watches[CPT_NR_WATCH_KINDS];

static noinline void notify_all(enum cpt_watch_kind kind, const struct task_struct *task,
				bool arrives)
{
	struct cpt_watch *watch;

	cpt_probe_enter();
	hlist_for_each_entry_rcu_notrace(watch, &watches[kind], node)
		watch->handler(watch, task, arrives);
	cpt_probe_leave();
}

/* Comes before the parent can wait for the task, but the task runs on for a while. */
static void on_exit(CPT_PROCESS_EXIT_ARGS(void *data, struct task_struct *task))
{
	notify_all(CPT_WATCH_EXIT, task, false);
}

/* Comes late, but before another task can get the same address. */
static void on_free(void *data, struct task_struct *task)
{
	notify_all(CPT_WATCH_EXIT, task, false);
}

static void on_any_switch(void *data, bool preempt, struct task_struct *prev,
			  struct task_struct *next, unsigned int prev_state)
{
	if (unlikely(prev_state == TASK_DEAD))
		notify_all(CPT_WATCH_LAST_SWITCH, prev, false);
}

static void on_metered_switch(void *data, bool preempt, struct task_struct *prev,
			      struct task_struct *next, unsigned int prev_state)
{
	if (unlikely(atomic_read(cpt_metered_of(prev))))
		notify_all(CPT_WATCH_SWITCHES, prev, false);
	if (unlikely(atomic_read(cpt_metered_of(next))))
		notify_all(CPT_WATCH_SWITCHES, next, true);
}

static struct {
	unsigned int count;
	struct cpt_hook hooks[2];
} kinds[CPT_NR_WATCH_KINDS] = {
	[CPT_WATCH_EXIT] = { 2, {
		CPT_HOOK(sched_process_exit, on_exit, CPT_PRIORITY_AFTER),
		CPT_HOOK(sched_process_free, on_free, CPT_PRIORITY_AFTER),
	} },
	[CPT_WATCH_LAST_SWITCH] = { 1, {
		CPT_HOOK(sched_switch, on_any_switch, CPT_PRIORITY_AFTER),
	} },
	[CPT_WATCH_SWITCHES] = { 1, {
		CPT_HOOK(sched_switch, on_metered_switch, CPT_PRIORITY_AFTER),
	} },
};

int cpt_watch_init(struct cpt_watch *watch, enum cpt_watch_kind kind,
		   void (*handler)(struct cpt_watch *watch, const struct task_struct *task,
				   bool arrives),
		   struct cpt_error *error)
{
	int err = cpt_hooks_get(kinds[kind].hooks, kinds[kind].count, error);

	if (!err) {
		watch->kind = kind;
		watch->handler = handler;
	}
	return err;
}

/* After stopping, wait for a grace period before running again or freeing. */
void cpt_watch_run(struct cpt_watch *watch, bool run)
{
	if (!watch->handler)
		return;
	mutex_lock(&watches_lock);
	if (run)
		hlist_add_head_rcu(&watch->node, &watches[watch->kind]);
	else
		hlist_del_rcu(&watch->node);
	mutex_unlock(&watches_lock);
}

void cpt_watch_free(struct cpt_watch *watch)
{
	if (watch->handler)
		cpt_hooks_put(kinds[watch->kind].hooks, kinds[watch->kind].count);
}
