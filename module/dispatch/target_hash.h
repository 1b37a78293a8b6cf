/* SPDX-License-Identifier: GPL-2.0 */
/* Which targets cover a task. */
#ifndef CPT_TARGET_HASH_H
#define CPT_TARGET_HASH_H

#include <linux/sched.h>

#include "../lang/lex.h"
#include "../lib/defer_free.h"

struct cpt_target_entry {
	struct hlist_node node;
	const void *key;
	struct cpt_target *target;
	union {
		struct rcu_head rcu;
		struct cpt_target_entry *next_free;
	};
};

struct cpt_target {
	struct cpt_target_entry root;
	struct task_struct *task;	/* pinned, so that the root's key is not reused */
	struct cgroup *cgroup;		/* pinned; with a task, a further condition */
	bool follows;			/* later children join */
	bool dormant;			/* until the root's next exec */

	/* Under the lock in target_hash.c: */
	bool closing;
	u64 followed, unfollowed;

	/* Under the lock in target.c: */
	unsigned int users;
	struct cpt_deferred deferred;
};

/* Moves on whenever a task's targets, or what listens to them, may have changed. */
extern atomic_long_t cpt_targets_generation;

static inline void cpt_targets_changed(void)
{
	/* The change comes first. Pairs with the acquire in task_stamp(). */
	smp_mb__before_atomic();
	atomic_long_inc(&cpt_targets_generation);
}

struct cpt_target *cpt_target_hash_find_twin(const struct cpt_target *wanted);
int cpt_target_hash_add(struct cpt_target *target, struct cpt_error *error);
void cpt_target_hash_remove(struct cpt_target *target);
void cpt_target_hash_release(const struct cpt_target *target);

typedef void (*cpt_target_visitor)(const struct cpt_target *target, void *data);

void cpt_visit_targets(struct task_struct *task, cpt_target_visitor visit, void *data);

#endif
