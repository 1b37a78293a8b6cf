/* SPDX-License-Identifier: GPL-2.0 */
/* Telling running scopes what becomes of the tasks inside them. */
#ifndef CPT_WATCH_H
#define CPT_WATCH_H

#include <linux/hash.h>
#include <linux/sched.h>

#include "../lang/lex.h"

#define CPT_METERED_BITS 12

enum cpt_watch_kind {
	CPT_WATCH_EXIT,		/* as a task exits, and again when it is freed */
	CPT_WATCH_LAST_SWITCH,	/* when a dead task leaves its CPU */
	CPT_WATCH_SWITCHES,	/* when a task marked by cpt_mark_metered() leaves or arrives */
	CPT_NR_WATCH_KINDS
};

/* Starts zeroed. One that was never set up is ignored by the calls below. */
struct cpt_watch {
	struct hlist_node node;
	enum cpt_watch_kind kind;
	/* Runs with preemption off. */
	void (*handler)(struct cpt_watch *watch, const struct task_struct *task, bool arrives);
};

/* Open scopes with CPU counters, by their tasks' hashes. It keeps other switches cheap. */
extern atomic_t cpt_metered[1 << CPT_METERED_BITS];

static __always_inline atomic_t *cpt_metered_of(const struct task_struct *task)
{
	return &cpt_metered[hash_32((unsigned long)task, CPT_METERED_BITS)];
}

static inline void cpt_mark_metered(const struct task_struct *task, int change)
{
	atomic_add(change, cpt_metered_of(task));
}

int cpt_watch_init(struct cpt_watch *watch, enum cpt_watch_kind kind,
		   void (*handler)(struct cpt_watch *watch, const struct task_struct *task,
				   bool arrives),
		   struct cpt_error *error);
void cpt_watch_run(struct cpt_watch *watch, bool run);
void cpt_watch_free(struct cpt_watch *watch);

#endif
