// SPDX-License-Identifier: GPL-2.0
/*
 * One perf event for each CPU. Perf detaches a CPU's events for good when it
 * goes offline, so they are made again. A worker does that, because making a
 * tracepoint event can need the hotplug lock, which the callbacks run under.
 */
#include <linux/cpuhotplug.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "memory.h"
#include "perf_set.h"

#define ONLINE_TIMEOUT (HZ / 2)

/* Covers the list and every set on it. Taken before the hotplug lock. */
static DEFINE_MUTEX(sets_lock);
static LIST_HEAD(sets);

static atomic_t refills_asked, refills_done;
static DECLARE_WAIT_QUEUE_HEAD(refilled);
static int hotplug_state;

static bool is_attached(const struct perf_event *event)
{
	return event && (READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT);
}

/* The old event is released last, since releasing a tracepoint's last one takes grace periods. */
static int fill_cpu(struct cpt_perf_set *set, unsigned int cpu)
{
	struct perf_event **slot = per_cpu_ptr(set->events, cpu);
	struct perf_event *old = *slot, *event;

	if (is_attached(old))
		return 0;
	event = perf_event_create_kernel_counter(&set->attr, cpu, NULL, set->handler, set);
	if (IS_ERR(event))
		return cpu_active(cpu) || PTR_ERR(event) != -ENODEV ? PTR_ERR(event) : 0;
	/* Pairs with the address dependency in readers of set->events. */
	smp_store_release(slot, event);
	if (old)
		perf_event_release_kernel(old);
	return 0;
}

static int fill(struct cpt_perf_set *set)
{
	bool any = false;
	unsigned int cpu;
	int err = 0;

	lockdep_assert_held(&sets_lock);
	for_each_cpu_and(cpu, set->cpus, cpu_online_mask) {
		err = fill_cpu(set, cpu) ?: err;
		any |= is_attached(*per_cpu_ptr(set->events, cpu));
	}
	return set->partial && any ? 0 : err;
}

/* Making a software event other than cpu-clock always takes the hotplug lock. */
static bool waits_for_hotplug(const struct cpt_perf_set *set)
{
	return set->attr.type == PERF_TYPE_SOFTWARE && set->attr.config != PERF_COUNT_SW_CPU_CLOCK;
}

static void refill_some(bool those_that_wait)
{
	struct cpt_perf_set *set;

	mutex_lock(&sets_lock);
	list_for_each_entry(set, &sets, node) {
		if (waits_for_hotplug(set) == those_that_wait)
			WRITE_ONCE(set->error, fill(set));
		cond_resched();
	}
	mutex_unlock(&sets_lock);
}

static void refill_sets(struct work_struct *work)
{
	int asked = atomic_read(&refills_asked);

	refill_some(false);
	atomic_set(&refills_done, asked);
	wake_up(&refilled);
	refill_some(true);
}

static DECLARE_WORK(refill_work, refill_sets);

/*
 * The worker is nearly always done at once, and then the CPU counts as soon as
 * tasks can run on it. But it may be stuck behind the hotplug lock, so the wait
 * is bounded; the hits until it is done show as missed.
 */
static int cpu_came_online(unsigned int cpu)
{
	int asked = atomic_inc_return(&refills_asked);

	queue_work(system_long_wq, &refill_work);
	if (!list_empty(&sets))
		wait_event_timeout(refilled, atomic_read(&refills_done) == asked, ONLINE_TIMEOUT);
	return 0;
}

static void release_events(struct cpt_perf_set *set)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct perf_event *event = xchg(per_cpu_ptr(set->events, cpu), NULL);

		if (event)
			perf_event_release_kernel(event);
	}
}

/* Even after a failure a handler may have run: cpt_perf_set_free() after a grace period. */
int cpt_perf_set_open(struct cpt_perf_set *set)
{
	int err;

	set->attr.size = sizeof(set->attr);
	/*
	 * KVM may lend the whole PMU to a guest. A counter that includes guests would
	 * keep such a guest from starting, and be refused while one runs.
	 */
	if (IS_ENABLED(CONFIG_PERF_GUEST_MEDIATED_PMU) && set->attr.type == PERF_TYPE_HARDWARE)
		set->attr.exclude_guest = 1;
	set->events = cpt_alloc_percpu(struct perf_event *);
	if (!set->events)
		return -ENOMEM;
	err = cpt_charge(sizeof(struct perf_event) * cpumask_weight(set->cpus));
	if (err)
		return err;

	mutex_lock(&sets_lock);
	err = fill(set);
	if (!err)
		list_add_tail(&set->node, &sets);
	mutex_unlock(&sets_lock);
	if (err) {
		release_events(set);
		cpt_uncharge(sizeof(struct perf_event) * cpumask_weight(set->cpus));
	}
	return err;
}

void cpt_perf_set_enable(struct cpt_perf_set *set, bool enable)
{
	unsigned int cpu;

	mutex_lock(&sets_lock);
	set->attr.disabled = !enable;
	for_each_cpu(cpu, set->cpus) {
		struct perf_event *event = *per_cpu_ptr(set->events, cpu);

		if (is_attached(event) && enable)
			perf_event_enable(event);
		else if (is_attached(event))
			perf_event_disable(event);
	}
	mutex_unlock(&sets_lock);
}

/* Handlers may still run afterwards. A tracepoint's last perf user waits for two grace periods. */
void cpt_perf_set_close(struct cpt_perf_set *set)
{
	mutex_lock(&sets_lock);
	list_del(&set->node);
	mutex_unlock(&sets_lock);
	release_events(set);
	cpt_uncharge(sizeof(struct perf_event) * cpumask_weight(set->cpus));
}

void cpt_perf_set_free(struct cpt_perf_set *set)
{
	cpt_free_percpu(set->events);
}

int cpt_perf_sets_init(void)
{
	hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "cputrace:online",
						  cpu_came_online, NULL);
	return min(hotplug_state, 0);
}

void cpt_perf_sets_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	flush_work(&refill_work);
}
