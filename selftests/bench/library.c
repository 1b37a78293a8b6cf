// SPDX-License-Identifier: GPL-2.0
/*
 * What a scope of libcputrace costs, beside two plainer ways to get the same
 * counters. Prints a name and a figure on each line. Times are in nanoseconds,
 * which are instructions in a guest that counts them.
 */
#include <cputrace.h>
#include <err.h>
#include <linux/perf_event.h>
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define THREE_COUNTERS (CPUTRACE_CYCLES | CPUTRACE_INSTRUCTIONS | CPUTRACE_CONTEXT_SWITCHES)
#define NR_EVENTS 3
#define BATCHES 21
#define NR_NAMES 1000
#define MEASURED __attribute__((noinline))

struct group {
	int fds[NR_EVENTS];
	int size;
};

struct group_reading {
	uint64_t size;
	uint64_t values[NR_EVENTS];
};

static const struct perf_event_attr events[NR_EVENTS] = {
	{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES },
	{ .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS },
	{ .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES },
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct group kept_group;
static struct group_reading sums;
static struct cputrace_counters *counters;

/* Stands for the code inside a scope: no instructions, but the compiler cannot see through it. */
static inline void work(void)
{
	asm volatile("" : : : "memory");
}

/* Leaves out what this machine lacks. */
static void group_open(struct group *group)
{
	group->size = 0;
	for (int i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = events[i];
		int fd, leader = group->size ? group->fds[0] : -1;

		attr.size = sizeof(attr);
		attr.read_format = PERF_FORMAT_GROUP;
		fd = syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
		if (fd >= 0)
			group->fds[group->size++] = fd;
	}
	if (!group->size)
		err(1, "perf_event_open");
}

static void group_read(const struct group *group, struct group_reading *reading)
{
	if (read(group->fds[0], reading, sizeof(*reading)) <= 0)
		err(1, "read");
}

static void group_close(const struct group *group)
{
	for (int i = group->size - 1; i >= 0; i--)
		close(group->fds[i]);
}

static MEASURED void no_scope(void)
{
	work();
}

static MEASURED void opened_per_scope(void)
{
	struct group_reading end;
	struct group group;

	group_open(&group);
	work();
	group_read(&group, &end);
	group_close(&group);
	for (int i = 0; i < group.size; i++)
		sums.values[i] += end.values[i];
}

static MEASURED void locked_group_read(void)
{
	struct group_reading begin, end;

	pthread_mutex_lock(&mutex);
	group_read(&kept_group, &begin);
	pthread_mutex_unlock(&mutex);
	work();
	pthread_mutex_lock(&mutex);
	group_read(&kept_group, &end);
	for (int i = 0; i < kept_group.size; i++)
		sums.values[i] += end.values[i] - begin.values[i];
	pthread_mutex_unlock(&mutex);
}

static MEASURED void time_only(void)
{
	CPUTRACE_SCOPE("time", 0);
	work();
}

static MEASURED void three_counters(void)
{
	CPUTRACE_SCOPE("three", THREE_COUNTERS);
	work();
}

static MEASURED void run_time_name(void)
{
	CPUTRACE_SCOPE_DYNAMIC("a name 16 bytes.", THREE_COUNTERS);
	work();
}

static MEASURED void with_cpu_time(void)
{
	CPUTRACE_SCOPE("cpu time", THREE_COUNTERS | CPUTRACE_CPU_TIME);
	work();
}

static MEASURED void with_faults(void)
{
	CPUTRACE_SCOPE("faults", THREE_COUNTERS | CPUTRACE_PAGE_FAULTS);
	work();
}

static MEASURED void one_sample(void)
{
	struct cputrace_sample sample;

	cputrace_counters_read(counters, &sample);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static int by_size(const void *left, const void *right)
{
	return (*(double *)left > *(double *)right) - (*(double *)left < *(double *)right);
}

/* The median batch, which holds no timer tick and no first use. */
static MEASURED double per_call(void (*volatile function)(void), int calls)
{
	double costs[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t start = now_ns();

		for (int i = 0; i < calls; i++)
			function();
		costs[batch] = (double)(now_ns() - start) / calls;
	}
	qsort(costs, BATCHES, sizeof(*costs), by_size);
	return costs[BATCHES / 2];
}

static void report(const char *name, void (*function)(void), int calls)
{
	printf("%s %.0f\n", name, per_call(function, calls) - per_call(no_scope, calls));
}

static size_t heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

/* Returns the bytes that each name took. */
static void *use_names(void *unused)
{
	size_t before = heap_in_use();

	for (int i = 0; i < NR_NAMES; i++) {
		char name[16];

		snprintf(name, sizeof(name), "name %d", i);
		CPUTRACE_SCOPE_DYNAMIC(name, THREE_COUNTERS);
	}
	return (void *)((heap_in_use() - before) / NR_NAMES);
}

/* The first thread pays for the names too, the second only for its own share. */
static void report_memory(void)
{
	void *first = use_names(NULL), *second;
	pthread_t thread;

	if (pthread_create(&thread, NULL, use_names, NULL) || pthread_join(thread, &second))
		errx(1, "cannot run a thread");
	printf("bytes-per-thread-and-scope %zu\n", (size_t)second);
	printf("bytes-per-name %zu\n", (size_t)first - (size_t)second);
}

int main(void)
{
	/* The baselines go first, so that the library's events are no burden to them. */
	group_open(&kept_group);
	printf("counters %d\n", kept_group.size);
	report("locked-group-read", locked_group_read, 200);
	group_close(&kept_group);
	report("opened-per-scope", opened_per_scope, 5);

	report("stopped", three_counters, 1000);
	cputrace_start();
	report("time-only", time_only, 200);
	report("running", three_counters, 200);
	report("run-time-name", run_time_name, 200);
	report("with-cpu-time", with_cpu_time, 200);
	report("with-page-faults", with_faults, 200);
	counters = cputrace_counters_open(THREE_COUNTERS);
	report("low-level-sample", one_sample, 200);
	cputrace_counters_close(counters);
	report_memory();
	return 0;
}
