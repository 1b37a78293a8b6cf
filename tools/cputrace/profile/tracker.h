/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names the frames of `ustack` keys. The module gives addresses, which mean
 * something only beside the mappings of their process, and that may be gone by
 * the time of a dump. A tracker writes mappings down as they are made, and gives
 * the module the unwind tables of their files.
 */
#ifndef CPUTRACE_PROFILE_TRACKER_H
#define CPUTRACE_PROFILE_TRACKER_H

#include <sys/types.h>

#include "model/snapshot.h"

struct tracker;

/*
 * Call it before counting starts, and after forking a program to be measured,
 * since it starts a thread (with all signals blocked). @pid is the process or
 * thread of interest, or -1 for all; processes that start later are always
 * followed. If the kernel refuses, it warns and makes do with /proc.
 */
struct tracker *tracker_start(pid_t pid);
/* The same for all processes, but it gives no tables: for lone addresses. */
struct tracker *tracker_start_for_names(void);
/*
 * Gives the module the tables of a program that is about to start, and of its libraries, so that
 * even its first stacks are whole. @program is its arguments. Either may be NULL.
 */
void tracker_expect(struct tracker *tracker, char *const *program);
/*
 * Gives a descriptor, which the tracker owns, that becomes readable when a JIT compiler has
 * replaced code. The caller then has to reset its tables and name their rows, at once.
 */
int tracker_replacements(struct tracker *tracker);
/*
 * After the first, and until rows are named, the second gives when mappings last changed before
 * @time, never 0. Stacks that share that moment can share a row, with it as their timestamp.
 */
void tracker_catch_up(struct tracker *tracker);
uint64_t tracker_last_change(struct tracker *tracker, uint64_t time);
/* Warns of stacks that were cut short, and of frames without names. Accepts NULL. */
void tracker_stop(struct tracker *tracker);

/*
 * Replaces the addresses in every `ustack` key by names, and merges the rows
 * that become equal. With a NULL @tracker, only processes that are still alive
 * get names. It may be called for each interval, if each dump resets the tables:
 * what only the rows of earlier intervals needed is forgotten.
 */
void tracker_name_stacks(struct tracker *tracker, struct snapshot *snap);

#endif
