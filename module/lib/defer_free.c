// SPDX-License-Identifier: GPL-2.0
/*
 * Tearing down in the background, with one grace period for a whole batch.
 * Nothing here waits by flushing the queue: that sleep cannot be killed, and
 * behind thousands of probes it would last long enough to count as a hung task.
 */
#include <linux/wait.h>

#include "compat.h"
#include "defer_free.h"

static struct workqueue_struct *queue;
static DECLARE_WAIT_QUEUE_HEAD(progress);

static LLIST_HEAD(graves);
static atomic64_t nr_buried, nr_freed;

/* Covers the two below. */
static DEFINE_SPINLOCK(chores_lock);
static LIST_HEAD(chores);	/* oldest first */
static u64 last_ticket;

static void free_graves(struct work_struct *work)
{
	struct llist_node *batch = llist_del_all(&graves);
	struct cpt_grave *grave, *next;
	u64 count = 0;

	if (!batch)
		return;
	cpt_synchronize_probes();
	llist_for_each_entry_safe(grave, next, llist_reverse_order(batch), node) {
		grave->free(grave);
		count++;
		cond_resched();
	}
	/* Pairs with graves_are_freed(). */
	atomic64_add_return_release(count, &nr_freed);
	wake_up_all(&progress);
}

static DECLARE_WORK(grave_work, free_graves);

/* Call @free once no probe that is running now can still see the object. In order of burial. */
void cpt_bury(struct cpt_grave *grave, void (*free)(struct cpt_grave *grave))
{
	grave->free = free;
	atomic64_inc(&nr_buried);
	llist_add(&grave->node, &graves);
	queue_work(queue, &grave_work);
}

/* Chores run side by side. @run calls cpt_chore_done(), after which it may free the chore. */
void cpt_chore_queue(struct cpt_chore *chore, work_func_t run)
{
	spin_lock(&chores_lock);
	chore->ticket = ++last_ticket;
	list_add_tail(&chore->node, &chores);
	spin_unlock(&chores_lock);
	INIT_WORK(&chore->work, run);
	queue_work(queue, &chore->work);
}

void cpt_chore_done(struct cpt_chore *chore)
{
	spin_lock(&chores_lock);
	list_del(&chore->node);
	spin_unlock(&chores_lock);
	wake_up_all(&progress);
}

static bool chores_are_done(u64 ticket)
{
	bool done;

	spin_lock(&chores_lock);
	done = list_empty(&chores) ||
	       list_first_entry(&chores, struct cpt_chore, node)->ticket > ticket;
	spin_unlock(&chores_lock);
	return done;
}

static bool graves_are_freed(s64 count)
{
	/* Pairs with free_graves(). */
	return atomic64_read_acquire(&nr_freed) >= count;
}

/*
 * Wait for what was closed or removed so far, or give -EINTR on a fatal signal.
 * Hold no lock but a session's or a client's. Safe before init and after exit.
 */
int cpt_reclaim_wait(void)
{
	s64 buried;
	u64 ticket;

	spin_lock(&chores_lock);
	ticket = last_ticket;
	spin_unlock(&chores_lock);
	if (wait_event_killable(progress, chores_are_done(ticket)))
		return -EINTR;
	buried = atomic64_read(&nr_buried);
	return wait_event_killable(progress, graves_are_freed(buried)) ? -EINTR : 0;
}

int cpt_reclaim_init(void)
{
	queue = alloc_workqueue("cputrace", WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void cpt_reclaim_exit(void)
{
	wait_event_idle(progress, chores_are_done(U64_MAX));
	wait_event_idle(progress, graves_are_freed(atomic64_read(&nr_buried)));
	destroy_workqueue(queue);
	/* The last hooks came off as graves were freed, and may still be running. */
	cpt_synchronize_probes();
}
