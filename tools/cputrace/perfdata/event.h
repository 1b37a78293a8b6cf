/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a recording, and which of them a record belongs to. */
#ifndef CPUTRACE_PERFDATA_EVENT_H
#define CPUTRACE_PERFDATA_EVENT_H

#include "reader.h"

/* What we use of a perf_event_attr, whatever its size and byte order. */
struct perf_event {
	char *name;
	bool named;		/* by the file, and not just after its type and config */
	size_t index;
	uint32_t type;
	uint64_t config;
	uint64_t rate;		/* in Hz if @freq, else the period */
	uint64_t flags;		/* ATTR_* */
	uint64_t layout;	/* the attr's sample_type: the fields of a record */
	uint64_t sample_type;	/* what a decoded sample has; more than @layout if @off_cpu */
	uint64_t read_format, branch_sample_type;
	uint64_t regs_user, regs_intr;
	unsigned int time_at;	/* bytes from the start of a sample; 0 if it has no time */
	bool freq, sample_id_all;
	bool off_cpu;		/* made by `perf record --off-cpu`; set on sealing */
};

/* The kernel gives an event one id for each CPU or thread that it was opened on. */
struct perf_id {
	uint64_t id;
	size_t event;
};

/* All zeros is an empty set. Read-only, and so shared by threads, once sealed. */
struct perf_events {
	struct perf_event *list;
	size_t count;
	struct perf_id *ids;
	size_t nr_ids;
	/* Where the id is: bytes from the start of a sample, and from the end of the rest. */
	int id_in_sample, id_in_trailer;
	bool branch_counters;	/* some event asks for them */
};

/* Steps over one attr. False if it is not all there. */
bool perf_events_add(struct perf_events *events, struct cursor *attr);
/* Gives all the ids in @ids to the event added last. */
void perf_events_add_ids(struct perf_events *events, struct cursor ids);
void perf_event_rename(struct perf_event *event, const char *name);
/* Needs at least one event, and all names. False if there are several whose records look alike. */
bool perf_events_seal(struct perf_events *events);
void perf_events_release(struct perf_events *events);

const struct perf_id *perf_events_find_id(const struct perf_events *events, uint64_t id);
/* NULL for a record of an event that the header does not list. */
const struct perf_event *perf_events_owner(const struct perf_events *events,
					   const struct perf_record *record);

/* Perf adds an event that only carries mappings and names. */
static inline bool perf_event_is_dummy(const struct perf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
}

#endif
