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

void survey_begin(struct survey *survey, const struct perf_events *events)
{
	*survey = (struct survey){ .first_time = UINT64_MAX };
	survey->events = xcalloc(events->count, sizeof(*survey->events));
}

static inline void survey_sample(struct survey *survey, const struct perf_events *events,
				 const struct perf_record *record)
{
	const struct perf_event *event = perf_events_owner(events, record);
	struct survey_block *block;
	uint64_t time;

	if (!(survey->records[PERF_RECORD_SAMPLE]++ % SURVEY_BLOCK_SAMPLES)) {
		survey->blocks = must_grow(survey->blocks, survey->nr_blocks, sizeof(*block));
		survey->blocks[survey->nr_blocks++] =
			(struct survey_block){ record->offset, UINT64_MAX };
	}
	if (!event)
		return;
	survey->events[event->index].samples++;
	time = perf_sample_time(event, record);
	block = &survey->blocks[survey->nr_blocks - 1];
	if (time < block->earliest)
		block->earliest = time;
	if (perf_sample_is_sum(event, time))
		survey->events[event->index].sums++;
	else if (time > survey->last_time)
		survey->last_time = time;
}

static void survey_cgroup(struct survey *survey, const struct perf_record *record)
{
	struct cursor body = perf_record_body(record);
	uint64_t id = cursor_u64(&body);

	survey->cgroups = must_grow(survey->cgroups, survey->nr_cgroups, sizeof(*survey->cgroups));
	survey->cgroups[survey->nr_cgroups++] =
		(struct survey_cgroup){ id, xstrdup(cursor_string(&body)) };
}

static void survey_change(const struct perf_events *events, const struct perf_record *record,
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

static struct survey_event *event_of(struct survey *survey, const struct perf_events *events,
				     const struct perf_record *record)
{
	const struct perf_event *event = perf_events_owner(events, record);

	return &survey->events[event ? event->index : 0];
}

void survey_record(struct survey *survey, const struct perf_events *events,
		   const struct perf_record *record, struct history *history)
{
	switch (record->type) {
	case PERF_RECORD_SAMPLE:
		survey_sample(survey, events, record);
		return;
	case PERF_RECORD_LOST:
		event_of(survey, events, record)->lost_records += perf_record_lost(record);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		event_of(survey, events, record)->lost_samples += perf_record_lost(record);
		break;
	case PERF_RECORD_THROTTLE:
		event_of(survey, events, record)->throttled++;
		break;
	case PERF_RECORD_CGROUP:
		survey_cgroup(survey, record);
		break;
	default:
		survey_change(events, record, history);
	}
	survey->records[record->type < RECORD_TYPES ? record->type : RECORD_TYPES]++;
}

void survey_end(struct survey *survey, const struct perf_reader *reader)
{
	for (size_t i = survey->nr_blocks; i--;) {
		if (survey->blocks[i].earliest < survey->first_time)
			survey->first_time = survey->blocks[i].earliest;
		survey->blocks[i].earliest = survey->first_time;
	}
	if (survey->first_time > survey->last_time)
		survey->first_time = UINT64_MAX;
	survey->end = reader->position;
	survey->damage = reader->damage;
}

void survey_release(struct survey *survey)
{
	for (size_t i = 0; i < survey->nr_cgroups; i++)
		free(survey->cgroups[i].path);
	free(survey->cgroups);
	free(survey->blocks);
	free(survey->events);
	*survey = (struct survey){ 0 };
}
