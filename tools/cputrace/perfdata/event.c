// SPDX-License-Identifier: GPL-2.0
#include "event.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/util.h"

#define NO_ID		(-1)
#define BEFORE_TIME	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define IN_OFF_CPU_RAW	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | \
			 PERF_SAMPLE_CALLCHAIN)

static const char *const hardware_names[] = {
	"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
	"bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations",
	"minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
	"bpf-output", "cgroup-switches",
};

/* A fallback name, since perf writes the real ones only if it exits cleanly. */
static char *name_from_attr(const struct perf_event *event)
{
	if (event->type == PERF_TYPE_HARDWARE && event->config < ARRAY_SIZE(hardware_names))
		return xstrdup(hardware_names[event->config]);
	if (event->type == PERF_TYPE_SOFTWARE && event->config < ARRAY_SIZE(software_names))
		return xstrdup(software_names[event->config]);
	if (event->type == PERF_TYPE_TRACEPOINT)
		return xasprintf("tracepoint:id%" PRIu64, event->config);
	return xasprintf("pmu%" PRIu32 ":r%" PRIx64, event->type, event->config);
}

/* Big-endian compilers fill each byte with bit-fields from the top. */
static uint64_t attr_flags(const uint8_t *attr, bool swap)
{
	const uint8_t *bytes = attr + offsetof(struct perf_event_attr, read_format) + 8;
	bool big_endian = (BYTE_ORDER == BIG_ENDIAN) != swap;
	uint64_t flags = 0;

	for (int bit = 0; bit < 64; bit++)
		flags |= (bytes[bit / 8] >> (big_endian ? 7 - bit % 8 : bit % 8) & 1ULL) << bit;
	return flags;
}

static int bytes_of(uint64_t sample_type, uint64_t fields)
{
	return __builtin_popcountll(sample_type & fields) * sizeof(uint64_t);
}

static void decode_attr(struct perf_event *event, const uint8_t *attr, bool swap)
{
#define ATTR_U64(member) load_u64(attr + offsetof(struct perf_event_attr, member), swap)
	event->type = load_u32(attr, swap);
	event->config = ATTR_U64(config);
	event->rate = ATTR_U64(sample_period);
	event->layout = ATTR_U64(sample_type);
	event->sample_type = event->layout;
	event->read_format = ATTR_U64(read_format);
	event->branch_sample_type = ATTR_U64(branch_sample_type);
	event->regs_user = ATTR_U64(sample_regs_user);
	event->regs_intr = ATTR_U64(sample_regs_intr);
#undef ATTR_U64
	if (event->layout & PERF_SAMPLE_TIME)
		event->time_at = RECORD_HEADER_SIZE + bytes_of(event->layout, BEFORE_TIME);
	event->flags = attr_flags(attr, swap);
	event->freq = event->flags & ATTR_FREQ;
	event->sample_id_all = event->flags & ATTR_SAMPLE_ID_ALL;
}

bool perf_events_add(struct perf_events *events, struct cursor *attr)
{
	uint8_t known[sizeof(struct perf_event_attr)] = { 0 };
	struct perf_event *event;
	const uint8_t *bytes;
	uint32_t size;

	if (attr->left < PERF_ATTR_SIZE_VER0)
		return false;
	size = load_u32(attr->at + offsetof(struct perf_event_attr, size), attr->swap);
	if (!size)
		size = PERF_ATTR_SIZE_VER0;
	bytes = cursor_take(attr, size, 1);
	if (!bytes || size < PERF_ATTR_SIZE_VER0)
		return false;
	memcpy(known, bytes, MIN(size, sizeof(known)));

	event = APPEND(events->list, events->count);
	event->index = events->count - 1;
	decode_attr(event, known, attr->swap);
	event->name = name_from_attr(event);
	return true;
}

void perf_events_add_ids(struct perf_events *events, struct cursor ids)
{
	while (ids.left >= sizeof(uint64_t))
		*APPEND(events->ids, events->nr_ids) =
			(struct perf_id){ .id = cursor_u64(&ids), .event = events->count - 1 };
}

void perf_event_rename(struct perf_event *event, const char *name)
{
	if (!*name)
		return;
	free(event->name);
	event->name = xstrdup(name);
	event->named = true;
}

static int id_in_sample(uint64_t type)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		return 0;
	if (!(type & PERF_SAMPLE_ID))
		return NO_ID;
	return bytes_of(type, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			      PERF_SAMPLE_ADDR);
}

static int id_in_trailer(uint64_t type)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		return sizeof(uint64_t);
	if (!(type & PERF_SAMPLE_ID))
		return NO_ID;
	return bytes_of(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

static int compare_ids(const void *left, const void *right)
{
	const struct perf_id *a = left, *b = right;

	return COMPARE(a->id, b->id);
}

/* Only its name tells the event of `perf record --off-cpu` from other output of BPF programs. */
static void recognise_off_cpu(struct perf_event *event)
{
	event->off_cpu = event->type == PERF_TYPE_SOFTWARE &&
			 event->config == PERF_COUNT_SW_BPF_OUTPUT &&
			 starts_with(event->name, OFF_CPU_EVENT);
	if (event->off_cpu && event->layout & PERF_SAMPLE_RAW)
		event->sample_type |= IN_OFF_CPU_RAW;
}

bool perf_events_seal(struct perf_events *events)
{
	const struct perf_event *first = &events->list[0];

	SORT(events->ids, events->nr_ids, compare_ids);
	for (size_t i = 0; i < events->count; i++) {
		recognise_off_cpu(&events->list[i]);
		if (events->list[i].branch_sample_type & SAMPLE_BRANCH_COUNTERS)
			events->branch_counters = true;
	}
	events->id_in_sample = id_in_sample(first->layout);
	events->id_in_trailer = first->sample_id_all ? id_in_trailer(first->layout) : NO_ID;
	for (size_t i = 1; i < events->count; i++) {
		if (events->id_in_sample == NO_ID ||
		    events->id_in_sample != id_in_sample(events->list[i].layout))
			return false;
	}
	return true;
}

void perf_events_release(struct perf_events *events)
{
	for (size_t i = 0; i < events->count; i++)
		free(events->list[i].name);
	free(events->list);
	free(events->ids);
	*events = (struct perf_events){ 0 };
}

const struct perf_id *perf_events_find_id(const struct perf_events *events, uint64_t id)
{
	const struct perf_id wanted = { .id = id };

	if (!events->nr_ids)
		return NULL;
	/* The kernel counts ids up, so they are most often one unbroken run. */
	if (id - events->ids[0].id < events->nr_ids && events->ids[id - events->ids[0].id].id == id)
		return &events->ids[id - events->ids[0].id];
	return bsearch(&wanted, events->ids, events->nr_ids, sizeof(wanted), compare_ids);
}

const struct perf_event *perf_events_owner(const struct perf_events *events,
					   const struct perf_record *record)
{
	const struct perf_id *found;
	int position;
	uint64_t id;

	if (events->count == 1)
		return events->list;
	if (record->type != PERF_RECORD_SAMPLE && events->id_in_trailer == NO_ID)
		return events->list;
	if (record->type == PERF_RECORD_SAMPLE)
		position = RECORD_HEADER_SIZE + events->id_in_sample;
	else
		position = record->size - events->id_in_trailer;
	if (position < RECORD_HEADER_SIZE || position + sizeof(id) > record->size)
		return NULL;

	id = load_u64(record->bytes + position, record->swap);
	/* Records that perf makes up for what existed before it started have no id. */
	if (!id)
		return events->list;
	found = perf_events_find_id(events, id);
	return found ? &events->list[found->event] : NULL;
}
