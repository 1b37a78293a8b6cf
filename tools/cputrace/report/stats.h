/* SPDX-License-Identifier: GPL-2.0 */
/* One thread's count of one event. All zeros is an empty one. */
#ifndef CPUTRACE_REPORT_STATS_H
#define CPUTRACE_REPORT_STATS_H

#include "base/cpu_bits.h"
#include "model/snapshot.h"

struct books {
	uint64_t hits, filtered, count;
	uint64_t *cpus;
	size_t nr_cpus;
};

void books_add_cpu(struct books *books, uint32_t cpu);
/* Adds the books to @event, and leaves them empty. */
void books_close(struct books *books, struct snap_event *event);

/* @cpu may be SAMPLE_NO_CPU. */
static inline void books_count(struct books *books, uint32_t cpu)
{
	books->count++;
	if (cpu >= CPUS_MAX)
		return;
	if (cpu >= books->nr_cpus)
		books_add_cpu(books, cpu);
	books->cpus[cpu]++;
}

#endif
