/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cheapest clock that all CPUs agree on. Scopes keep its ticks, and turn
 * only differences into nanoseconds. Safe in any context, with preemption off.
 */
#ifndef CPT_CLOCK_H
#define CPT_CLOCK_H

#include <linux/ktime.h>
#include <linux/math64.h>
#include <linux/sched/clock.h>
#ifdef CONFIG_X86
#include <asm/tsc.h>
#endif

#define CPT_CLOCK_SHIFT 32

struct cpt_clock {
	u64 ns_per_tick;	/* shifted up */
	bool is_tsc;
};

static inline void cpt_clock_init(struct cpt_clock *clock)
{
	clock->ns_per_tick = BIT_ULL(CPT_CLOCK_SHIFT);
#ifdef CONFIG_X86
	clock->is_tsc = tsc_khz && !check_tsc_unstable();
	if (clock->is_tsc)
		clock->ns_per_tick = clock->ns_per_tick * NSEC_PER_MSEC / tsc_khz;
#endif
}

static __always_inline u64 cpt_clock_read(const struct cpt_clock *clock)
{
#ifdef CONFIG_X86
	return likely(clock->is_tsc) ? rdtsc() : ktime_get_mono_fast_ns();
#else
	return sched_clock();
#endif
}

/* Each of these clocks can step back a little. */
static __always_inline u64 cpt_clock_to_ns(const struct cpt_clock *clock, s64 ticks)
{
	return mul_u64_u64_shr(max_t(s64, ticks, 0), clock->ns_per_tick, CPT_CLOCK_SHIFT);
}

#endif
