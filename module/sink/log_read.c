// SPDX-License-Identifier: GPL-2.0
/* Reading the rings of a log in the order of time, and waiting for more. */
#include <linux/math64.h>
#include <linux/slab.h>

#include "../lib/cpus.h"
#include "../lib/memory.h"
#include "cell.h"
#include "log_ring.h"

#define RATE_SHIFT 40

struct reading {
	struct cpt_log *log;
	cpt_log_printer print;
	struct cpt_strbuf *out;
	struct cpt_log_time now;
	u64 ns_per_tick;	/* shifted up */
	struct cpt_symbolizer symbolizer;
	u64 words[CPT_KEY_WORDS_MAX];
};

/* Writers cannot be preempted, so this is short. */
static void await_writers(const struct cpt_ring *ring)
{
	/* Pairs with cpt_log_write(). */
	while (smp_load_acquire(&ring->writers)) {
		cpu_relax();
		cond_resched();
	}
}

/* Gives a position before which all is written, and lies every record that was begun by now. */
static unsigned long settled_head(const struct cpt_ring *ring)
{
	unsigned long head;

	await_writers(ring);
	/* Before the second look at the writers. */
	head = smp_load_acquire(&ring->head);
	await_writers(ring);
	return head;
}

/* The losses that come before the ring's next record, or after its last. */
static u64 pending_losses(const struct cpt_ring *ring)
{
	u64 lost = ring->tail == ring->end ? ring->lost_by_end :
					     cpt_record_at(ring, ring->tail)->lost;

	return lost > ring->lost_reported ? lost - ring->lost_reported : 0;
}

/* Of what the ring gives next, or U64_MAX. A loss follows right on the record before it. */
static u64 next_ticks(const struct cpt_ring *ring)
{
	if (pending_losses(ring))
		return ring->last_ticks;
	return ring->tail == ring->end ? U64_MAX : cpt_record_at(ring, ring->tail)->ticks;
}

/* Gives 0 for a record whose event has gone, 1 with a @line, or -ENOMEM. */
static int decode(struct reading *reading, const struct cpt_ring_record *record,
		  struct cpt_log_line *line)
{
	const struct cpt_log_event *event = xa_load(&reading->log->events, record->event);
	const struct cpt_plan *plan = event ? event->plan : NULL;

	if (!event)
		return 0;
	/* A copy, since the record stays in the ring if printing fails. */
	cpt_copy_words(reading->words, record->words, record->nr_words);
	if (cpt_key_normalize(&reading->symbolizer, &plan->keys, reading->words,
			      record->nr_words) ||
	    cpt_key_to_cells(&reading->symbolizer, &plan->keys, reading->words, record->nr_words,
			     &line->row))
		return -ENOMEM;
	line->event = *event->name;
	line->values = plan->keys.items + plan->is_shared;
	line->nr_values = plan->keys.count - plan->is_shared;
	line->row.cells += plan->is_shared;
	return 1;
}

/*
 * Counts back from the start of the read, at the rate that the two clocks have had so far.
 * Two reads can disagree by a little, which must not make time go back.
 */
static u64 timestamp_of(const struct reading *reading, u64 ticks)
{
	u64 age = mul_u64_u64_shr(reading->now.ticks - max(ticks, reading->log->made.ticks),
				  reading->ns_per_tick, RATE_SHIFT);

	return max(reading->now.ns - age, reading->log->last_timestamp);
}

/* Print and take out the ring's next record or loss, or do neither. */
static int take_next(struct reading *reading, unsigned int cpu, u64 ticks)
{
	struct cpt_ring *ring = per_cpu_ptr(reading->log->rings, cpu);
	const struct cpt_ring_record *record = cpt_record_at(ring, ring->tail);
	struct cpt_log_line line = { cpu, timestamp_of(reading, ticks), pending_losses(ring) };
	int found = line.lost ? 1 : decode(reading, record, &line);
	size_t len_before = reading->out->len;

	if (found > 0)
		reading->print(reading->out, &line);
	if (found < 0 || reading->out->failed) {
		cpt_strbuf_cut(reading->out, len_before);
		return -ENOMEM;
	}
	reading->log->last_timestamp = line.timestamp;
	ring->last_ticks = ticks;
	ring->lost_reported += line.lost;
	if (!line.lost)	/* Pairs with the writer's look at the room. */
		smp_store_release(&ring->tail, ring->tail + cpt_record_size(record->nr_words));
	return 0;
}

