// SPDX-License-Identifier: GPL-2.0
#include "sample.h"

#define WORD		sizeof(uint64_t)
#define BRANCH_SIZE	(3 * WORD)

#define RARE_FIELDS	(~(uint64_t)((PERF_SAMPLE_BRANCH_STACK - 1) | PERF_SAMPLE_IDENTIFIER))
/* The fields that a report can show, of those behind each field that may grow. */
#define AFTER_REGS_INTR	PERF_SAMPLE_CGROUP
#define AFTER_REGS_USER	(AFTER_REGS_INTR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT)

static inline uint64_t word_if(struct cursor *body, uint64_t present)
{
	return present ? cursor_u64(body) : 0;
}

static size_t words_of(uint64_t format, uint64_t fields)
{
	return __builtin_popcountll(format & fields);
}

static void decode_counters(struct perf_sample *sample, struct cursor *body)
{
	uint64_t format = sample->event->read_format, count = 1;
	size_t times = words_of(format, PERF_FORMAT_TOTAL_TIME_ENABLED |
					PERF_FORMAT_TOTAL_TIME_RUNNING);

	/* The times come once before a group, but between a lone value and its id. */
	if (format & PERF_FORMAT_GROUP) {
		count = cursor_u64(body);
		cursor_take(body, times, WORD);
		times = 0;
	}
	sample->counter_id_at = (1 + times) * WORD;
	sample->counter_size = sample->counter_id_at +
			       words_of(format, PERF_FORMAT_ID | READ_FORMAT_LOST) * WORD;
	sample->counters = cursor_take(body, count, sample->counter_size);
	if (format & PERF_FORMAT_ID)
		sample->nr_counters = count;
}

