/* SPDX-License-Identifier: GPL-2.0 */
/* A child that waits before its exec, so that counters can be aimed at it first. */
#ifndef CPUTRACE_LIVE_PROGRAM_H
#define CPUTRACE_LIVE_PROGRAM_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

/* All zeros is no program. */
struct program {
	pid_t pid;
	bool ran;		/* it was let go, whether or not its exec worked */
	bool ended;
	int status;		/* once ended: as a shell would give it */
	int signal;		/* that killed it, or 0 */
	struct rusage usage;

	/* private */
	const char *name;
	int gate;
};

/* The child runs with the signal mask @mask. Both return 0, or -1 after a message. */
int program_hold(struct program *program, char **argv, const sigset_t *mask);
int program_release(struct program *program);
/* Ends a child that is still held. */
void program_cancel(struct program *program);
/* Collects the child if it has ended. Returns whether it still runs. */
bool program_runs(struct program *program);

#endif
