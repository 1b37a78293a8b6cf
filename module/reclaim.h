/* SPDX-License-Identifier: GPL-2.0 */
/* Tearing down in the background, with one grace period for a whole batch. */
#ifndef CPT_RECLAIM_H
#define CPT_RECLAIM_H

#include <linux/llist.h>
#include <linux/workqueue.h>

struct cpt_grave {
	struct llist_node node;
	void (*free)(struct cpt_grave *grave);
};

int cpt_reclaim_init(void);
void cpt_reclaim_exit(void);

void cpt_bury(struct cpt_grave *grave, void (*free)(struct cpt_grave *grave));
void cpt_reclaim_queue(struct work_struct *work);
void cpt_reclaim_flush(void);

#endif
