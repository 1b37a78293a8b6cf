/* SPDX-License-Identifier: GPL-2.0 */
/* Work that a hit can ask for. A hit may hold the scheduler's locks, so an interrupt queues it. */
#ifndef CPT_HIT_WORK_H
#define CPT_HIT_WORK_H

#include <linux/irq_work.h>
#include <linux/workqueue.h>

/**
 * struct cpt_hit_work - starts zeroed; its owner cancels it once no hit can reach it
 * @irq_work: queues @work
 * @work: runs at high priority, on any CPU, and may sleep
 * @delay: from a hit's request to the run, in jiffies
 */
struct cpt_hit_work {
	struct irq_work irq_work;
	struct delayed_work work;
	unsigned long delay;
};

int cpt_hit_works_init(void);
void cpt_hit_works_exit(void);

void cpt_hit_work_init(struct cpt_hit_work *work, work_func_t run, unsigned long delay);
void cpt_hit_work_request(struct cpt_hit_work *work, bool *is_requested);
void cpt_hit_work_queue(struct cpt_hit_work *work, unsigned long delay);
void cpt_hit_work_cancel(struct cpt_hit_work *work);

#endif
