/* SPDX-License-Identifier: GPL-2.0 */
/* perf's names for the software and hardware events. */
#ifndef CPUTRACE_NAMES_PERF_EVENTS_H
#define CPUTRACE_NAMES_PERF_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

struct perf_event_id {
	uint32_t type;
	uint64_t config;
};

/* Ends with a NULL name. */
extern const struct named_perf_event {
	const char *name, *alias;
	struct perf_event_id id;
} named_perf_events[];

/* Also knows cache events, such as L1-dcache-load-misses, and raw ones, such as r01c2. */
bool perf_event_by_name(const char *name, struct perf_event_id *id);

#endif
