/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes sample records. A decoded sample points into its record. */
#ifndef CPUTRACE_PERFDATA_SAMPLE_H
#define CPUTRACE_PERFDATA_SAMPLE_H

#include "event.h"

#define SAMPLE_NO_CPU	UINT32_MAX
#define SAMPLE_NO_TASK	(-1)

/* Members that the event did not record are 0, or the two values above. */
struct perf_sample {
	const struct perf_event *event;
	uint64_t ip, time, addr, period;
	uint64_t weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	int32_t pid, tid;
	uint32_t cpu;
	uint32_t nr_frames, raw_size, nr_branches, user_stack_size, aux_size;
	const uint8_t *frames;		/* addresses and PERF_CONTEXT_* markers, leaf first */
	const uint8_t *raw;
	const uint8_t *user_regs;	/* those of event->regs_user; NULL in a kernel thread */
	const uint8_t *user_stack;	/* from the stack pointer up */
	uint32_t user_stack_used;	/* how much of it could be copied */
	bool user_regs_are_32_bit;
	const uint8_t *counters;	/* PERF_SAMPLE_READ: a value and an id each */
	uint32_t nr_counters;
	uint8_t counter_size, counter_id_at;
	uint64_t unknown_abi;		/* bits of a register ABI that are new to us */
	uint16_t excess;		/* bytes that no known field accounts for */
	uint8_t mode;			/* PERF_RECORD_MISC_KERNEL, _USER, ... */
	bool swap;
};

static inline uint64_t perf_sample_frame(const struct perf_sample *sample, size_t index)
{
	return load_u64(sample->frames + index * sizeof(uint64_t), sample->swap);
}

/*
 * False if the record is too short for its fields, or its event is unknown, or
 * a field of unknown length hides where later ones are. Even then, @event,
 * @unknown_abi and @excess are valid.
 */
bool perf_sample_decode(struct perf_sample *sample, const struct perf_events *events,
			const struct perf_record *record);

/* The time alone, which is much quicker to get; 0 if the sample has none. */
static inline uint64_t perf_sample_time(const struct perf_event *event,
					const struct perf_record *record)
{
	if (!event->time_at || event->time_at + sizeof(uint64_t) > record->size)
		return 0;
	return load_u64(record->bytes + event->time_at, record->swap);
}

/* Whether such a sample of @event is a sum over the whole recording, with a made-up time. */
static inline bool perf_sample_is_sum(const struct perf_event *event, uint64_t time)
{
	return event->off_cpu && time >= OFF_CPU_SUM_TIME;
}

#endif
