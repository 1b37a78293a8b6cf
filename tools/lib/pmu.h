/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a hardware counter from user space. @index is that of perf's mapped page. */
#ifndef LIBCPUTRACE_PMU_H
#define LIBCPUTRACE_PMU_H

#include "base.h"

#if defined(__x86_64__) || defined(__i386__)

#define PMU_READABLE true
#define PMU_CONFIG1_READABLE 0

static inline HOT uint64_t pmu_read(uint32_t index)
{
	uint32_t low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1) : "memory");
	return (uint64_t)high << 32 | low;
}

#elif defined(__aarch64__)

#define PMU_READABLE true
/* The "rdpmc" bit of the PMU's format: without it the kernel keeps the registers to itself. */
#define PMU_CONFIG1_READABLE 2

#define PMU_CYCLE_INDEX 32
#define PMU_INSTRUCTION_INDEX 33

static inline HOT uint64_t pmu_read(uint32_t index)
{
	uint64_t value;

	/* A context switch may change the selection, but then the page's lock changes too. */
	if (index < PMU_CYCLE_INDEX)
		asm volatile("msr pmselr_el0, %1\n\tisb\n\tmrs %0, pmxevcntr_el0"
			     : "=r"(value) : "r"((uint64_t)(index - 1)) : "memory");
	else if (index == PMU_INSTRUCTION_INDEX)
		asm volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value) : : "memory");
	else
		asm volatile("mrs %0, pmccntr_el0" : "=r"(value) : : "memory");
	return value;
}

#else

#define PMU_READABLE false
#define PMU_CONFIG1_READABLE 0

static inline HOT uint64_t pmu_read(uint32_t index)
{
	return 0;
}

#endif

#endif
