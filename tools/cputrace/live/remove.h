/* SPDX-License-Identifier: GPL-2.0 */
/* Commands that name events of a session, and no others. */
#ifndef CPUTRACE_LIVE_REMOVE_H
#define CPUTRACE_LIVE_REMOVE_H

#include "model/snapshot.h"

/* Adds a line whose glob matches the event @name alone. */
void add_command_on(struct buffer *commands, const char *verb, const char *name);
/*
 * Adds lines that remove those of @names, which must be sorted, that are in @snap. Many with a
 * prefix that no other event of @snap has take one line, which the module detaches in a batch.
 */
void add_removals(struct buffer *commands, const struct strings *names,
		  const struct snapshot *snap);

#endif
