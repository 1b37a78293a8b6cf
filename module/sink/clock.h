/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cheapest clock that all CPUs agree on. Scopes and logs keep its ticks, and turn
 * only differences into nanoseconds. Like CLOCK_MONOTONIC, it stands still while
 * the machine is suspended. It can be read in any context, with preemption off.
 *
 * On x86 it is the TSC. While that is of no use, because the kernel has found it
 * unstable or the machine is on its way through a suspend, CLOCK_MONOTONIC is
 * scaled to the same ticks. An offset for each of the two makes the ticks go on
 * from where the other left them, so open scopes need not know of a change.
 */
#ifndef CPT_CLOCK_H
#define CPT_CLOCK_H

#include <linux/jump_label.h>
#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>

#ifdef CONFIG_X86

#include <asm/tsc.h>

#define CPT_CLOCK_SHIFT 32

/* The rates are constant while it is held. An offset changes only while it is not in use. */
struct cpt_clock {
	u64 ns_per_tick, ticks_per_ns;	/* shifted up */
	u64 tsc_offset, monotonic_offset;
};

extern struct cpt_clock cpt_clock;
DECLARE_STATIC_KEY_FALSE(cpt_clock_is_monotonic);

/* Each scope and log holds the clock for as long as it exists. Both may sleep. */
void cpt_clock_get(void);
void cpt_clock_put(void);
u64 cpt_clock_read_monotonic(void);

static __always_inline u64 cpt_clock_read(void)
{
	if (static_branch_unlikely(&cpt_clock_is_monotonic))
		return cpt_clock_read_monotonic();
	return rdtsc() + cpt_clock.tsc_offset;
}

/* Each of these clocks can step back a little. */
static __always_inline u64 cpt_clock_to_ns(s64 ticks)
{
	u64 positive = max_t(s64, ticks, 0);

	/* Knowing where it came from, gcc would multiply it as a signed number, at more cost. */
	OPTIMIZER_HIDE_VAR(positive);
	return mul_u64_u64_shr(positive, cpt_clock.ns_per_tick, CPT_CLOCK_SHIFT);
}

#else

static inline void cpt_clock_get(void) {}
static inline void cpt_clock_put(void) {}

static __always_inline u64 cpt_clock_read(void)
{
	return sched_clock();
}

static __always_inline u64 cpt_clock_to_ns(s64 ticks)
{
	return max_t(s64, ticks, 0);
}

#endif

#endif
