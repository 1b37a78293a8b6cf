// SPDX-License-Identifier: GPL-2.0
#include "prescan.h"

#include <stdlib.h>

#include "base/util.h"
#include "sideband.h"

static pthread_mutex_t history_lock = PTHREAD_MUTEX_INITIALIZER;

bool perf_events_timed(const struct perf_events *events)
{
	return events->list[0].time_at && events->list[0].sample_id_all;
}

void prescan_begin(struct prescan *prescan, const struct perf_events *events)
{
	*prescan = (struct prescan){ .first_time = UINT64_MAX };
	prescan->events = xcalloc(events->count, sizeof(*prescan->events));
}

static inline void prescan_sample(struct prescan *prescan, const struct perf_events *events,
				  const struct perf_record *record)
{
	const struct perf_event *event = perf_events_owner(events, record);
	struct prescan_block *block;
	uint64_t time;

	if (!(prescan->records[PERF_RECORD_SAMPLE]++ % PRESCAN_BLOCK_SAMPLES))
		*APPEND(prescan->blocks, prescan->nr_blocks) =
			(struct prescan_block){ record->offset, UINT64_MAX };
	if (!event)
		return;
	prescan->events[event->index].samples++;
	time = perf_sample_time(event, record);
	block = &prescan->blocks[prescan->nr_blocks - 1];
	block->earliest = MIN(block->earliest, time);
	if (perf_sample_is_sum(event, time))
		prescan->events[event->index].sums++;
	else if (time > prescan->last_time)
		prescan->last_time = time;
}

static void prescan_cgroup(struct prescan *prescan, const struct perf_record *record)
{
	struct cursor body = perf_record_body(record);
	uint64_t id = cursor_u64(&body);

	*APPEND(prescan->cgroups, prescan->nr_cgroups) =
		(struct prescan_cgroup){ id, xstrdup(cursor_string(&body)) };
}

static void prescan_change(const struct perf_events *events, const struct perf_record *record,
			   struct history *history)
{
	struct change change;

	if (!perf_record_change(&change, events, record))
		return;
	if (!perf_events_timed(events))
		change.time = record->offset;
	pthread_mutex_lock(&history_lock);
	history_note(history, &change);
	pthread_mutex_unlock(&history_lock);
}

static struct prescan_event *event_of(struct prescan *prescan, const struct perf_events *events,
				      const struct perf_record *record)
{
	const struct perf_event *event = perf_events_owner(events, record);

	return &prescan->events[event ? event->index : 0];
}

void prescan_record(struct prescan *prescan, const struct perf_events *events,
		    const struct perf_record *record, struct history *history)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		prescan_sample(prescan, events, record);
		return;
	case PERF_RECORD_LOST:
		event_of(prescan, events, record)->lost_records += perf_record_lost(record);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		event_of(prescan, events, record)->lost_samples += perf_record_lost(record);
		break;
	case PERF_RECORD_THROTTLE:
		event_of(prescan, events, record)->throttled++;
		break;
	case PERF_RECORD_CGROUP:
		prescan_cgroup(prescan, record);
		break;
	default:
		prescan_change(events, record, history);
	}
	prescan->records[record->type < RECORD_TYPES ? record->type : RECORD_TYPES]++;
}

void prescan_end(struct prescan *prescan, const struct perf_reader *reader)
{
	for (size_t i = prescan->nr_blocks; i--;) {
		prescan->first_time = MIN(prescan->first_time, prescan->blocks[i].earliest);
		prescan->blocks[i].earliest = prescan->first_time;
	}
	if (prescan->first_time > prescan->last_time)
		prescan->first_time = UINT64_MAX;
	prescan->end = reader->position;
	prescan->damage = reader->damage;
}

void prescan_release(struct prescan *prescan)
{
	for (size_t i = 0; i < prescan->nr_cgroups; i++)
		free(prescan->cgroups[i].path);
	free(prescan->cgroups);
	free(prescan->blocks);
	free(prescan->events);
	*prescan = (struct prescan){ 0 };
}
