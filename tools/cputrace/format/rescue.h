/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For results that could not be written where the user asked, and that exist
 * nowhere else. They go to a new file in the first temporary directory with
 * room, or failing that to standard error, and a message says where.
 */
#ifndef CPUTRACE_FORMAT_RESCUE_H
#define CPUTRACE_FORMAT_RESCUE_H

#include "base/util.h"
#include "model/snapshot.h"

void rescue_text(const struct buffer *text);
/* As JSON. */
void rescue_snapshot(const struct snapshot *snap);
/* Tells the user that the reset was rolled back, so the session still has the results. */
void print_not_reset(void);

#endif
