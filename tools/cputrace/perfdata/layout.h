/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers of the perf.data format that <linux/perf_event.h> lacks: those that
 * perf itself defines, and those newer than the oldest headers we build with.
 */
#ifndef CPUTRACE_PERFDATA_LAYOUT_H
#define CPUTRACE_PERFDATA_LAYOUT_H

#include <linux/perf_event.h>

#define PERFDATA_MAGIC			0x32454c4946524550ULL	/* "PERFILE2" */
#define PERFDATA_PIPE_HEADER_SIZE	16
#define PERFDATA_HEADER_SIZE		104
#define PERFDATA_SECTION_SIZE		16			/* an offset and a size */
#define PERFDATA_FEATURE_BITS		256

#define RECORD_HEADER_SIZE		8
#define RECORD_SIZE_MAX			65535

#define SAMPLE_BRANCH_COUNTERS		(1ULL << 19)
#define SAMPLE_REGS_ABI_SIMD		(1ULL << 2)
#define READ_FORMAT_LOST		(1ULL << 4)
#define CONTEXT_USER_DEFERRED		((uint64_t)-640)
#define MISC_BUILD_ID_SIZE		(1 << 15)
#define EVENT_UPDATE_NAME		2

/* The bits whose effect on a sample is known here: all those of Linux 7.3. */
#define KNOWN_SAMPLE_TYPES		((1ULL << 25) - 1)
#define KNOWN_READ_FORMATS		((1ULL << 5) - 1)
#define KNOWN_BRANCH_TYPES		((1ULL << 20) - 1)
#define KNOWN_REGS_ABIS			((1ULL << 3) - 1)
#define KNOWN_ATTR_FLAGS		((1ULL << 40) - 1)

/*
 * At its end, `perf record --off-cpu` writes one sample for each task and stack,
 * with the sum of their waits. These have made-up times, from this one upwards.
 */
#define OFF_CPU_SUM_TIME		(~0ULL << 32)
#define OFF_CPU_EVENT			"offcpu-time"

/* The bit-fields of perf_event_attr, numbered in the order of their declaration. */
#define ATTR_INHERIT			(1ULL << 1)
#define ATTR_FREQ			(1ULL << 10)
#define ATTR_SAMPLE_ID_ALL		(1ULL << 18)
#define ATTR_WRITE_BACKWARD		(1ULL << 27)
#define ATTR_DEFER_CALLCHAIN		(1ULL << 38)

enum {
	RECORD_USER_START = 64,		/* from here on perf wrote it, not the kernel */
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPES = 87,		/* the first that has no name here */
};

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_VERSION = 5,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_CPUID = 9,
	FEATURE_TOTAL_MEM = 10,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
};

#endif
