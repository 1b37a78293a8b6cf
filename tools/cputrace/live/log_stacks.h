/* SPDX-License-Identifier: GPL-2.0 */
/* Names the user stacks, and the values of .usym, in the records of logs. */
#ifndef CPUTRACE_LIVE_LOG_STACKS_H
#define CPUTRACE_LIVE_LOG_STACKS_H

#include "format/records.h"
#include "profile/tracker.h"

bool logs_have_user_stacks(const struct snapshot *snap);
/*
 * Replaces the contents of @named with the records of @block, whose logs @writer knows. Blocks
 * must come in time order, and @tracker must name nothing else, since it forgets older mappings.
 */
void log_name_stacks(struct tracker *tracker, struct record_writer *writer, const char *block,
		     size_t length, struct buffer *named);

#endif
