/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The first of two passes over a stream. It takes in all but the samples, and
 * divides those into blocks. The second pass can then start at any block of an
 * uncompressed stream, and knows how early the samples still to come can be.
 */
#ifndef CPUTRACE_PERFDATA_PRESCAN_H
#define CPUTRACE_PERFDATA_PRESCAN_H

#include "sample.h"
#include "symbol/history.h"

#define PRESCAN_BLOCK_SAMPLES 4096

/**
 * struct prescan_block - a run of PRESCAN_BLOCK_SAMPLES samples
 * @offset: of its first sample
 * @earliest: time, in this block and all later ones
 */
struct prescan_block {
	uint64_t offset;
	uint64_t earliest;
};

/**
 * struct prescan_event - what one stream holds of one event
 * @samples: its sample records
 * @throttled: its THROTTLE records
 * @sums: of its samples; see perf_sample_is_sum()
 * @lost_records: its losses as the kernel reported them
 * @lost_samples: the same losses as perf added them up at the end
 */
struct prescan_event {
	uint64_t samples, throttled;
	uint64_t sums;
	uint64_t lost_records, lost_samples;
};

/**
 * struct prescan_cgroup - a CGROUP record
 * @id: as samples give it
 * @path: owned by the prescan
 */
struct prescan_cgroup {
	uint64_t id;
	char *path;
};

/**
 * struct prescan - the result of the first pass over one stream
 * @blocks: in the order of the file
 * @nr_blocks: the length of @blocks
 * @events: by the event's index
 * @cgroups: in the order of the file
 * @nr_cgroups: the length of @cgroups
 * @records: by type; the last counts all higher ones
 * @first_time: of its samples, other than sums
 * @last_time: likewise
 * @end: where reading stopped
 * @damage: why, if that was early
 *
 * One thread fills it. After prescan_end() it is read-only, until prescan_release().
 */
struct prescan {
	struct prescan_block *blocks;
	size_t nr_blocks;
	struct prescan_event *events;
	struct prescan_cgroup *cgroups;
	size_t nr_cgroups;
	uint64_t records[RECORD_TYPES + 1];
	uint64_t first_time, last_time;
	uint64_t end;
	const char *damage;
};

/* Whether every record has a time. If not, their offsets stand in as the order. */
bool perf_events_timed(const struct perf_events *events);

/* Starts an empty prescan. */
void prescan_begin(struct prescan *prescan, const struct perf_events *events);
/* Prescans of several streams may share a @history; they take turns by a lock of their own. */
void prescan_record(struct prescan *prescan, const struct perf_events *events,
		    const struct perf_record *record, struct history *history);
void prescan_end(struct prescan *prescan, const struct perf_reader *reader);
void prescan_release(struct prescan *prescan);

static inline bool prescan_compressed(const struct prescan *prescan)
{
	return prescan->records[RECORD_COMPRESSED] || prescan->records[RECORD_COMPRESSED2];
}

#endif