static void skip_branches(struct perf_sample *sample, struct cursor *body, uint64_t type)
{
	uint64_t count = cursor_u64(body);

	word_if(body, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	cursor_take(body, count, BRANCH_SIZE);
	if (type & SAMPLE_BRANCH_COUNTERS)
		cursor_take(body, count, WORD);
	sample->nr_branches = count;
}

/* Vector registers and then predicate registers; of each, how many, and of how many words. */
static void skip_simd_registers(struct cursor *body)
{
	struct cursor sizes = cursor_split(body, 4 * WORD);

	for (int i = 0; i < 2; i++) {
		uint64_t count = cursor_u64(&sizes), words;

		if (__builtin_mul_overflow(count, cursor_u64(&sizes), &words))
			words = UINT64_MAX;
		cursor_take(body, words, WORD);
	}
}

static void decode_registers(struct perf_sample *sample, struct cursor *body, bool of_user)
{
	uint64_t mask = of_user ? sample->event->regs_user : sample->event->regs_intr;
	uint64_t abi = cursor_u64(body);
	const uint8_t *values = NULL;

	if (abi != PERF_SAMPLE_REGS_ABI_NONE)
		values = cursor_take(body, __builtin_popcountll(mask), WORD);
	if (of_user) {
		sample->user_regs = values;
		sample->user_regs_are_32_bit = abi & PERF_SAMPLE_REGS_ABI_32;
	}
	if (abi & SAMPLE_REGS_ABI_SIMD)
		skip_simd_registers(body);
	if (!sample->unknown_abi)
		sample->unknown_abi = abi & ~KNOWN_REGS_ABIS;
}

static uint64_t skip_blob(struct cursor *body)
{
	uint64_t size = cursor_u64(body);

	cursor_take(body, size, 1);
	return size;
}

static void decode_user_stack(struct perf_sample *sample, struct cursor *body)
{
	uint64_t size = cursor_u64(body), used;

	sample->user_stack = cursor_take(body, size, 1);
	sample->user_stack_size = size;
	used = word_if(body, size);
	sample->user_stack_used = used < size ? used : size;
}

static void decode_rare_fields(struct perf_sample *sample, struct cursor *body,
			       uint64_t branch_type)
{
	const struct perf_event *event = sample->event;
	uint64_t type = event->layout;

	sample->unknown_abi = 0;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(sample, body, branch_type);
	if (type & PERF_SAMPLE_REGS_USER)
		decode_registers(sample, body, true);
	if (type & PERF_SAMPLE_STACK_USER)
		decode_user_stack(sample, body);
	sample->weight = word_if(body, type & (PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT));
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		sample->weight &= UINT32_MAX;
	sample->data_src = word_if(body, type & PERF_SAMPLE_DATA_SRC);
	sample->transaction = word_if(body, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		decode_registers(sample, body, false);
	sample->phys_addr = word_if(body, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = word_if(body, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(body, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(body, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		sample->aux_size = skip_blob(body);
}

/*
 * When one member of a group asks for branch counters, the branches of all its
 * members have them. The attrs do not list groups, so the sample's size decides.
 */
static void decode_tail(struct perf_sample *sample, struct cursor *body, bool group_may_count)
{
	uint64_t branch_type = sample->event->branch_sample_type;
	struct cursor start = *body;

	if (group_may_count) {
		decode_rare_fields(sample, body, branch_type | SAMPLE_BRANCH_COUNTERS);
		if (!body->overrun && !body->left)
			return;
		*body = start;
	}
	decode_rare_fields(sample, body, branch_type);
}

/*
 * Newer perfs send a wait as the output of a BPF program: the ids of the thread
 * and its process, the length of the wait, and the user stack. The sample around
 * that output describes the task that the scheduler was leaving, or nothing.
 */
static bool decode_wait(struct perf_sample *sample)
{
	struct cursor raw = cursor_over(sample->raw, sample->raw_size, sample->swap);
	uint64_t ids = cursor_u64(&raw), count;

	sample->pid = (uint32_t)ids;
	sample->tid = ids >> 32;
	sample->period = cursor_u64(&raw);
	count = cursor_u64(&raw);
	sample->frames = cursor_take(&raw, count, WORD);
	sample->nr_frames = count;
	sample->cgroup = cursor_u64(&raw);
	if (raw.overrun)
		return false;
	/* The stack begins with its PERF_CONTEXT_USER. */
	sample->ip = count > 1 ? perf_sample_frame(sample, 1) : 0;
	sample->mode = PERF_RECORD_MISC_USER;
	return true;
}

/*
 * Whether a flag that is new to us may have put the excess bytes in front of a
 * field that reports use. New fields of their own are taken to come last.
 */
static bool may_have_shifted(const struct perf_sample *sample)
{
	const struct perf_event *event = sample->event;
	uint64_t type = event->layout;

	if (type & PERF_SAMPLE_READ && event->read_format & ~KNOWN_READ_FORMATS)
		return true;
	if (type & PERF_SAMPLE_BRANCH_STACK && event->branch_sample_type & ~KNOWN_BRANCH_TYPES &&
	    type & AFTER_REGS_USER)
		return true;
	return sample->unknown_abi &&
	       type & (type & PERF_SAMPLE_REGS_USER ? AFTER_REGS_USER : AFTER_REGS_INTR);
}

static inline void decode_fixed_fields(struct perf_sample *sample, struct cursor *body)
{
	const struct perf_event *event = sample->event;
	uint64_t type = event->layout;

	word_if(body, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(body, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		sample->pid = cursor_u32(body);
		sample->tid = cursor_u32(body);
	}
	sample->time = word_if(body, type & PERF_SAMPLE_TIME);
	sample->addr = word_if(body, type & PERF_SAMPLE_ADDR);
	word_if(body, type & PERF_SAMPLE_ID);
	word_if(body, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU) {
		sample->cpu = cursor_u32(body);
		cursor_u32(body);
	}
	if (type & PERF_SAMPLE_PERIOD)
		sample->period = cursor_u64(body);
	else
		sample->period = event->freq || !event->rate ? 1 : event->rate;
}

bool perf_sample_decode(struct perf_sample *sample, const struct perf_events *events,
			const struct perf_record *record)
{
	static const struct perf_sample blank = {
		.pid = SAMPLE_NO_TASK, .tid = SAMPLE_NO_TASK, .cpu = SAMPLE_NO_CPU,
	};
	struct cursor body = perf_record_body(record);
	uint64_t type;

	*sample = blank;
	sample->event = perf_events_owner(events, record);
	if (!sample->event)
		return false;
	sample->mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->swap = record->swap;
	type = sample->event->layout;

	decode_fixed_fields(sample, &body);
	if (type & PERF_SAMPLE_READ)
		decode_counters(sample, &body);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t count = cursor_u64(&body);

		sample->frames = cursor_take(&body, count, WORD);
		sample->nr_frames = count;
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor_u32(&body);
		sample->raw = cursor_take(&body, sample->raw_size, 1);
	}
	if (type & RARE_FIELDS)
		decode_tail(sample, &body, events->branch_counters);
	if (body.overrun)
		return false;
	/* Less than a word is padding. */
	if (body.left >= WORD) {
		sample->excess = body.left;
		if (may_have_shifted(sample))
			return false;
	}
	if (!sample->event->off_cpu)
		return true;
	/* A wait is on no CPU, though perf puts most of them on CPU 0. */
	sample->cpu = SAMPLE_NO_CPU;
	return !(type & PERF_SAMPLE_RAW) || decode_wait(sample);
}
