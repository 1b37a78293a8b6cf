// SPDX-License-Identifier: GPL-2.0
/* Having a worker make one call. */
#include <linux/workqueue.h>

#include "call_in_worker.h"

struct errand {
	struct work_struct work;
	int (*run)(void *data);
	void *data;
	int result;
};

static void do_errand(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	errand->result = errand->run(errand->data);
}

int cpt_run_errand(int (*run)(void *data), void *data)
{
	struct errand errand = { .run = run, .data = data };

	INIT_WORK_ONSTACK(&errand.work, do_errand);
	queue_work(system_long_wq, &errand.work);
	flush_work(&errand.work);
	destroy_work_on_stack(&errand.work);
	return errand.result;
}
