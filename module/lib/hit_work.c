// SPDX-License-Identifier: GPL-2.0
/* Work that a hit can ask for. */
#include <linux/cpumask.h>
#include <linux/smp.h>

#include "hit_work.h"

static struct workqueue_struct *queue;

/* From a task. Does nothing if the work is queued already. */
void cpt_hit_work_queue(struct cpt_hit_work *work, unsigned long delay)
{
	queue_delayed_work(queue, &work->work, delay);
}

static void on_interrupt(struct irq_work *irq_work)
{
	struct cpt_hit_work *work = container_of(irq_work, struct cpt_hit_work, irq_work);

	mod_delayed_work(queue, &work->work, work->delay);
}

void cpt_hit_work_init(struct cpt_hit_work *work, work_func_t run, unsigned long delay)
{
	init_irq_work(&work->irq_work, on_interrupt);
	INIT_DELAYED_WORK(&work->work, run);
	work->delay = delay;
}

/*
 * Any context, with preemption off. Raising the interrupt can itself be a hit, so
 * *@is_requested is set first. A CPU that is offline takes no interrupt, and does nothing.
 */
void cpt_hit_work_request(struct cpt_hit_work *work, bool *is_requested)
{
	if (!cpu_online(raw_smp_processor_id()))
		return;
	WRITE_ONCE(*is_requested, true);
	irq_work_queue(&work->irq_work);
}

/* Waits for a run that has begun. Does nothing without cpt_hit_work_init(). */
void cpt_hit_work_cancel(struct cpt_hit_work *work)
{
	if (!work->irq_work.func)
		return;
	irq_work_sync(&work->irq_work);
	cancel_delayed_work_sync(&work->work);
}

int cpt_hit_works_init(void)
{
	queue = alloc_workqueue("cputrace_hits", WQ_UNBOUND | WQ_HIGHPRI, 0);
	return queue ? 0 : -ENOMEM;
}

void cpt_hit_works_exit(void)
{
	destroy_workqueue(queue);
}
