// SPDX-License-Identifier: GPL-2.0
/*
 * A preloaded stand-in for perf_event_open(), since no test machine has a PMU
 * that multiplexes, or two kinds of core. No such call reaches the kernel.
 *
 *	FAKE_PMU_LOG       gets a line of JSON for each counter that is opened
 *	FAKE_PMU_READINGS  "VALUE ENABLED RUNNING ..." for the counters, in turn
 *	FAKE_PMU_GROUP     the most counters that a group may hold
 *	FAKE_PMU_OLD       if set, a generic event cannot name its PMU
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FDS_MAX 1024

static int members[FDS_MAX];

static void log_counter(const struct perf_event_attr *attr, int cpu, int leader, int fd)
{
	FILE *log = fopen(getenv("FAKE_PMU_LOG"), "a");

	fprintf(log, "{\"fd\": %d, \"leader\": %d, \"cpu\": %d, \"type\": %u, \"config\": %llu, ",
		fd, leader, cpu, attr->type, attr->config);
	fprintf(log, "\"flags\": \"%s%s%s%s%s%s%s%s\"}\n", attr->exclude_user ? " -user" : "",
		attr->exclude_kernel ? " -kernel" : "", attr->exclude_hv ? " -hv" : "",
		attr->exclude_idle ? " -idle" : "", attr->exclude_host ? " -host" : "",
		attr->exclude_guest ? " -guest" : "", attr->pinned ? " pinned" : "",
		attr->exclusive ? " exclusive" : "");
	fclose(log);
}

static int new_counter(void)
{
	static char *readings;
	int fd = memfd_create("counter", MFD_CLOEXEC);
	uint64_t reading[3];

	readings = readings ?: getenv("FAKE_PMU_READINGS") ?: "";
	for (int i = 0; i < 3; i++)
		reading[i] = strtoull(readings, &readings, 10);
	if (fd < 0 || fd >= FDS_MAX || pwrite(fd, reading, sizeof(reading), 0) < 0)
		abort();
	members[fd] = 1;
	return fd;
}

static int open_counter(const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd;

	errno = ENOENT;
	if (attr->config >> 32 && getenv("FAKE_PMU_OLD"))
		return -1;
	/* A tool opens a counter on itself only to learn what the kernel can do. */
	if (!pid)
		return memfd_create("probe", MFD_CLOEXEC);
	errno = EINVAL;
	if (leader >= 0 && ++members[leader] > strtol(getenv("FAKE_PMU_GROUP") ?: "99", NULL, 10))
		return -1;
	fd = new_counter();
	log_counter(attr, cpu, leader, fd);
	return fd;
}

long syscall(long number, ...)
{
	long (*real)(long number, ...) = dlsym(RTLD_NEXT, "syscall");
	long word[6];
	va_list arguments;

	va_start(arguments, number);
	for (int i = 0; i < 6; i++)
		word[i] = va_arg(arguments, long);
	va_end(arguments);
	if (number == SYS_perf_event_open)
		return open_counter((void *)word[0], word[1], word[2], word[3]);
	return real(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
