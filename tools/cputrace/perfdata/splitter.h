/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Under `perf record -e '{a,b}:S'` one record holds the running totals of a
 * whole group, and stands for a sample of each member whose total has moved.
 * The splitter remembers the totals, so it must see a stream from its start.
 */
#ifndef CPUTRACE_PERFDATA_SPLITTER_H
#define CPUTRACE_PERFDATA_SPLITTER_H

#include "sample.h"
#include "symbol/history.h"

/**
 * struct perf_splitter - the running totals of one stream's counters
 * @events: of the recording
 * @history: replayed
 *
 * Set these two, and leave the rest zero. It belongs to one thread until perf_splitter_release().
 */
struct perf_splitter {
	const struct perf_events *events;
	const struct history *history;

	/* private: */
	struct hash_index totals;
	uint32_t next;
};

bool perf_events_need_splitter(const struct perf_events *events);
/*
 * Call it on a decoded sample until it returns false; each call turns @sample
 * into the next one that it stands for. An ordinary sample stands for itself.
 * @moment is the sample's place in the history.
 */
bool perf_splitter_next(struct perf_splitter *splitter, struct perf_sample *sample,
			uint64_t moment);
void perf_splitter_release(struct perf_splitter *splitter);

#endif
