/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of the recorded tracepoints, as libtraceevent reads them. */
#ifndef CPUTRACE_REPORT_TRACEPOINTS_H
#define CPUTRACE_REPORT_TRACEPOINTS_H

#include <traceevent/event-parse.h>

#include "input.h"

struct tracepoints {
	struct tep_handle *tep;
	struct tep_event **formats;	/* for all events of all inputs, in their order */
};

/* It forks, so no other thread may be running. */
void tracepoints_load(struct tracepoints *tracepoints, const struct inputs *inputs);
void tracepoints_release(struct tracepoints *tracepoints);
/* NULL if that is no tracepoint, or its format was not recorded or is damaged. */
struct tep_event *tracepoints_format(const struct tracepoints *tracepoints,
				     const struct inputs *inputs, const struct input *input,
				     size_t event);

#endif
