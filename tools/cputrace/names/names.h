/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the numbers in a snapshot's keys into names: error numbers, system
 * calls, signals, block devices, cgroup paths, and what the symbolic and flag
 * tables of a tracepoint's format say. A number without a name stays a number.
 */
#ifndef CPUTRACE_NAMES_NAMES_H
#define CPUTRACE_NAMES_NAMES_H

#include "model/snapshot.h"

struct cpt_spec;
struct names;
struct tep_handle;

/* For snapshots of this machine. Nothing is read until it is needed. */
struct names *names_new(void);
/*
 * For a recording: tables come from @formats (borrowed; may be NULL), and this
 * machine's devices and cgroups are not used. System calls are named only if
 * @arch, as uname gives it, is this machine's.
 */
struct names *names_new_recorded(struct tep_handle *formats, const char *arch);
void names_free(struct names *names);	/* accepts NULL */

/* Makes the key func name user functions too, as sym does, in the commands resolved from now. */
void names_widen_func(struct names *names);

/*
 * Call it once the commands are resolved, before counting starts and after forking a program
 * to be measured. If a key has .usym, processes are then followed until names_free(), so that
 * they have names after their end.
 */
void names_follow_processes(struct names *names);

/* Of a scope on that pair of sources. $retval is the end's, unless only the begin has one. */
bool operand_is_at_end(const struct cpt_spec *spec, const char *begin, const char *end);

/* An event's source says which tracepoint its keys belong to. */
void names_apply(struct names *names, struct snapshot *snap);

/* Names the numbers of one column of a log, and remembers the names. It borrows its names. */
struct number_namer;

/* A number with a longer name stays a number. */
#define NAMER_LENGTH_MAX 4096

/* @value is the column's expression. NULL if its numbers have no names. */
struct number_namer *namer_new(struct names *names, const struct snap_event *event,
			       const char *value);
/* Valid until the next call; or NULL. */
const char *namer_name(struct number_namer *namer, int64_t number);
/* Both accept NULL. The first gives the columns that most of the names fit into. */
size_t namer_width(const struct number_namer *namer);
void namer_free(struct number_namer *namer);

#endif
