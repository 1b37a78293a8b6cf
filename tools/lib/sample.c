// SPDX-License-Identifier: GPL-2.0
/* cputrace_counters_*(): a set of counters for callers that keep their own totals. */
#include <stdlib.h>
#include <string.h>

#include "host.h"
#include "registry.h"

/* The sample of release 1.0, which is the smallest that a caller can have. */
#define FIRST_SAMPLE_SIZE (offsetof(struct cputrace_sample, cpu_time_ns) + sizeof(__u64))
#define VALUES_OFFSET offsetof(struct cputrace_sample, cpu_cycles)

_Static_assert(sizeof(struct cputrace_sample) == VALUES_OFFSET + CPT_NR_COUNTERS * sizeof(__u64),
	       "a sample ends with the counters, in the order of their flags");

struct cputrace_counters {
	struct counters counters;
	uint64_t owner;
	unsigned int generation;
};

/* Unlike a pthread_t, never used again after its thread has ended. */
static __thread FAST_TLS uint64_t owner_id;
static uint64_t last_owner_id;

struct cputrace_counters *cputrace_counters_open(unsigned int flags)
{
	struct cputrace_counters *set = calloc(1, sizeof(*set));
	struct host_state host;

	if (!set)
		return NULL;
	if (!owner_id)
		owner_id = __atomic_add_fetch(&last_owner_id, 1, __ATOMIC_RELAXED);
	set->owner = owner_id;
	set->generation = registry_generation();
	host_protect(&host);
	counters_open(&set->counters, flags);
	host_restore(&host);
	return set;
}

void cputrace_counters_close(struct cputrace_counters *set)
{
	struct host_state host;

	if (!set)
		return;
	host_protect(&host);
	if (set->generation == registry_generation())
		counters_close(&set->counters);
	else
		counters_close_inherited(&set->counters);
	free(set);
	host_restore(&host);
}

static void copy_sample(struct cputrace_sample *to, size_t size, const struct cputrace_sample *from)
{
	*to = *from;
	if (size > sizeof(*to))
		memset(to + 1, 0, size - sizeof(*to));
}

static void reading_to_sample(struct cputrace_sample *sample, const struct reading *reading)
{
	sample->time_ns = reading->time_ns;
	sample->off_ns = reading->off_ns;
	memcpy((char *)sample + VALUES_OFFSET, reading->value, sizeof(reading->value));
}

static void sample_to_reading(struct reading *reading, const struct cputrace_sample *sample)
{
	reading->time_ns = sample->time_ns;
	reading->off_ns = sample->off_ns;
	memcpy(reading->value, (const char *)sample + VALUES_OFFSET, sizeof(reading->value));
}

int cputrace_counters_read_sized(struct cputrace_counters *set, struct cputrace_sample *sample,
				 size_t size)
{
	struct cputrace_sample taken = {};
	struct reading reading = {};
	struct counters *counters;

	if (!sample || size < FIRST_SAMPLE_SIZE)
		return -EINVAL;
	/*
	 * On another thread the registers hold other counts, and in a child the pages are unmapped.
	 */
	if (!set || set->owner != owner_id || set->generation != registry_generation()) {
		copy_sample(sample, size, &taken);
		return set ? -EPERM : -EINVAL;
	}
	counters = &set->counters;
	taken.valid = read_hardware(counters, counters->working, &reading);
	read_clocks(counters, taken.valid, &reading);
	taken.valid = read_switches_and_faults(counters, taken.valid, &reading);
	taken.user_only = counters->user_only;
	for (int i = 0; i < CPT_NR_COUNTERS; i++) {
		if (!(taken.valid & FLAG(i)))
			reading.value[i] = 0;
	}
	reading_to_sample(&taken, &reading);
	copy_sample(sample, size, &taken);
	return 0;
}

int cputrace_sample_subtract_sized(struct cputrace_sample *difference,
				   const struct cputrace_sample *later,
				   const struct cputrace_sample *earlier, size_t size)
{
	struct reading end, begin, between = {};
	struct cputrace_sample result = {};

	if (!difference || !later || !earlier || size < FIRST_SAMPLE_SIZE)
		return -EINVAL;
	if (later->time_ns < earlier->time_ns) {
		copy_sample(difference, size, &result);
		return -ERANGE;
	}
	sample_to_reading(&end, later);
	sample_to_reading(&begin, earlier);
	result.valid = later->valid & earlier->valid & ALL_FLAGS;
	result.user_only = later->user_only & result.valid;
	for (int i = 0; i < CPT_NR_COUNTERS; i++) {
		if (result.valid & FLAG(i))
			between.value[i] = reading_difference(&end, &begin, i);
	}
	between.time_ns = end.time_ns - begin.time_ns;
	if ((result.valid & HARDWARE_FLAGS) && end.off_ns != begin.off_ns) {
		between.off_ns = end.off_ns - begin.off_ns;
		result.multiplexed = result.valid & HARDWARE_FLAGS;
		result.valid &= ~HARDWARE_FLAGS;
	}
	reading_to_sample(&result, &between);
	copy_sample(difference, size, &result);
	return 0;
}
