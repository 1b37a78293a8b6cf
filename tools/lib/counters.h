/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One thread's counters. Only that thread may open or read them.
 *
 * The hardware counters are one perf group, read from their mapped pages or
 * else by one read(). The others need no privilege: they come from getrusage()
 * and the thread's CPU clock. To spare those calls, one more perf page is
 * watched, which the kernel rewrites whenever it gives the thread a CPU.
 */
#ifndef LIBCPUTRACE_COUNTERS_H
#define LIBCPUTRACE_COUNTERS_H

#include <linux/perf_event.h>

#include "../../module/lang/counter.h"
#include "base.h"
#include "pmu.h"

#define FLAG(counter) (1U << (counter))
#define ALL_FLAGS (FLAG(CPT_NR_COUNTERS) - 1)
#define HARDWARE_FLAGS (FLAG(CPT_NR_HARDWARE_COUNTERS) - 1)

_Static_assert(ALL_FLAGS == 2 * CPUTRACE_CPU_TIME - 1 && HARDWARE_FLAGS < CPUTRACE_CONTEXT_SWITCHES,
	       "the module's counters must stay in the order of the public flags");

/* The kernel writes a page on this thread's own CPU, so volatile is all the ordering it needs. */
struct hardware_counter {
	const volatile struct perf_event_mmap_page *page;	/* NULL if only read() works */
	int fd;			/* -1 if the page alone keeps the event alive */
	uint8_t position;	/* in a group read */
	uint8_t unused_bits;	/* at the top of the register */
};

/* All zeros is a set with nothing open. */
struct counters {
	unsigned int tried;	/* flags that counters_open() has dealt with */
	unsigned int working;	/* those that can be read */
	unsigned int mapped;	/* hardware counters with a page */
	unsigned int user_only;
	struct hardware_counter hardware[CPT_NR_HARDWARE_COUNTERS];
	unsigned int group_size;
	int group_fd;
	uint64_t pmu_config;	/* names the group's PMU on a hybrid CPU, else 0 */

	const volatile struct perf_event_mmap_page *switch_page;	/* or NULL */
	bool switch_page_counts;	/* else only its lock tells anything */
	uint32_t switches_lock;	/* the page's lock when @switches was taken */
	uint32_t cpu_time_lock;	/* and when @cpu_time_ns was */
	uint64_t switches;
	uint64_t cpu_time_ns, cpu_time_taken_ns;
};

struct reading {
	uint64_t time_ns;
	uint64_t off_ns;	/* grows while the group is multiplexed out */
	uint64_t value[CPT_NR_COUNTERS];
};

/* Adds to the set what it lacks of @flags. Those that fail stay out of ->working. */
void counters_open(struct counters *counters, unsigned int flags);
/* Lets the next counters_open() try the failed ones again. */
void counters_forget_failures(struct counters *counters);
void counters_close(struct counters *counters);
/* The same in the child of a fork, which gets the descriptors but not the pages. */
void counters_close_inherited(struct counters *counters);
/* Why this counter last failed to open in any thread: an errno value, or 0. */
int counter_failure(enum cpt_counter counter);
/* Whether a thread has found that the CPU has several kinds of core. */
bool counters_are_hybrid(void);

/* These keep errno, and are no cancellation points. Two return the flags that they failed at. */
unsigned int counters_read_group(struct counters *counters, struct reading *reading);
unsigned int counters_read_usage(struct reading *reading);
void counters_refresh_switches(struct counters *counters);
uint64_t counters_cpu_time(struct counters *counters, uint64_t now);

/* False if the counter is not on this CPU's PMU. */
static inline HOT bool read_page(const struct hardware_counter *counter, uint64_t *value,
				 uint64_t *off_ns)
{
	const volatile struct perf_event_mmap_page *page = counter->page;
	uint32_t lock, index;
	int64_t raw;

	do {
		lock = page->lock;
		index = page->index;
		if (unlikely(!index))
			return false;
		raw = pmu_read(index) << counter->unused_bits;
		*value = page->offset + (raw >> counter->unused_bits);
		*off_ns = page->time_enabled - page->time_running;
	} while (unlikely(page->lock != lock));
	return true;
}

/* In these two, @flags are working counters, and those that were read are returned. */
static inline HOT unsigned int read_hardware(struct counters *counters, unsigned int flags,
					     struct reading *reading)
{
	uint64_t off_ns = 0;

	if (flags & HARDWARE_FLAGS & ~counters->mapped)
		return flags & ~counters_read_group(counters, reading);
#pragma GCC unroll 8
	for (int i = 0; i < CPT_NR_HARDWARE_COUNTERS; i++) {
		if ((flags & FLAG(i)) &&
		    !read_page(&counters->hardware[i], &reading->value[i], &off_ns))
			return flags & ~counters_read_group(counters, reading);
	}
	reading->off_ns = off_ns;
	return flags;
}

static inline HOT unsigned int read_switches_and_faults(struct counters *counters,
							unsigned int flags,
							struct reading *reading)
{
	if (flags & CPUTRACE_PAGE_FAULTS)
		flags &= ~counters_read_usage(reading);
	if (!(flags & CPUTRACE_CONTEXT_SWITCHES))
		return flags;
	if (unlikely(!counters->switch_page))
		return flags & CPUTRACE_PAGE_FAULTS ? flags : flags & ~counters_read_usage(reading);
	if (unlikely(counters->switch_page->lock != counters->switches_lock))
		counters_refresh_switches(counters);
	reading->value[CPT_CONTEXT_SWITCHES] = counters->switches;
	return flags;
}

static inline HOT void read_clocks(struct counters *counters, unsigned int flags,
				   struct reading *reading)
{
	reading->time_ns = now_ns();
	if (flags & CPUTRACE_CPU_TIME)
		reading->value[CPT_CPU_TIME] = counters_cpu_time(counters, reading->time_ns);
}

/* CPU time is partly reckoned from the wall clock, so a correction can take it back a little. */
static inline HOT uint64_t reading_difference(const struct reading *later,
					      const struct reading *earlier,
					      enum cpt_counter counter)
{
	uint64_t amount = later->value[counter] - earlier->value[counter];
	uint64_t time_ns = later->time_ns - earlier->time_ns;

	if (counter != CPT_CPU_TIME || amount <= time_ns)
		return amount;
	return (int64_t)amount < 0 ? 0 : time_ns;
}

#endif
