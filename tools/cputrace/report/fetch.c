// SPDX-License-Identifier: GPL-2.0
/* Reads a bound value out of a sample. */
#include "value.h"

#include "base/index.h"

/* Beyond it, idle tasks all go by perf's plain "swapper". */
#define IDLE_NAMES 8192

static const uint8_t *raw_at(const struct hit *hit, uint64_t offset, uint64_t size)
{
	return offset + size <= hit->sample.raw_size ? hit->sample.raw + offset : NULL;
}

static bool field_number(const struct value *value, const struct hit *hit, u64 *number)
{
	const uint8_t *at = raw_at(hit, value->offset, value->field_size);
	bool swap = hit->sample.swap;

	if (!at)
		return false;
	*number = value->field_size == 8 ? load_u64(at, swap) :
		  value->field_size == 4 ? load_u32(at, swap) :
		  value->field_size == 2 ? load_u16(at, swap) : *at;
	return true;
}

/* A request without a sector, such as a flush, is issued with 0 and completes with -1. */
static bool request_number(const struct value *value, const struct hit *hit, u64 *number)
{
	const uint8_t *device = raw_at(hit, value->device_offset, sizeof(uint32_t));
	const uint8_t *at = raw_at(hit, value->offset, sizeof(uint64_t));
	uint64_t sector;

	if (!device || !at)
		return false;
	sector = load_u64(at, hit->sample.swap);
	*number = hash_number(hash_number(0, load_u32(device, hit->sample.swap)),
			      sector == UINT64_MAX ? 0 : sector);
	return true;
}

static uint64_t sample_number(enum value_op op, const struct hit *hit)
{
	const struct perf_sample *sample = &hit->sample;
	const struct task_state *process;

	switch (op) {
	case VALUE_PID:
		return sample->pid;
	case VALUE_TID:
		return sample->tid;
	case VALUE_PPID:
		process = hit_task(hit, sample->pid);
		return process ? process->parent_pid : 0;
	case VALUE_CGROUP:
		return sample->cgroup;
	case VALUE_CPU:
		return sample->cpu;
	case VALUE_TIMESTAMP:
		return sample->time;
	case VALUE_PERIOD:
		return sample->period;
	case VALUE_ADDR:
		return sample->addr;
	case VALUE_WEIGHT:
		return sample->weight;
	case VALUE_DURATION:
		return hit->duration;
	default:
		return sample->ip;
	}
}

static bool recorded_little_endian(const struct hit *hit)
{
	return hit->sample.swap != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
}

bool value_number(const struct value *value, const struct hit *hit, u64 *number)
{
	struct cpt_span sockaddr;

	if (value->type.is_port) {
		*number = value_bytes(value, hit, &sockaddr) ? cpt_port_within(sockaddr) : -1;
		return (s64)*number >= 0;
	}
	if (value->op == VALUE_REQUEST)
		return request_number(value, hit, number);
	if (value->op != VALUE_FIELD)
		*number = sample_number(value->op, hit);
	else if (!field_number(value, hit, number))
		return false;
	if (value->type.is_big_endian && recorded_little_endian(hit))
		*number = cpt_swap_bytes(*number, value->type.size);
	*number = cpt_extract(&value->type, *number);
	return true;
}

/* The kernel, unlike perf, names each CPU's idle task after that CPU. */
static const char *comm_as_in_kernel(const struct hit *hit)
{
	static const char *idle_names[IDLE_NAMES];
	char name[sizeof("swapper/4294967295")];
	uint32_t cpu = hit->sample.cpu;
	const char *known;

	if (hit->sample.tid || cpu >= IDLE_NAMES)
		return hit_comm(hit);
	known = __atomic_load_n(&idle_names[cpu], __ATOMIC_ACQUIRE);
	if (known)
		return known;
	snprintf(name, sizeof(name), "swapper/%u", cpu);
	known = shared_text(name);
	__atomic_store_n(&idle_names[cpu], known, __ATOMIC_RELEASE);
	return known;
}

static bool field_bytes(const struct value *value, const struct hit *hit, struct cpt_span *bytes)
{
	uint64_t offset = value->offset, size = value->field_size;

	if (value->op != VALUE_FIELD) {
		const uint8_t *at = raw_at(hit, offset, sizeof(uint32_t));
		uint32_t location = at ? load_u32(at, hit->sample.swap) : UINT32_MAX;

		offset = (location & 0xffff) +
			 (value->op == VALUE_REL_LOC ? offset + sizeof(location) : 0);
		size = location >> 16;
	} else if (!size && offset <= hit->sample.raw_size) {
		size = hit->sample.raw_size - offset;	/* an open array ends the record */
	}
	*bytes = (struct cpt_span){ (const char *)raw_at(hit, offset, size), size };
	if (bytes->text && value->type.shape == CPT_STRING)
		bytes->len = strnlen(bytes->text, size);
	return bytes->text;
}

bool value_bytes(const struct value *value, const struct hit *hit, struct cpt_span *bytes)
{
	if (value->op == VALUE_COMM)
		*bytes = cpt_span_of(comm_as_in_kernel(hit));
	else if (value->op == VALUE_DSO)
		*bytes = cpt_span_of(hit_function(hit)->dso);
	else
		return field_bytes(value, hit, bytes);
	return true;
}

bool value_address(const struct value *value, const struct hit *hit, u32 *number,
		   struct cpt_span *address)
{
	u64 loaded;

	if (value->type.shape != CPT_NUMBER) {
		if (!value_bytes(value, hit, address))
			return false;
		*address = cpt_ip_within(*address);
		return true;
	}
	if (!value_number(value, hit, &loaded))
		return false;
	/* In the recorded memory it is in network order. */
	*number = hit->sample.swap ? bswap_32(loaded) : loaded;
	*address = (struct cpt_span){ (const char *)number, sizeof(*number) };
	return true;
}

const struct function *user_function(const struct hit *hit, uint64_t address)
{
	const struct task_state *process = hit_task(hit, hit->sample.pid);
	struct time_span unused;
	const struct symbol *symbol = space_symbol(process ? process->space : NULL, address,
						   hit->moment, &unused);

	return symbol == &unmapped_symbol ? NULL : function_of(symbol);
}

const struct function *value_function(const struct value *value, const struct hit *hit,
				      uint64_t number)
{
	const struct symbol *symbol;

	if (value && (value->op == VALUE_FUNC || value->op == VALUE_PC))
		return hit_function(hit);
	symbol = hit_kernel_symbol(hit, number);
	return symbol == &unmapped_symbol ? NULL : function_of(symbol);
}
