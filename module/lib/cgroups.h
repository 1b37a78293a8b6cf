/* SPDX-License-Identifier: GPL-2.0 */
/* A task's place in the cgroup v2 hierarchy, on kernels with and without one. */
#ifndef CPT_CGROUPS_H
#define CPT_CGROUPS_H

#include <linux/cgroup.h>
#include <linux/err.h>

#ifdef CONFIG_CGROUPS

/* Preemption must be off. Lockdep is kept out, since it has tracepoints itself. */
static inline struct cgroup *cpt_cgroup_of(const struct task_struct *task)
{
	return rcu_dereference_raw(task->cgroups)->dfl_cgrp;
}

static inline struct cgroup *cpt_cgroup_above(struct cgroup *cgroup)
{
	return cgroup_parent(cgroup);
}

/* In the caller's namespace. Gives an ERR_PTR, or a cgroup for cpt_cgroup_put(). */
static inline struct cgroup *cpt_cgroup_get(const char *path)
{
	return cgroup_get_from_path(path);
}

static inline void cpt_cgroup_put(struct cgroup *cgroup)
{
	if (cgroup)
		cgroup_put(cgroup);
}

#else

static inline struct cgroup *cpt_cgroup_of(const struct task_struct *task) { return NULL; }
static inline struct cgroup *cpt_cgroup_above(struct cgroup *cgroup) { return NULL; }
static inline struct cgroup *cpt_cgroup_get(const char *path) { return ERR_PTR(-EOPNOTSUPP); }
static inline void cpt_cgroup_put(struct cgroup *cgroup) {}

#endif

static inline u64 cpt_cgroup_id(const struct task_struct *task)
{
	return cgroup_id(cpt_cgroup_of(task));
}

#endif
