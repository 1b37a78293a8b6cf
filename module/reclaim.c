// SPDX-License-Identifier: GPL-2.0
/* Tearing down in the background, with one grace period for a whole batch. */
#include "compat.h"
#include "reclaim.h"

static struct workqueue_struct *queue;
static LLIST_HEAD(graves);

static void free_graves(struct work_struct *work)
{
	struct llist_node *batch = llist_del_all(&graves);
	struct cpt_grave *grave, *next;

	if (!batch)
		return;
	cpt_synchronize_probes();
	llist_for_each_entry_safe(grave, next, llist_reverse_order(batch), node) {
		grave->free(grave);
		cond_resched();
	}
}

static DECLARE_WORK(grave_work, free_graves);

/* Call @free once no probe that is running now can still see the object. In order of burial. */
void cpt_bury(struct cpt_grave *grave, void (*free)(struct cpt_grave *grave))
{
	grave->free = free;
	llist_add(&grave->node, &graves);
	queue_work(queue, &grave_work);
}

/* Unloading waits for this work. */
void cpt_reclaim_queue(struct work_struct *work)
{
	queue_work(queue, work);
}

/* Wait for what was closed or removed so far. Hold no lock but a session's or a client's. */
void cpt_reclaim_flush(void)
{
	flush_workqueue(queue);
	flush_work(&grave_work);
}

int cpt_reclaim_init(void)
{
	queue = alloc_workqueue("cputrace", WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void cpt_reclaim_exit(void)
{
	destroy_workqueue(queue);
	/* The last hooks came off as graves were freed, and may still be running. */
	cpt_synchronize_probes();
}
