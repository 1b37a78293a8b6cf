/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_TORTURE_H
#define SELFTESTS_TORTURE_H

#include <sys/types.h>

#include "system.h"

/* What the workers got done, so that a run that did nothing cannot pass. */
enum deed {
	ADDED,
	REFUSED,
	STEERED,
	DUMPED,
	READ,
	AUDITED,
	KILLED,
	HITS,
	HOTPLUGS,
	PLUGS,
	DEEDS
};

struct board {
	long long deeds[DEEDS];
	pid_t targets[2];	/* processes worth aiming at */
};

extern struct board *board;

static inline void record(enum deed deed, long long times)
{
	__atomic_add_fetch(&board->deeds[deed], times, __ATOMIC_RELAXED);
}

/* commands.c. Most are valid; the rest must be refused cleanly. */
const char *random_event(unsigned int *seed);
const char *random_steering(unsigned int *seed);
const char *random_parameters(unsigned int *seed);

/* workers.c. Each does one step, and is called until its process is killed. */
void flood(unsigned int *seed);
void churn_tasks(unsigned int *seed);
void churn_cpus(unsigned int *seed);
void churn_plug(unsigned int *seed);
void use_private_session(unsigned int *seed);
void use_shared_session(unsigned int *seed);
void kill_a_client(unsigned int *seed);
void read_files(unsigned int *seed);
void audit(unsigned int *seed);

#endif
