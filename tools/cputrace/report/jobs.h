/* SPDX-License-Identifier: GPL-2.0 */
/* Runs jobs on several threads, under a progress bar if standard error is a terminal. */
#ifndef CPUTRACE_REPORT_JOBS_H
#define CPUTRACE_REPORT_JOBS_H

#include "perfdata/reader.h"

/**
 * struct jobs - work to share among threads; it has to last for jobs_run()
 * @title: of the progress bar; NULL for none
 * @count: how many jobs there are
 * @total_bytes: the progress that all of them add up to
 * @run: does one job. @worker is below the number of threads, and unique among running jobs
 * @context: for @run
 */
struct jobs {
	const char *title;
	size_t count;
	uint64_t total_bytes;
	void (*run)(struct jobs *jobs, size_t job, unsigned int worker);
	void *context;

	/* private: changed atomically */
	size_t next;
	uint64_t done_bytes;
};

/* The CPUs that this process may use. */
unsigned int jobs_default_threads(void);
void jobs_run(struct jobs *jobs, unsigned int nr_threads);

static inline void jobs_add_progress(struct jobs *jobs, uint64_t bytes)
{
	__atomic_fetch_add(&jobs->done_bytes, bytes, __ATOMIC_RELAXED);
}

/* Call it after each record. @reported starts at the reader's first position. */
static inline void jobs_advance(struct jobs *jobs, const struct perf_reader *reader,
				uint64_t *reported)
{
	if (reader->position - *reported < (1 << 20))
		return;
	jobs_add_progress(jobs, reader->position - *reported);
	*reported = reader->position;
}

#endif
