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

/**
 * struct measure_options - the target and the timing of a measurement
 * @program: ends with NULL; or NULL
 * @all: -a. With this or any other target, the program only sets the duration
 * @cpus: -C
 * @pids: -p, a list with commas
 * @tids: -t, likewise
 * @cgroup: -G
 * @duration_ns: -d, or 0
 * @interval_ns: -I, or 0
 * @max_intervals: the last one ends the measurement
 * @delay_ns: -D, or 0
 * @start_disabled: -D -1
 * @control: "" for a bare --control
 * @ignores_stop: from --control, as perf stat does
 * @is_repeat: an earlier run has given the warnings
 *
 * All zeros: the whole machine, until a signal. The strings belong to argv.
 */
struct measure_options {
	char **program;
	bool all;
	const char *cpus;
	const char *pids, *tids;
	const char *cgroup;
	uint64_t duration_ns;
	uint64_t interval_ns;
	uint64_t max_intervals;
	uint64_t delay_ns;
	bool start_disabled;
	const char *control;
	bool ignores_stop;
	bool is_repeat;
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

/**
 * struct measure - one measurement
 * @options: interval_ns may be changed at any time
 * @ops: how to start and stop counting; may stay empty
 * @pid: of the program, or 0
 * @start_ns: by CLOCK_MONOTONIC
 * @end_ns: likewise
 * @program: the child, if there is one
 * @signal: that ended the measurement, or 0
 * @warning: about the target, already printed; or NULL
 *
 * Only the main thread uses it, from measure_begin() to measure_end().
 */
struct measure {
	struct measure_options options;
	struct control_ops ops;
	pid_t pid;
	uint64_t start_ns, end_ns;
	struct program program;
	int signal;
	char *warning;

	/* private: */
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
/* Whether SIGINT or SIGTERM is blocked and pending, for work that can take minutes. */
bool is_interrupted(void);
/* The same, or a signal has already ended a measurement. */
bool is_told_to_end(void);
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
