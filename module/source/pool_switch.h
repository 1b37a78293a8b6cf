/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel cannot enlarge the pool that a return probe keeps its calls in. So a second probe
 * with a larger pool is put on the same function, and takes over new calls, while the first
 * sees its own return. For a while both entry handlers run for each call, with preemption off
 * throughout. Each CPU changes its choice between two calls, so exactly one takes each.
 *
 *	cpt_pool_switch_begin();
 *	...have the old handler decline if cpt_pool_has_switched(), and the new one unless...
 *	...register the new probe...
 *	cpt_pool_switch();
 *	...give both their final handlers...
 *	cpt_pool_switch_end();
 */
#ifndef CPT_POOL_SWITCH_H
#define CPT_POOL_SWITCH_H

#include <linux/percpu.h>

DECLARE_PER_CPU(bool, cpt_pool_is_switched);

/* These sleep. Between the first and the last, a lock is held that comes before the kernel's. */
void cpt_pool_switch_begin(void);
void cpt_pool_switch(void);
void cpt_pool_switch_end(void);

static __always_inline bool cpt_pool_has_switched(void)
{
	return raw_cpu_read(cpt_pool_is_switched);
}

/* What the kernel takes for @count calls of @size bytes. Each CPU gets a ring for all of them. */
static inline size_t cpt_pool_footprint(unsigned int count, size_t size)
{
	return count * roundup_pow_of_two(size) +
	       roundup_pow_of_two(count) * sizeof(void *) * num_possible_cpus();
}

/* A little more than a scope has slots, so that a full table shows as lost.full, not as missed. */
static inline unsigned int cpt_pool_count(unsigned int calls)
{
	return calls + 4 * num_possible_cpus();
}

#endif
