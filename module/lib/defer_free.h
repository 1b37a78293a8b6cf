/* SPDX-License-Identifier: GPL-2.0 */
/* Tearing down in the background, with one grace period for a whole batch. */
#ifndef CPT_DEFER_FREE_H
#define CPT_DEFER_FREE_H

#include <linux/llist.h>
#include <linux/workqueue.h>

struct cpt_grave {
	struct llist_node node;
	void (*free)(struct cpt_grave *grave);
};

/* Work that may take minutes, since each probe that it detaches can need grace periods. */
struct cpt_chore {
	struct work_struct work;
	/* Under the lock in defer_free.c: */
	struct list_head node;
	u64 ticket;
};

int cpt_reclaim_init(void);
void cpt_reclaim_exit(void);

void cpt_bury(struct cpt_grave *grave, void (*free)(struct cpt_grave *grave));
void cpt_chore_queue(struct cpt_chore *chore, work_func_t run);
void cpt_chore_done(struct cpt_chore *chore);
int cpt_reclaim_wait(void);

#endif
