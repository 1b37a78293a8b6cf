/* SPDX-License-Identifier: GPL-2.0 */
/* The argument of --time. */
#ifndef CPUTRACE_REPORT_TIME_RANGE_H
#define CPUTRACE_REPORT_TIME_RANGE_H

#include "input.h"

/**
 * struct time_range - the samples to keep; plain data
 * @relative: the bounds are billionths of a percent of the recorded span, not nanoseconds
 * @from: the start
 * @until: the end, which is included
 */
struct time_range {
	bool relative;
	uint64_t from, until;
};

/* "START,END" in seconds, either left out; "10%-30%"; or "10%/2". 0, or -1 after a message. */
int time_range_parse(struct time_range *range, const char *text);
/* For prescanned inputs. 0, or -1 after a message if one of them has no times. */
int time_range_apply(const struct time_range *range, struct inputs *inputs);

#endif
