/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of scopes. Sets of them are masks, with a bit for each enum cpt_counter. */
#ifndef CPT_COUNTERS_H
#define CPT_COUNTERS_H

#include <linux/sched.h>

#include "../lang/counter.h"

/* These count for the CPU, so a task's share must be cut out at each context switch. */
#define CPT_CPU_COUNTERS (GENMASK(CPT_NR_HARDWARE_COUNTERS - 1, 0) | BIT(CPT_CPU_TIME))

/* One scope's counters so far. */
struct cpt_meter {
	u64 values[CPT_NR_COUNTERS];	/* the CPU time is in the scope's ticks */
	unsigned int unmeasured;
	bool on_cpu;
};

int cpt_counters_get(unsigned int wanted);
void cpt_counters_put(unsigned int counters);
void cpt_meter_read(struct cpt_meter *reading, unsigned int counters,
		    const struct task_struct *task, u64 now, bool in_real_nmi);
void cpt_meter_add(struct cpt_meter *meter, const struct cpt_meter *reading, unsigned int counters,
		   int sign);

static __always_inline unsigned long cpt_switches_of(const struct task_struct *task)
{
	return task->nvcsw + task->nivcsw;
}

#endif
