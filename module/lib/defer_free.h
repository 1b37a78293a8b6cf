/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tearing down in the background. Whatever a hit can reach embeds a struct cpt_deferred, and
 * is freed by a worker that waits for one grace period for a whole batch.
 */
#ifndef CPT_DEFER_FREE_H
#define CPT_DEFER_FREE_H

#include <linux/llist.h>
#include <linux/workqueue.h>

/**
 * struct cpt_deferred - an object that waits to be freed; the worker owns it meanwhile
 * @node: in the lockless list of the next batch
 * @free: frees the object, and may sleep
 */
struct cpt_deferred {
	struct llist_node node;
	void (*free)(struct cpt_deferred *deferred);
};

/**
 * struct cpt_teardown - work that may take minutes, as detaching many probes does
 * @work: does it
 * @node: in the list of unfinished teardowns, under the lock in defer_free.c
 * @ticket: its place in the order of teardowns, by which a waiter ignores later ones
 */
struct cpt_teardown {
	struct work_struct work;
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
