/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_TORTURE_H
#define SELFTESTS_TORTURE_H

#include <jansson.h>
#include <sys/types.h>

#include "system.h"

/* The system of the events made in kprobe_events and uprobe_events. */
#define DYNAMIC		"cttorture"
/* A cgroup that comes and goes. */
#define FLEETING_CGROUP	CGROUP "/fleeting"

/* What the workers tell each other. */
struct board {
	pid_t targets[3];	/* processes worth aiming at; the last is about to exec */
	bool sweeping;		/* CPUs and trace events should stand still */
};

extern struct board *board;

static inline bool one_in(unsigned int *seed, unsigned int odds)
{
	return !random_below(seed, odds);
}

/* progress.c: what got done, so that a run that left something out cannot pass. */
enum deed {
	COMMANDS,
	REFUSALS,
	SNAPSHOTS,
	HITS_SEEN,
	HITS_MADE,
	AUDITS,
	READS,
	RESTORES,
	KILLS,
	CAPS,
	HOTPLUGS,
	PLUGS,
	DYNAMIC_EVENTS,
	RELOADS,
	EMPTIED,
	DIRECT_SWEEPS,
	TYPED_SWEEPS,
	PERF_SWEEPS,
	DEEDS
};

void open_progress(void);
void record(enum deed deed, long long times);
long long times_done(enum deed deed);
void record_command(const char *line, bool accepted);
/* For a snapshot whose hits no later one will show again. */
void record_hits(const json_t *snapshot);
/* A pattern for the lines that use some feature that is still unproven, or NULL. */
const char *wanted_feature(unsigned int *seed);
bool used_everything(void);
void print_progress(void);

/* workers.c: processes that repeat a step until they are killed, under a watchdog. */
typedef void worker_step(unsigned int *seed);

struct job {
	const char *name;
	worker_step *step;
};

#define JOB(function)	{ #function, function }

void open_pool(void);
/* As fork_child(), for a parent that may be killed at any moment. */
pid_t fork_tied(void);
pid_t start_worker(const struct job *job, unsigned int *seed);
void stop_workers(const struct job *jobs, int nr_jobs);
/* Starts the caller's failed workers again. Too many failures end the run. */
void replace_failed_workers(unsigned int *seed);
/* The run goes on, and fails at its end. */
void count_failure(const char *what);
int failures(void);
/* Tells the watchdog that this worker has got somewhere, and what it does next. */
void progress(const char *next);
/* In seconds, among the steps that are under way. */
long long longest_step(void);
const char *first_workers_step(void);
bool worker_has_stalled(void);
void print_workers(void);

/* commands.c. Most are valid; the rest must be refused cleanly. */
const char *random_event(unsigned int *seed);
const char *random_steering(unsigned int *seed);
const char *random_dump(unsigned int *seed);
const char *random_parameters(unsigned int *seed);

/* loads.c: steps that need no cputrace, and go on while it is reloaded. */
void flood(unsigned int *seed);
void churn_tasks(unsigned int *seed);
void churn_cpus(unsigned int *seed);
void churn_plug(unsigned int *seed);
void churn_dynamic_events(unsigned int *seed);
void read_files(unsigned int *seed);
void replug_a_cpu(unsigned int *seed);
/* Moves to some CPU. Unlike pin(), this does not mind one that has just gone offline. */
void wander(unsigned int *seed);

/* clients.c: steps that use sessions. */
void use_private_session(unsigned int *seed);
void use_shared_session(unsigned int *seed);
void kill_a_client(unsigned int *seed);
void change_the_cap(unsigned int *seed);
void audit(unsigned int *seed);

/* sweep.c: every tracepoint at once, plain and keyed. "kind" is one of the _SWEEPS. */
void sweep(enum deed kind, unsigned int *seed);

#endif
