/* SPDX-License-Identifier: GPL-2.0 */
/* The part of a growing total, such as the time, that came while something was running. */
#ifndef CPT_STOPWATCH_H
#define CPT_STOPWATCH_H

#include <linux/types.h>

/**
 * struct cpt_stopwatch - starts zeroed and stopped; its owner serialises all calls
 * @mark: the baseline while it runs, and the result while it is stopped
 */
struct cpt_stopwatch {
	u64 mark;
};

static inline u64 cpt_stopwatch_read(const struct cpt_stopwatch *watch, bool running, u64 total)
{
	return running ? total - watch->mark : watch->mark;
}

/* Start or stop: the same subtraction turns a result into a baseline, and back. */
static inline void cpt_stopwatch_toggle(struct cpt_stopwatch *watch, u64 total)
{
	watch->mark = total - watch->mark;
}

/* For a reset: subtracts the @amount that a read gave, and keeps whatever came since that read. */
static inline void cpt_stopwatch_subtract(struct cpt_stopwatch *watch, bool running, u64 amount)
{
	watch->mark += running ? amount : -amount;
}

#endif
