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

static LLIST_HEAD(deferred_frees);
static atomic64_t nr_deferred, nr_freed;

/* Covers teardowns and last_ticket. */
static DEFINE_SPINLOCK(teardowns_lock);
static LIST_HEAD(teardowns);	/* oldest first */
static u64 last_ticket;

static void free_batch(struct work_struct *work)
{
	struct llist_node *batch = llist_del_all(&deferred_frees);
	struct cpt_deferred *deferred, *next;
	u64 count = 0;

	if (!batch)
		return;
	cpt_synchronize_probes();
	llist_for_each_entry_safe(deferred, next, llist_reverse_order(batch), node) {
		deferred->free(deferred);
		count++;
		cond_resched();
	}
	/* Pairs with are_freed(). */
	atomic64_add_return_release(count, &nr_freed);
	wake_up_all(&progress);
}

static DECLARE_WORK(batch_work, free_batch);

/* Call @free once no probe that is running now can still see the object. First in, first out. */
void cpt_defer_free(struct cpt_deferred *deferred, void (*free)(struct cpt_deferred *deferred))
{
	deferred->free = free;
	atomic64_inc(&nr_deferred);
	llist_add(&deferred->node, &deferred_frees);
	queue_work(queue, &batch_work);
}

/* Teardowns run in parallel. @run calls cpt_teardown_done(), and may then free @teardown. */
void cpt_teardown_queue(struct cpt_teardown *teardown, work_func_t run)
{
	spin_lock(&teardowns_lock);
	teardown->ticket = ++last_ticket;
	list_add_tail(&teardown->node, &teardowns);
	spin_unlock(&teardowns_lock);
	INIT_WORK(&teardown->work, run);
	queue_work(queue, &teardown->work);
}

void cpt_teardown_done(struct cpt_teardown *teardown)
{
	spin_lock(&teardowns_lock);
	list_del(&teardown->node);
	spin_unlock(&teardowns_lock);
	wake_up_all(&progress);
}

static bool teardowns_are_done(u64 ticket)
{
	bool done;

	spin_lock(&teardowns_lock);
	done = list_empty(&teardowns) ||
	       list_first_entry(&teardowns, struct cpt_teardown, node)->ticket > ticket;
	spin_unlock(&teardowns_lock);
	return done;
}

static bool are_freed(s64 count)
{
	/* Pairs with free_batch(). */
	return atomic64_read_acquire(&nr_freed) >= count;
}

/*
 * Wait for what was closed or removed so far, or give -EINTR on a fatal signal.
 * The caller may hold no lock but a session's or a client's.
 * Safe before init and after exit.
 */
int cpt_wait_for_teardown(void)
{
	s64 deferred;
	u64 ticket;

	spin_lock(&teardowns_lock);
	ticket = last_ticket;
	spin_unlock(&teardowns_lock);
	if (wait_event_killable(progress, teardowns_are_done(ticket)))
		return -EINTR;
	deferred = atomic64_read(&nr_deferred);
	return wait_event_killable(progress, are_freed(deferred)) ? -EINTR : 0;
}

int cpt_defer_free_init(void)
{
	queue = alloc_workqueue("cputrace", WQ_UNBOUND, 0);
	return queue ? 0 : -ENOMEM;
}

void cpt_defer_free_exit(void)
{
	wait_event_idle(progress, teardowns_are_done(U64_MAX));
	wait_event_idle(progress, are_freed(atomic64_read(&nr_deferred)));
	destroy_workqueue(queue);
	/* The last hooks came off in the last batch, and may still be running. */
	cpt_synchronize_probes();
}
