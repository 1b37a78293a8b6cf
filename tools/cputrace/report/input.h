/* SPDX-License-Identifier: GPL-2.0 */
/* The recordings of one report, with what the first pass learnt of them. */
#ifndef CPUTRACE_REPORT_INPUT_H
#define CPUTRACE_REPORT_INPUT_H

#include "base/util.h"
#include "model/snapshot.h"
#include "perfdata/sample_cache.h"
#include "perfdata/prescan.h"
#include "perfdata/recording.h"

struct input_event {
	char *name;		/* unique within its recording */
	uint64_t samples, sums, lost, throttled;
	/* As in struct perf_sample, of any one sample. The second pass sets them atomically. */
	uint64_t unknown_abi;
	uint16_t excess;
	bool hidden;		/* perf's own dummy event */
	size_t name_index;	/* the place of @name in inputs->names */
};

/* Each recording has its own history, since it may come from another machine. */
struct input {
	size_t index;
	struct perf_recording recording;
	struct history history;
	struct prescan *prescans;	/* one for each stream */
	struct sample_cache *caches;	/* one for each stream: all its samples, or none */
	struct input_event *events;	/* in the order of the header's */
	bool timed;			/* see perf_events_timed() */
	uint64_t first_time, last_time;
	size_t boot;			/* the first input from the same boot of the same machine */
};

struct inputs {
	struct input *list;
	size_t count;
	const char **names;		/* the distinct names of all events */
	size_t nr_names;
	unsigned int nr_threads;
	int64_t cache_budget;		/* bytes for sample caches; set before the prescan */
	uint64_t from, until;		/* samples at other times are left out; both inclusive */
};

/* Returns 0, or -1 after a message. Call inputs_close() whatever happens. */
int inputs_open(struct inputs *inputs, const struct strings *paths);
/* The first pass. It warns of damage and losses. @search must outlive @inputs. */
void inputs_prescan(struct inputs *inputs, const struct symbol_search *search,
		    enum symbol_alias kernel_alias);
void inputs_close(struct inputs *inputs);

/* From the first sample to the last, within the chosen times; of the longest recording. */
uint64_t inputs_elapsed_ns(const struct inputs *inputs);
/* NULL if the recording does not know that cgroup. */
const char *input_cgroup_path(const struct input *input, uint64_t id);
/* Adds what is known of a recorded event, beside its samples, to @to. */
void input_describe_event(const struct input *input, size_t event, struct snap_event *to);
/* After the second pass, which is when samples are decoded and binaries are opened. */
void inputs_warn_at_end(const struct inputs *inputs);

static inline const struct perf_events *input_events(const struct input *input)
{
	return &input->recording.header.events;
}

#endif
