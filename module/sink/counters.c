// SPDX-License-Identifier: GPL-2.0
/* One pinned perf event for each hardware counter and CPU, which all scopes share. */
#include "../lib/perf_set.h"
#include "counters.h"

/* Covers the users, and the opening and closing of the sets. */
static DEFINE_MUTEX(counters_lock);
static unsigned int users[CPT_NR_HARDWARE_COUNTERS];

#ifdef CONFIG_PERF_EVENTS

static struct cpt_perf_set sets[CPT_NR_HARDWARE_COUNTERS];

static int open_counter(enum cpt_counter counter)
{
	static const u64 configs[CPT_NR_HARDWARE_COUNTERS] = {
		[CPT_CYCLES] = PERF_COUNT_HW_CPU_CYCLES,
		[CPT_INSTRUCTIONS] = PERF_COUNT_HW_INSTRUCTIONS,
		[CPT_CACHE_MISSES] = PERF_COUNT_HW_CACHE_MISSES,
		[CPT_BRANCH_MISSES] = PERF_COUNT_HW_BRANCH_MISSES,
	};
	struct cpt_perf_set *set = &sets[counter];
	int err;

	/* Unpinned, it would be multiplexed, and scopes would silently read too little. */
	*set = (struct cpt_perf_set){
		.attr = { .type = PERF_TYPE_HARDWARE, .config = configs[counter], .pinned = 1 },
		.cpus = cpu_possible_mask,
		.partial = true,
	};
	err = cpt_perf_set_open(set);
	if (err)
		cpt_perf_set_free(set);
	return err;
}

static void close_counter(enum cpt_counter counter)
{
	cpt_perf_set_close(&sets[counter]);
	cpt_perf_set_free(&sets[counter]);
}

/* A pinned event that lost its place to another user is not active. An NMI may be inside perf. */
static bool read_hardware(enum cpt_counter counter, bool in_real_nmi, u64 *value)
{
	struct perf_event *event = READ_ONCE(*raw_cpu_ptr(sets[counter].events));

	if (in_real_nmi || !event || READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE ||
	    READ_ONCE(event->oncpu) != raw_smp_processor_id() || event->hw.idx < 0)
		return false;
	event->pmu->read(event);
	*value = local64_read(&event->count);
	return true;
}

#else

static int open_counter(enum cpt_counter counter) { return -EOPNOTSUPP; }
static void close_counter(enum cpt_counter counter) {}
static bool read_hardware(enum cpt_counter counter, bool in_real_nmi, u64 *value) { return false; }

#endif

/* Gives those of @wanted that this machine has, or a negative errno. */
int cpt_counters_get(unsigned int wanted)
{
	unsigned int got = wanted & ~GENMASK(CPT_NR_HARDWARE_COUNTERS - 1, 0);
	int err = 0;

	mutex_lock(&counters_lock);
	for (int counter = 0; counter < CPT_NR_HARDWARE_COUNTERS && err != -ENOMEM; counter++) {
		if (!(wanted & BIT(counter)))
			continue;
		err = users[counter] ? 0 : open_counter(counter);
		if (!err) {
			users[counter]++;
			got |= BIT(counter);
		}
	}
	mutex_unlock(&counters_lock);
	if (err != -ENOMEM)
		return got;
	cpt_counters_put(got);
	return err;
}

/* None of the caller's hits may still be reading them. */
void cpt_counters_put(unsigned int counters)
{
	mutex_lock(&counters_lock);
	for (int counter = 0; counter < CPT_NR_HARDWARE_COUNTERS; counter++)
		if ((counters & BIT(counter)) && !--users[counter])
			close_counter(counter);
	mutex_unlock(&counters_lock);
}

/* Read @counters on this CPU, and for @task. Preemption must be off. */
void cpt_meter_read(struct cpt_meter *reading, unsigned int counters,
		    const struct task_struct *task, u64 now, bool in_real_nmi)
{
	unsigned long flags;

	*reading = (struct cpt_meter){ .on_cpu = true };
	reading->values[CPT_CONTEXT_SWITCHES] = cpt_switches_of(task);
	reading->values[CPT_PAGE_FAULTS] = task->min_flt + task->maj_flt;
	reading->values[CPT_CPU_TIME] = now;

	raw_local_irq_save(flags);
	for (int counter = 0; counter < CPT_NR_HARDWARE_COUNTERS; counter++)
		if ((counters & BIT(counter)) &&
		    !read_hardware(counter, in_real_nmi, &reading->values[counter]))
			reading->unmeasured |= BIT(counter);
	raw_local_irq_restore(flags);
}

/* A stretch on a CPU starts with a @sign of -1, and ends with one of 1. */
void cpt_meter_add(struct cpt_meter *meter, const struct cpt_meter *reading, unsigned int counters,
		   int sign)
{
	for (int counter = 0; counter < CPT_NR_COUNTERS; counter++)
		if (counters & BIT(counter))
			meter->values[counter] += sign * reading->values[counter];
	meter->unmeasured |= reading->unmeasured & counters;
	meter->on_cpu = sign < 0;
}
