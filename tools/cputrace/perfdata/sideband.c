// SPDX-License-Identifier: GPL-2.0
#include "sideband.h"

#include "base/util.h"

#define FILE_IDENTITY_SIZE	24	/* device, inode and generation; or a build id */
#define MISC_DROPPED_BY_FILTER	(1 << 15)

static const char *const kernel_records[] = {
	NULL, "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ", "SAMPLE",
	"MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE", "NAMESPACES",
	"KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED",
};

static const char *const user_records[RECORD_TYPES - RECORD_USER_START] = {
	"ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID", "FINISHED_ROUND", "ID_INDEX",
	"AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP", "STAT_CONFIG",
	"STAT", "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "FEATURE", "COMPRESSED",
	"FINISHED_INIT", "COMPRESSED2", "BPF_METADATA", "SCHEDSTAT_CPU", "SCHEDSTAT_DOMAIN",
};

const char *perf_record_name(uint32_t type)
{
	if (type < ARRAY_SIZE(kernel_records))
		return kernel_records[type];
	if (type >= RECORD_USER_START && type < RECORD_TYPES)
		return user_records[type - RECORD_USER_START];
	return NULL;
}

/* The time in the trailer of a record other than a sample; 0 if it has none. */
static uint64_t perf_record_time(const struct perf_events *events, const struct perf_record *record)
{
	const uint64_t from_time_on = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
				      PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const struct perf_event *event;
	size_t from_end;

	if (record->type >= RECORD_USER_START)
		return 0;
	event = perf_events_owner(events, record);
	if (!event || !event->sample_id_all || !event->time_at)
		return 0;
	from_end = __builtin_popcountll(event->layout & from_time_on) * sizeof(uint64_t);
	if (from_end + RECORD_HEADER_SIZE > record->size)
		return 0;
	return load_u64(record->bytes + record->size - from_end, record->swap);
}

static bool decode_map(struct change *change, const struct perf_record *record,
		       struct cursor *body)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	bool code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);

	change->kind = mode == PERF_RECORD_MISC_KERNEL ? CHANGE_KERNEL_MAP : CHANGE_MAP;
	change->pid = cursor_u32(body);
	change->tid = cursor_u32(body);
	change->start = cursor_u64(body);
	change->size = cursor_u64(body);
	change->offset = cursor_u64(body);
	if (record->type == PERF_RECORD_MMAP2) {
		const uint8_t *identity = cursor_take(body, FILE_IDENTITY_SIZE, 1);

		if (identity && (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID))
			build_id_set(&change->build_id, identity + 4, identity[0]);
		else if (identity)
			change->inode = load_u64(identity + 8, body->swap);
		cursor_take(body, 2, sizeof(uint32_t));
	}
	change->name = cursor_string(body);
	return code && mode != PERF_RECORD_MISC_GUEST_KERNEL && mode != PERF_RECORD_MISC_GUEST_USER;
}

static bool decode_comm(struct change *change, const struct perf_record *record,
			struct cursor *body)
{
	change->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_COMM;
	change->pid = cursor_u32(body);
	change->tid = cursor_u32(body);
	change->name = cursor_string(body);
	return true;
}

static bool decode_fork_or_exit(struct change *change, const struct perf_record *record,
				struct cursor *body)
{
	change->kind = record->type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
	change->existed = record->misc & PERF_RECORD_MISC_FORK_EXEC;
	change->pid = cursor_u32(body);
	change->parent_pid = cursor_u32(body);
	change->tid = cursor_u32(body);
	change->parent_tid = cursor_u32(body);
	return true;
}

static bool decode_kernel_code(struct change *change, struct cursor *body)
{
	const uint8_t *type_and_flags;

	change->kind = CHANGE_KERNEL_CODE;
	change->start = cursor_u64(body);
	change->size = cursor_u32(body);
	type_and_flags = cursor_take(body, 2, sizeof(uint16_t));
	change->name = cursor_string(body);
	return type_and_flags && !(load_u16(type_and_flags + 2, body->swap) &
				   PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER);
}

bool perf_record_change(struct change *change, const struct perf_events *events,
			const struct perf_record *record)
{
	struct cursor body = perf_record_body(record);
	bool wanted;

	*change = (struct change){ .name = "" };
	switch (record->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		wanted = decode_map(change, record, &body);
		break;
	case PERF_RECORD_COMM:
		wanted = decode_comm(change, record, &body);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		wanted = decode_fork_or_exit(change, record, &body);
		break;
	case PERF_RECORD_KSYMBOL:
		wanted = decode_kernel_code(change, &body);
		break;
	default:
		return false;
	}
	change->time = perf_record_time(events, record);
	return wanted && !body.overrun;
}

uint64_t perf_record_lost(const struct perf_record *record)
{
	struct cursor body = perf_record_body(record);

	if (record->type == PERF_RECORD_LOST)
		cursor_u64(&body);
	else if (record->type != PERF_RECORD_LOST_SAMPLES || record->misc & MISC_DROPPED_BY_FILTER)
		return 0;
	return cursor_u64(&body);
}