/* Records from after the start are left, as another CPU may yet write an earlier one. */
static int merge_rings(struct reading *reading, size_t enough)
{
	struct cpt_ring __percpu *rings = reading->log->rings;
	struct cpt_log_time made = reading->log->made, now = cpt_log_now();
	u64 until = now.ticks;
	unsigned int cpu;
	int err = 0;

	if (now.ticks <= made.ticks || now.ns < made.ns)
		return 0;
	reading->now = now;
	reading->ns_per_tick = mul_u64_u64_div_u64(now.ns - made.ns, BIT_ULL(RATE_SHIFT),
						   now.ticks - made.ticks);
	for_each_cpu(cpu, &cpt_seen_cpus) {
		struct cpt_ring *ring = per_cpu_ptr(rings, cpu);

		ring->lost_by_end = local64_read(&ring->lost);
		ring->end = settled_head(ring);
	}
	while (!err && reading->out->len < enough) {
		u64 first = U64_MAX, second = until;
		unsigned int first_cpu = 0;

		for_each_cpu(cpu, &cpt_seen_cpus) {
			u64 ticks = next_ticks(per_cpu_ptr(rings, cpu));

			second = min(second, max(first, ticks));
			if (ticks < first) {
				first = ticks;
				first_cpu = cpu;
			}
		}
		if (first > until)
			break;
		for (; !err && first <= second && reading->out->len < enough;
		     first = next_ticks(per_cpu_ptr(rings, first_cpu)))
			err = take_next(reading, first_cpu, first);
		cond_resched();
	}
	return err;
}

/* Takes records out of the log, and prints them until @out has @enough bytes or none is left. */
int cpt_log_read(struct cpt_log *log, cpt_log_printer print, struct cpt_strbuf *out, size_t enough)
{
	struct reading *reading = kvzalloc(sizeof(*reading), CPT_GFP_READER);
	struct cpt_snapshot *memory = cpt_snapshot_new();
	int err = reading && memory ? 0 : -ENOMEM;

	if (!err) {
		reading->log = log;
		reading->print = print;
		reading->out = out;
		reading->symbolizer.snapshot = memory;
		cpt_symbols_lock();
		mutex_lock(&log->lock);
		err = log->rings ? merge_rings(reading, enough) : 0;
		mutex_unlock(&log->lock);
		cpt_symbols_unlock();
		cpt_symbolizer_free(&reading->symbolizer);
	}
	cpt_snapshot_free(memory);
	kvfree(reading);
	return err;
}

/* Replace the leaving addresses in the unread records of the events with this @plan. */
void cpt_log_forget(struct cpt_log *log, const struct cpt_plan *plan,
		    const struct cpt_leaving *leaving)
{
	unsigned int cpu;

	mutex_lock(&log->lock);
	for_each_cpu(cpu, &cpt_seen_cpus) {
		const struct cpt_ring *ring = per_cpu_ptr(log->rings, cpu);

		for (unsigned long at = ring->tail, end = settled_head(ring); at != end;) {
			struct cpt_ring_record *record = cpt_record_at(ring, at);
			const struct cpt_log_event *event = xa_load(&log->events, record->event);

			if (event && event->plan == plan)
				cpt_key_forget(&plan->keys, record->words, record->nr_words,
					       leaving);
			at += cpt_record_size(record->nr_words);
			cond_resched();
		}
	}
	mutex_unlock(&log->lock);
}

/* Whether a ring has something to read or, if asked, has used up its wake-up. */
static bool has_news(const struct cpt_log *log, bool or_has_woken)
{
	unsigned int cpu;

	lockdep_assert_held(&log->lock);
	if (!log->rings)
		return false;
	for_each_cpu(cpu, &cpt_seen_cpus) {
		const struct cpt_ring *ring = per_cpu_ptr(log->rings, cpu);

		if (READ_ONCE(ring->head) != ring->tail ||
		    local64_read(&ring->lost) != ring->lost_reported ||
		    (or_has_woken && READ_ONCE(ring->has_woken)))
			return true;
	}
	return false;
}

/* The work of log->waker. */
void cpt_log_wake(struct work_struct *work)
{
	struct cpt_log *log = container_of(work, struct cpt_log, waker.work.work);

	mutex_lock(&log->lock);
	if (has_news(log, true)) {
		WRITE_ONCE(log->wakeups, log->wakeups + 1);
		wake_up_interruptible_poll(&log->readers, EPOLLIN | EPOLLRDNORM);
	}
	mutex_unlock(&log->lock);
}

/*
 * Says whether there is something to read, and has the next record wake the readers. To spare
 * hits a barrier, one that is just ending may miss that, so the waker looks once more.
 */
static bool is_readable(struct cpt_log *log)
{
	bool readable, had_woken = false;
	unsigned int cpu;

	mutex_lock(&log->lock);
	readable = has_news(log, false);
	for_each_cpu(cpu, &cpt_seen_cpus) {
		struct cpt_ring *ring = per_cpu_ptr(log->rings, cpu);

		if (!readable && log->rings && READ_ONCE(ring->has_woken)) {
			WRITE_ONCE(ring->has_woken, false);
			had_woken = true;
		}
	}
	mutex_unlock(&log->lock);
	if (had_woken)
		cpt_hit_work_queue(&log->waker, log->waker.delay);
	return readable;
}

/* Sleeps until there may be something to read, or gives -ERESTARTSYS. */
int cpt_log_wait(struct cpt_log *log)
{
	unsigned int wakeups = READ_ONCE(log->wakeups);

	if (is_readable(log))
		return signal_pending(current) ? -ERESTARTSYS : 0;
	return wait_event_interruptible(log->readers, READ_ONCE(log->wakeups) != wakeups);
}

bool cpt_log_poll(struct cpt_log *log, struct file *file, poll_table *table)
{
	poll_wait(file, &log->readers, table);
	return is_readable(log);
}
