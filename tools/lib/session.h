/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot is a private copy of the figures, so printing it needs no lock. */
#ifndef LIBCPUTRACE_SESSION_H
#define LIBCPUTRACE_SESSION_H

#include <sched.h>

#include "registry.h"

struct scope_snapshot {
	const char *name;
	struct totals *totals;
	uint64_t elapsed_ns;
	struct call_stats stats;
};

struct session_snapshot {
	bool running;
	bool whole;	/* no glob chose among the scopes */
	uint64_t elapsed_ns;
	cpu_set_t allowed_cpus;
	unsigned int nr_scopes;
	struct scope_snapshot *scopes;
};

/* @glob may be NULL. On failure nothing is reset, and there is nothing to release. */
int session_snapshot(struct session_snapshot *snapshot, const char *glob, bool reset);
/* Takes back the reset of a snapshot that could not be written. */
void session_restore(const struct session_snapshot *snapshot);
void session_release(struct session_snapshot *snapshot);
int session_reset(const char *glob);

/* While @wanted, scopes call into the library even if the session is stopped. Needs the lock. */
void session_force_entry(bool wanted);

#endif
