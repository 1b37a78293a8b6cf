/* SPDX-License-Identifier: GPL-2.0 */
/* Reads one row of a snapshot's JSON. */
#ifndef CPUTRACE_MODEL_READ_ROW_H
#define CPUTRACE_MODEL_READ_ROW_H

#include "scanner.h"
#include "snapshot.h"

/* Adds the next row to @event. Rows with one key add up, as they would from two files. */
void read_row(struct scanner *in, struct snap_event *event);

#endif
