// SPDX-License-Identifier: GPL-2.0
/* Switching every CPU from one return probe to another. */
#include <linux/cpu.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "pool_switch.h"

/* False outside the lock. */
DEFINE_PER_CPU(bool, cpt_pool_is_switched);
static DEFINE_MUTEX(switch_lock);

void cpt_pool_switch_begin(void)
{
	mutex_lock(&switch_lock);
}

static long set_flag(void *flag)
{
	WRITE_ONCE(*(bool *)flag, true);
	return 0;
}

/* While a task runs on a CPU, no call there is between the two handlers. */
void cpt_pool_switch(void)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_possible_cpu(cpu) {
		if (cpu_online(cpu))
			work_on_cpu(cpu, set_flag, per_cpu_ptr(&cpt_pool_is_switched, cpu));
		else
			set_flag(per_cpu_ptr(&cpt_pool_is_switched, cpu));
	}
	cpus_read_unlock();
}

void cpt_pool_switch_end(void)
{
	unsigned int cpu;

	/* For the handlers that still look at the flag. */
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		per_cpu(cpt_pool_is_switched, cpu) = false;
	mutex_unlock(&switch_lock);
}
