/* SPDX-License-Identifier: GPL-2.0 */
/* Tearing down in the background, with one grace period for a whole batch. */
#ifndef CPT_DEFER_FREE_H
#define CPT_DEFER_FREE_H

#include <linux/llist.h>
#include <linux/workqueue.h>

struct cpt_deferred {
	struct llist_node node;
	void (*free)(struct cpt_deferred *deferred);
};

/* Work that may take minutes, since each probe that it detaches can need grace periods. */
struct cpt_teardown {
	struct work_struct work;
	/* Under the lock in defer_free.c: */
	struct list_head node;
	u64 ticket;
};

int cpt_defer_free_init(void);
void cpt_defer_free_exit(void);

void cpt_defer_free(struct cpt_deferred *deferred, void (*free)(struct cpt_deferred *deferred));
void cpt_teardown_queue(struct cpt_teardown *teardown, work_func_t run);
void cpt_teardown_done(struct cpt_teardown *teardown);
int cpt_wait_for_teardown(void);

#endif
