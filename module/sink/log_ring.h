/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The inside of a log, for log_ring.c, log_write.c and log_read.c.
 *
 * The kernel's own ring buffer costs a hit more than all else that a record takes.
 * These rings do less: they never overwrite, have no pages, and need no reader's swap.
 */
#ifndef CPT_LOG_RING_H
#define CPT_LOG_RING_H

#include <linux/kref.h>
#include <linux/notifier.h>
#include <linux/xarray.h>

#include "log.h"

struct cpt_ring_record {
	u64 ticks;		/* of clock.h, at a fraction of the cost of CLOCK_MONOTONIC */
	u64 lost;		/* its ring's count of them, just before this record */
	u32 event, nr_words;
	u64 words[];		/* a key: see value/key.h */
};

/* A record is never split. One that passes the end of the ring runs on into this much more. */
#define CPT_RING_SLACK (sizeof(struct cpt_ring_record) + CPT_KEY_WORDS_MAX * sizeof(u64))

/* Positions count bytes, and only grow. */
struct cpt_ring {
	/* Written only by its CPU, in any context: */
	unsigned long head;		/* all before it is reserved */
	unsigned int writers;		/* while it is 0, all that is reserved is written */
	local64_t lost;
	bool has_woken;			/* readers clear it before they sleep */

	/* Written under the log's lock: */
	void *data;
	unsigned long size;		/* a power of two, or 0 without memory */
	unsigned long tail;		/* all before it is read */
	unsigned long end;		/* the head, as the present read has found it */
	u64 lost_by_end, lost_reported, last_ticks;
};

struct cpt_log_event {
	const char *const *name;
	const struct cpt_plan *plan;
};

/* Both clocks at one moment. */
struct cpt_log_time {
	u64 ticks, ns;
};

struct cpt_log {
	struct cpt_ring __percpu *rings;	/* while it has users */
	struct kref ref;			/* of the session and the users */

	/* Taken inside cpt_symbols_lock() and the hotplug lock. Covers the rest. */
	struct mutex lock;
	unsigned int users;
	unsigned long ring_size;
	struct xarray events;			/* of struct cpt_log_event */
	u32 next_id;
	struct cpt_log_time made;		/* the rings */
	u64 last_timestamp;

	struct notifier_block cpu_subscriber;
	struct cpt_hit_work waker;
	struct wait_queue_head readers;
	unsigned int wakeups;			/* read without the lock */
};

static __always_inline struct cpt_ring_record *cpt_record_at(const struct cpt_ring *ring,
							     unsigned long position)
{
	return ring->data + (position & (ring->size - 1));
}

static __always_inline unsigned long cpt_record_size(unsigned int nr_words)
{
	return sizeof(struct cpt_ring_record) + nr_words * sizeof(u64);
}

struct cpt_log_time cpt_log_now(void);
void cpt_log_wake(struct work_struct *work);

#endif
