// SPDX-License-Identifier: GPL-2.0
/*
 * A benchmark that leaves its preparation out. It reads counters itself, and
 * has perf count the same part if it is run so:
 *
 *	mkfifo ctl ack
 *	PERF_STAT_CTL_FIFO=ctl PERF_STAT_ACK_FIFO=ack \
 *		perf stat -D -1 --control fifo:ctl,ack -- ./sort
 */
#include <cputrace.h>
#include <stdlib.h>

#define COUNT 200000

static unsigned int numbers[COUNT];

static int compare(const void *left, const void *right)
{
	const unsigned int *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

int main(void)
{
	struct cputrace_counters *counters;
	struct cputrace_sample before, spent;

	for (unsigned int i = 0; i < COUNT; i++)
		numbers[i] = i * 2654435761U;
	if (cputrace_perf_enable())
		return 1;

	counters = cputrace_counters_open(CPUTRACE_INSTRUCTIONS | CPUTRACE_PAGE_FAULTS);
	cputrace_counters_read(counters, &before);
	qsort(numbers, COUNT, sizeof(*numbers), compare);
	cputrace_counters_read(counters, &spent);
	cputrace_counters_close(counters);
	if (cputrace_perf_disable())
		return 1;

	cputrace_sample_subtract(&spent, &spent, &before);
	printf("%llu ns\n", (unsigned long long)spent.time_ns);
	if (spent.valid & CPUTRACE_PAGE_FAULTS)
		printf("%llu page faults\n", (unsigned long long)spent.page_faults);
	if (spent.valid & CPUTRACE_INSTRUCTIONS)
		printf("%llu instructions\n", (unsigned long long)spent.instructions);
	return 0;
}
