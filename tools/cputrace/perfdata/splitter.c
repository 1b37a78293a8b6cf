// SPDX-License-Identifier: GPL-2.0
#include "splitter.h"

#include <stdlib.h>

#include "base/util.h"

/* The threads that inherit an event all report under its ids, but each counts from zero. */
struct total {
	uint64_t id;
	int32_t tid;		/* 0 unless the event is inherited */
	uint64_t born;		/* of the thread that last had @tid */
	uint64_t value;
};

bool perf_events_need_splitter(const struct perf_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		if (events->list[i].layout & PERF_SAMPLE_READ)
			return true;
	}
	return false;
}

static bool same_counter(const void *item, const void *wanted)
{
	const struct total *a = item, *b = wanted;

	return a->id == b->id && a->tid == b->tid;
}

static struct total *total_of(struct perf_splitter *splitter, const struct total *wanted)
{
	uint64_t hash = hash_number(hash_number(0, wanted->id), wanted->tid);
	struct total *total = hash_index_find(&splitter->totals, hash, same_counter, wanted);

	if (!total) {
		total = xcopy(wanted, sizeof(*wanted));
		hash_index_add(&splitter->totals, hash, total);
	} else if (total->born != wanted->born) {
		*total = *wanted;
	}
	return total;
}

static bool take_counter(struct perf_splitter *splitter, struct perf_sample *sample,
			 const uint8_t *counter, uint64_t moment)
{
	struct total wanted = { .id = load_u64(counter + sample->counter_id_at, sample->swap) };
	const struct perf_id *id = perf_events_find_id(splitter->events, wanted.id);
	uint64_t value = load_u64(counter, sample->swap);
	struct total *total;

	if (!id)
		return false;
	sample->event = &splitter->events->list[id->event];
	if (sample->event->flags & ATTR_INHERIT) {
		const struct task_state *task;

		task = history_task(splitter->history, sample->tid, moment);
		wanted.tid = sample->tid;
		wanted.born = task && task->born <= moment ? task->born : 0;
	}
	total = total_of(splitter, &wanted);
	/* A total goes down when a new thread has the tid, and the record of its fork was lost. */
	sample->period = value >= total->value ? value - total->value : value;
	total->value = value;
	return sample->period;
}

bool perf_splitter_next(struct perf_splitter *splitter, struct perf_sample *sample,
			uint64_t moment)
{
	if (!sample->nr_counters) {
		splitter->next = !splitter->next;
		return splitter->next;
	}
	while (splitter->next < sample->nr_counters) {
		const uint8_t *counter = sample->counters + splitter->next++ * sample->counter_size;

		if (take_counter(splitter, sample, counter, moment))
			return true;
	}
	splitter->next = 0;
	return false;
}

void perf_splitter_release(struct perf_splitter *splitter)
{
	hash_index_clear(&splitter->totals, free);
}
