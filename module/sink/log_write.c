// SPDX-License-Identifier: GPL-2.0
/* Writing a record to this CPU's ring. Any context, with preemption off. */
#include "clock.h"
#include "log_ring.h"
#include "table.h"

static noinline local64_t *lose(struct cpt_buffer *buffer, struct cpt_ring *ring,
				enum cpt_loss loss)
{
	local64_inc(&ring->lost);
	return &buffer->stats.lost[loss];
}

/* The time is taken between reading and moving the head, so each ring is in order. */
static __always_inline local64_t *append(struct cpt_buffer *buffer, struct cpt_ring *ring,
					 const struct cpt_entry *entry)
{
	unsigned long size = cpt_record_size(entry->key_words), head;
	const u64 *key = entry->key;
	struct cpt_ring_record *record;
	u64 now;

	do {
		head = READ_ONCE(ring->head);
		/* Pairs with the reader's release of the room. */
		if (unlikely(head + size - smp_load_acquire(&ring->tail) > ring->size))
			return lose(buffer, ring, ring->size ? CPT_LOST_FULL : CPT_LOST_MEMORY);
		now = cpt_clock_read();
	} while (unlikely(cmpxchg_local(&ring->head, head, head + size) != head));

	record = cpt_record_at(ring, head);
	record->ticks = now;
	record->lost = local64_read(&ring->lost);
	record->event = buffer->member->log_id;
	record->nr_words = entry->key_words;
	/* Counting down spares each word a comparison. */
	for (long i = entry->key_words; --i >= 0;)
		record->words[i] = key[i];
	return &buffer->stats.logged;
}

/* Gives the counter of @buffer that the caller has to increment. */
local64_t *cpt_log_write(struct cpt_buffer *buffer, struct cpt_log *log,
			 const struct cpt_entry *entry)
{
	struct cpt_ring *ring = raw_cpu_ptr(log->rings);
	unsigned int writers = READ_ONCE(ring->writers);
	local64_t *counter;

	/* More than there are kinds of interrupt: reading the clock is itself a hit. */
	if (unlikely(writers == CPT_CONTEXT_LEVELS))
		return lose(buffer, ring, CPT_LOST_NESTED);
	WRITE_ONCE(ring->writers, writers + 1);
	/* Pairs with settled_head(), as does the release. */
	smp_wmb();
	counter = append(buffer, ring, entry);
	/* The record comes first. */
	smp_store_release(&ring->writers, writers);
	if (unlikely(!READ_ONCE(ring->has_woken)))
		cpt_hit_work_request(&log->waker, &ring->has_woken);
	return counter;
}
