/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The paths of files and cgroups. But for cpt_path_view_init(), these run in any context,
 * with preemption off. They give a path's first CPT_COMPARE_MAX bytes, which last until
 * @scratch is next used, or false if memory could not be read.
 */
#ifndef CPT_PATH_H
#define CPT_PATH_H

#include "../lang/spec.h"
#include "scratch.h"

struct cgroup;
struct task_struct;

/**
 * struct cpt_path_view - where paths start for the writer of an event; plain data
 * @mount: of its root directory. It is not pinned, so it is read only with checked loads
 * @dentry: of that directory, which is only compared
 * @cgroup_id: of the root of its cgroup namespace
 * @link_at: the offset in a mount of the link to its superblock's next mount; 0 if unknown
 */
struct cpt_path_view {
	const void *mount, *dentry;
	u64 cgroup_id;
	unsigned int link_at;
};

bool cpt_path_view_init(struct cpt_path_view *view);
bool cpt_path_of_object(const struct cpt_path_view *view, enum cpt_cast object,
			unsigned long address, struct cpt_scratch *scratch, struct cpt_span *path);
bool cpt_path_of_descriptor(const struct cpt_path_view *view, const struct task_struct *task,
			    int descriptor, struct cpt_scratch *scratch, struct cpt_span *path);
bool cpt_path_of_cgroup(const struct cpt_path_view *view, struct cgroup *cgroup,
			struct cpt_scratch *scratch, struct cpt_span *path);

#endif
