/* SPDX-License-Identifier: GPL-2.0 */
/* What tracefs says about the kernel's events. It is only ever read. */
#ifndef CPUTRACE_NAMES_TRACEFS_H
#define CPUTRACE_NAMES_TRACEFS_H

#include "base/util.h"

struct kernel_types;
struct tep_event;
struct tep_handle;

/*
 * Adds the "system:name" of each tracepoint that @glob matches, sorted. A glob
 * without a system matches names. Returns 0, or -1 after a message.
 */
int tracefs_match(struct strings *found, const char *glob);

/* Whether tracefs can be read, and has no "system:name" or "system/name". */
bool tracefs_lacks(const char *tracepoint);

/*
 * The format of "system:name", "system/name" or "name" in @formats, or NULL.
 * With @types, which give the values of the enums in its tables, one that is
 * not there yet is read from tracefs.
 */
struct tep_event *tracefs_event(struct tep_handle *formats, const char *tracepoint,
				struct kernel_types *types);
/* An empty set of formats for this machine, to be freed with tep_free(). */
struct tep_handle *tracefs_new_formats(void);

#endif
