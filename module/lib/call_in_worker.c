// SPDX-License-Identifier: GPL-2.0
/* Running a function in a worker, while the caller waits. call_in_worker.h says why. */
#include <linux/workqueue.h>

#include "call_in_worker.h"

struct call {
	struct work_struct work;
	int (*run)(void *data);
	void *data;
	int result;
};

static void do_call(struct work_struct *work)
{
	struct call *call = container_of(work, struct call, work);

	call->result = call->run(call->data);
}

int cpt_call_in_worker(int (*run)(void *data), void *data)
{
	struct call call = { .run = run, .data = data };

	INIT_WORK_ONSTACK(&call.work, do_call);
	queue_work(system_long_wq, &call.work);
	flush_work(&call.work);
	destroy_work_on_stack(&call.work);
	return call.result;
}
