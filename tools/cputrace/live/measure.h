/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The course of one measurement: the program, the clock, signals and --control.
 * It knows nothing of what is measured.
 *
 *	measure_begin(&m, &options);	the program exists, held before its exec
 *	...attach to m.pid, stopped; set m.ops...	(query_attach() does so)
 *	measure_start(&m);		counting starts, and the program runs
 *	while ((step = measure_wait(&m)) > MEASURE_DONE)
 *		...
 *	...counting has stopped: print the results...
 *	return measure_end(&m, failed);
 *
 * Functions that return int give 0, or -1 after a message, unless they say more.
 */
#ifndef CPUTRACE_LIVE_MEASURE_H
#define CPUTRACE_LIVE_MEASURE_H

#include <signal.h>
#include <sys/types.h>

#include "base/util.h"
#include "control.h"
#include "program.h"

/* All zeros: the whole machine, until a signal. The strings belong to argv. */
struct measure_options {
	char **program;			/* ends with NULL; or NULL */
	bool all;			/* with this or any other target, */
	const char *cpus;		/* the program only sets the duration */
	const char *pids, *tids;	/* comma lists */
	const char *cgroup;
	uint64_t duration_ns;
	uint64_t interval_ns;
	uint64_t max_intervals;		/* the last one ends the measurement */
	uint64_t delay_ns;
	bool start_disabled;		/* -D -1 */
	const char *control;		/* "" for a bare --control */
	bool ignores_stop;		/* from --control, as perf stat does */
	bool is_repeat;			/* an earlier run has given the warnings */
};

/* Whether the target is the program and its children. */
bool measure_follows_program(const struct measure_options *options);
/* Whether counting is to begin with that program's exec. */
bool measure_starts_on_exec(const struct measure_options *options);

enum measure_step {
	MEASURE_FAILED = -1,
	MEASURE_DONE,		/* the program, the -p tasks or the time ended, or a signal came */
	MEASURE_INTERVAL,	/* options.interval_ns has passed */
	MEASURE_READABLE,	/* a watched descriptor can be read, or has hung up */
	MEASURE_RESIZED,	/* SIGWINCH */
};

struct measure {
	struct measure_options options;	/* interval_ns may be changed at any time */
	struct control_ops ops;		/* how to start and stop counting; may stay empty */
	pid_t pid;			/* of the program, or 0 */
	uint64_t start_ns, end_ns;	/* CLOCK_MONOTONIC */
	struct program program;
	int signal;			/* that ended the measurement, or 0 */
	char *warning;			/* about the target, already printed; or NULL */

	/* private */
	struct control control;
	struct pollfd *polled;
	size_t nr_polled;
	struct strings tasks;
	uint64_t intervals, last_interval_ns, enable_at_ns;
	bool begun, finished;
};

/*
 * Blocks SIGINT, SIGTERM, SIGHUP, SIGCHLD and SIGWINCH, so call it before making
 * threads. Call measure_end() even if it fails.
 */
int measure_begin(struct measure *measure, const struct measure_options *options);
void measure_watch(struct measure *measure, int fd);
int measure_start(struct measure *measure);
/* Serves --control and -D meanwhile. Counting has stopped when it returns MEASURE_DONE. */
enum measure_step measure_wait(struct measure *measure);
/*
 * Ends the program if it still runs, and releases everything. Returns the exit
 * status: the program's own (128 plus the signal that killed it; 126 or 127 if it
 * could not be run), else EXIT_FAILURE if @failed, else 0.
 */
int measure_end(struct measure *measure, bool failed);

#endif
