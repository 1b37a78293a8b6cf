// SPDX-License-Identifier: GPL-2.0
/* The life of a log, its rings and its events. */
#include <linux/slab.h>

#include "../lib/cpus.h"
#include "../lib/defer_free.h"
#include "../lib/memory.h"
#include "clock.h"
#include "log_ring.h"

/* A reader is woken this long after a record, so that one whose own output is logged rests. */
#define WAKE_DELAY_MS 4

/* Gives false without memory. No hit may be able to reach the ring. */
static bool equip(const struct cpt_log *log, unsigned int cpu)
{
	struct cpt_ring *ring = per_cpu_ptr(log->rings, cpu);

	lockdep_assert_held(&log->lock);
	if (!ring->data)
		ring->data = cpt_alloc_buffer(CPT_FOR_RINGS, log->ring_size + CPT_RING_SLACK,
					      cpu_to_node(cpu));
	if (ring->data)
		ring->size = log->ring_size;
	return ring->data;
}

static int on_new_cpu(struct notifier_block *block, unsigned long cpu, void *unused)
{
	struct cpt_log *log = container_of(block, struct cpt_log, cpu_subscriber);

	mutex_lock(&log->lock);
	if (log->rings)
		equip(log, cpu);
	mutex_unlock(&log->lock);
	return NOTIFY_OK;
}

/* Gives a log without rings, or NULL. */
struct cpt_log *cpt_log_new(void)
{
	struct cpt_log *log = kzalloc(sizeof(*log), GFP_KERNEL_ACCOUNT);

	if (!log)
		return NULL;
	kref_init(&log->ref);
	mutex_init(&log->lock);
	xa_init_flags(&log->events, XA_FLAGS_ALLOC1);
	init_waitqueue_head(&log->readers);
	cpt_hit_work_init(&log->waker, cpt_log_wake, msecs_to_jiffies(WAKE_DELAY_MS));
	log->cpu_subscriber.notifier_call = on_new_cpu;
	cpt_cpus_subscribe(&log->cpu_subscriber);
	return log;
}

static void free_log(struct kref *ref)
{
	struct cpt_log *log = container_of(ref, struct cpt_log, ref);

	cpt_cpus_unsubscribe(&log->cpu_subscriber);
	cpt_hit_work_cancel(&log->waker);
	xa_destroy(&log->events);
	kfree(log);
}

/* May sleep. Ignores NULL. */
void cpt_log_close(struct cpt_log *log)
{
	if (log)
		kref_put(&log->ref, free_log);
}

static void free_rings(struct cpt_log *log)
{
	unsigned int cpu;

	for_each_cpu(cpu, &cpt_seen_cpus)
		cpt_free_buffer(CPT_FOR_RINGS, per_cpu_ptr(log->rings, cpu)->data,
				log->ring_size + CPT_RING_SLACK);
	cpt_free_percpu(log->rings);
	log->rings = NULL;
}

/* By default the rings take at most an eighth of max_mb. */
static unsigned long ring_size_for(const struct cpt_request *request)
{
	unsigned long share_kb = READ_ONCE(cpt_max_mb) * 128UL / cpumask_weight(&cpt_seen_cpus);
	unsigned long kb = min_t(unsigned long, rounddown_pow_of_two(share_kb | 1),
				 CPT_RING_KB_DEFAULT);

	return roundup_pow_of_two(max_t(unsigned long, request->ring_kb ?: kb, CPT_RING_KB_MIN))
	       << 10;
}

/* The closest of a few tries, since an interrupt or a hypervisor can come between the clocks. */
struct cpt_log_time cpt_log_now(void)
{
	struct cpt_log_time now = {};
	u64 least = U64_MAX;

	preempt_disable();
	for (int try = 0; try < 3; try++) {
		u64 before = cpt_clock_read(), ns = ktime_get_mono_fast_ns();
		u64 gap = max_t(s64, cpt_clock_read() - before, 0);

		if (gap < least)
			now = (struct cpt_log_time){ before + gap / 2, ns };
		least = min(least, gap);
	}
	preempt_enable();
	return now;
}

static int make_rings(struct cpt_log *log, const struct cpt_request *request)
{
	unsigned int cpu;

	log->made = cpt_log_now();
	log->ring_size = ring_size_for(request);
	if (cpt_memory_has_room(log->ring_size * cpumask_weight(&cpt_seen_cpus)))
		log->rings = cpt_alloc_percpu(struct cpt_ring);
	if (!log->rings)
		return -ENOMEM;
	for_each_cpu(cpu, &cpt_seen_cpus) {
		if (!equip(log, cpu)) {
			free_rings(log);
			return -ENOMEM;
		}
	}
	return 0;
}

/* The first user's ring_kb= sizes the rings, which last until the last cpt_log_put(). */
int cpt_log_get(struct cpt_log *log, const struct cpt_request *request, struct cpt_error *error)
{
	/* A log that was removed a moment ago may still hold rings of another size. */
	int err = request->ring_kb && xa_empty(&log->events) && READ_ONCE(log->users) ?
		  cpt_wait_for_teardown() : 0;

	if (err)
		return err;
	cpt_clock_get();
	mutex_lock(&log->lock);
	if (!log->users)
		err = make_rings(log, request);
	else if (request->ring_kb && ring_size_for(request) > log->ring_size)
		err = cpt_refuse(error, -EINVAL, request->word[CPT_OPT_RING_KB].text,
				 "a session's logs share their rings, which have %lu KiB; give ring_kb= to the first",
				 log->ring_size >> 10);
	if (!err) {
		WRITE_ONCE(log->users, log->users + 1);
		kref_get(&log->ref);
	}
	mutex_unlock(&log->lock);
	if (err)
		cpt_clock_put();
	return err;
}

/* No hit may be able to reach the user. */
void cpt_log_put(struct cpt_log *log)
{
	mutex_lock(&log->lock);
	WRITE_ONCE(log->users, log->users - 1);
	if (!log->users)
		free_rings(log);
	mutex_unlock(&log->lock);
	cpt_clock_put();
	cpt_log_close(log);
}

/* Gives the event its @id. @plan and *@name must last until it is removed. */
int cpt_log_add_event(struct cpt_log *log, const char *const *name, const struct cpt_plan *plan,
		      u32 *id)
{
	struct cpt_log_event *event = cpt_alloc(sizeof(*event));
	int err;

	if (!event)
		return -ENOMEM;
	*event = (struct cpt_log_event){ name, plan };
	mutex_lock(&log->lock);
	err = xa_alloc_cyclic(&log->events, id, event, xa_limit_32b, &log->next_id, GFP_KERNEL);
	mutex_unlock(&log->lock);
	if (err >= 0)
		return 0;
	*id = 0;
	cpt_free(event);
	return err;
}

/* Readers pass over the event's records from now on. Ignores an @id of 0. */
void cpt_log_remove_event(struct cpt_log *log, u32 id)
{
	mutex_lock(&log->lock);
	if (id)
		cpt_free(xa_erase(&log->events, id));
	mutex_unlock(&log->lock);
}

bool cpt_log_has_events(const struct cpt_log *log)
{
	return !xa_empty(&log->events);
}
