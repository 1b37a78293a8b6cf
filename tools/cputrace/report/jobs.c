// SPDX-License-Identifier: GPL-2.0
#include "jobs.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"

#define REDRAW_NS	(100 * NS_PER_MS)
#define BAR_WIDTH	30
#define ERASE_LINE	"\033[K"

struct worker {
	struct jobs *jobs;
	unsigned int number;
	pthread_t thread;
};

unsigned int jobs_default_threads(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return sysconf(_SC_NPROCESSORS_ONLN);
	return CPU_COUNT(&allowed);
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	struct jobs *jobs = worker->jobs;
	size_t job;

	while ((job = __atomic_fetch_add(&jobs->next, 1, __ATOMIC_RELAXED)) < jobs->count)
		jobs->run(jobs, job, worker->number);
	return NULL;
}

/* The cursor is left at the start of the line, so that a warning writes over the bar. */
static void draw(const struct jobs *jobs)
{
	static const char full[] = "##############################";
	uint64_t done = __atomic_load_n(&jobs->done_bytes, __ATOMIC_RELAXED);
	int percent = done < jobs->total_bytes ? done * 100 / jobs->total_bytes : 100;

	fprintf(stderr, "%s [%-*.*s] %3d%%" ERASE_LINE "\r", jobs->title, BAR_WIDTH,
		percent * BAR_WIDTH / 100, full, percent);
}

static bool join_soon(pthread_t thread)
{
	struct timespec limit;

	clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_nsec += REDRAW_NS;
	limit.tv_sec += limit.tv_nsec / NS_PER_SECOND;
	limit.tv_nsec %= NS_PER_SECOND;
	return !pthread_timedjoin_np(thread, NULL, &limit);
}

static void join_under_bar(const struct jobs *jobs, const struct worker *workers, size_t count)
{
	draw(jobs);
	for (size_t i = 0; i < count; i++) {
		while (!join_soon(workers[i].thread))
			draw(jobs);
	}
	fputs(ERASE_LINE, stderr);
}

void jobs_run(struct jobs *jobs, unsigned int nr_threads)
{
	struct worker *workers = xcalloc(nr_threads, sizeof(*workers));
	bool bar = jobs->title && isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "dumb", "dumb");
	unsigned int started;

	for (started = 0; started < nr_threads && started < jobs->count; started++) {
		workers[started] = (struct worker){ .jobs = jobs, .number = started };
		if (pthread_create(&workers[started].thread, NULL, work, &workers[started]))
			break;
	}
	if (!started)
		work(&(struct worker){ .jobs = jobs });
	if (bar)
		join_under_bar(jobs, workers, started);
	for (unsigned int i = 0; !bar && i < started; i++)
		pthread_join(workers[i].thread, NULL);
	free(workers);
}
