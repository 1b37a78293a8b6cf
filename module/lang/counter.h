/* SPDX-License-Identifier: GPL-2.0 */
/* The counters that a scope can measure, and their names. Builds in user space too. */
#ifndef CPT_COUNTER_H
#define CPT_COUNTER_H

enum cpt_counter {
	CPT_CYCLES,
	CPT_INSTRUCTIONS,
	CPT_CACHE_MISSES,
	CPT_BRANCH_MISSES,
	CPT_CONTEXT_SWITCHES,
	CPT_PAGE_FAULTS,
	CPT_CPU_TIME,
	CPT_NR_COUNTERS
};

#define CPT_NR_HARDWARE_COUNTERS (CPT_BRANCH_MISSES + 1)

/* The spelling in output. */
static inline const char *cpt_counter_name(enum cpt_counter counter)
{
	static const char *const names[CPT_NR_COUNTERS] = {
		"cpu_cycles", "instructions", "cache_misses", "branch_misses",
		"context_switches", "page_faults", "cpu_time_ns",
	};

	return names[counter];
}

#endif
