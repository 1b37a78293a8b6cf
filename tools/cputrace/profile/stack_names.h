/* SPDX-License-Identifier: GPL-2.0 */
/* Replaces the addresses of a snapshot's user stacks by names, from a history of mappings. */
#ifndef CPUTRACE_PROFILE_STACK_NAMES_H
#define CPUTRACE_PROFILE_STACK_NAMES_H

#include "gaps.h"
#include "model/snapshot.h"
#include "symbol/history.h"

/*
 * @history is replayed, and the rows are from after @since_ns. Rows that become equal are merged.
 * Returns false if a scope has rows of a process that the history does not know.
 */
bool name_user_stacks(struct snapshot *snap, const struct history *history, uint64_t since_ns,
		      struct gaps *gaps);

#endif
