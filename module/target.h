/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks that pid=, tid= and cgroup= stand for, and how to find a task's targets. */
#ifndef CPT_TARGET_H
#define CPT_TARGET_H

#include <linux/cgroup.h>

#include "request.h"

struct cpt_target;

/* Moves on whenever a task's targets, or what listens to them, may have changed. */
extern atomic_long_t cpt_targets_generation;

static inline void cpt_targets_changed(void)
{
	/* The change comes first. Pairs with the acquire in task_stamp(). */
	smp_mb__before_atomic();
	atomic_long_inc(&cpt_targets_generation);
}

/* Preemption must be off. Lockdep is kept out, since it has tracepoints itself. */
static inline u64 cpt_cgroup_id(const struct task_struct *task)
{
#ifdef CONFIG_CGROUPS
	return cgroup_id(rcu_dereference_raw(task->cgroups)->dfl_cgrp);
#else
	return 0;
#endif
}

struct cpt_target *cpt_target_get(const struct cpt_request *request, struct cpt_error *error);
struct cpt_target *cpt_target_hold(struct cpt_target *target);
void cpt_target_put(struct cpt_target *target);
u64 cpt_target_unfollowed(const struct cpt_target *target);

typedef void (*cpt_target_visitor)(const struct cpt_target *target, void *data);

void cpt_visit_targets(struct task_struct *task, cpt_target_visitor visit, void *data);

#endif
