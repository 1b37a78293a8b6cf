/* SPDX-License-Identifier: GPL-2.0 */
/* The tasks that pid=, tid= and cgroup= stand for. NULL stands for all, and is ignored. */
#ifndef CPT_TARGET_H
#define CPT_TARGET_H

#include "../lang/request.h"

struct cpt_target;
struct mm_struct;
struct task_struct;

struct cpt_target *cpt_target_get(const struct cpt_request *request, struct cpt_error *error);
struct cpt_target *cpt_target_hold(struct cpt_target *target);
void cpt_target_put(struct cpt_target *target);
bool cpt_target_has_cgroup(const struct cpt_target *target);
bool cpt_target_covers(const struct cpt_target *target, struct task_struct *task);
bool cpt_target_may_use_mm(const struct cpt_target *target, const struct mm_struct *mm);
u64 cpt_target_unfollowed(const struct cpt_target *target);

#endif
