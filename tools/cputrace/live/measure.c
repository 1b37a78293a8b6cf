// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "children.h"
#include "measure.h"

#define NEVER UINT64_MAX
#define TASK_CHECK_NS (250 * NS_PER_MS)
/* How long results wait for a program that was told to end. */
#define GRACE_NS NS_PER_SECOND

enum { POLLED_SIGNALS, POLLED_CONTROL, POLLED_WATCHED };

/*
 * The mask that the command started with. Signals stay blocked from the first
 * measurement on, so that none is lost between runs or cuts the results short.
 */
static sigset_t first_mask;
static bool signals_blocked;
/* A signal has ended a measurement, and so is no longer pending. */
static bool was_interrupted;

static int open_signals(void)
{
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGWINCH);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	sigprocmask(SIG_BLOCK, &set, signals_blocked ? NULL : &first_mask);
	signals_blocked = true;
	return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool is_interrupted(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

bool is_told_to_end(void)
{
	return was_interrupted || is_interrupted();
}

void measure_watch(struct measure *measure, int fd)
{
	*APPEND(measure->polled, measure->nr_polled) = (struct pollfd){ fd, .events = POLLIN };
}

bool measure_follows_program(const struct measure_options *options)
{
	return options->program && !options->all && !options->cpus && !options->pids &&
	       !options->tids && !options->cgroup;
}

bool measure_starts_on_exec(const struct measure_options *options)
{
	return measure_follows_program(options) && !options->start_disabled && !options->delay_ns;
}

int measure_begin(struct measure *measure, const struct measure_options *options)
{
	*measure = (struct measure){ .options = *options, .begun = true, .enable_at_ns = NEVER };
	if (control_open(&measure->control, options->control))
		return -1;
	measure->control.ignores_stop = options->ignores_stop;
	if (measure->control.directory && !options->program)
		fprintf(stderr, "Control FIFOs: %s/ctl and %s/ack\n", measure->control.directory,
			measure->control.directory);

	measure_watch(measure, open_signals());
	if (measure->polled[POLLED_SIGNALS].fd < 0)
		return fail("cannot wait for signals: %s", strerror(errno));
	measure_watch(measure, measure->control.command_fd);

	if (options->pids && !options->is_repeat)
		measure->warning = warn_of_children(options->pids);
	if (!options->program) {
		strings_split(&measure->tasks, options->pids ?: "", ",");
		strings_split(&measure->tasks, options->tids ?: "", ",");
		return 0;
	}
	if (program_hold(&measure->program, options->program, &first_mask))
		return -1;
	measure->pid = measure->program.pid;
	return 0;
}

static int switch_quietly(struct measure *measure, bool on)
{
	return measure->ops.enable ? measure->ops.enable(measure->ops.context, on, NULL) : 0;
}

int measure_start(struct measure *measure)
{
	const struct measure_options *options = &measure->options;

	if (options->start_disabled || options->delay_ns)
		fputs("Events disabled\n", stderr);
	else if (switch_quietly(measure, true))
		return -1;
	measure->start_ns = monotonic_ns();
	measure->last_interval_ns = measure->start_ns;
	if (options->delay_ns)
		measure->enable_at_ns = measure->start_ns + options->delay_ns;
	return measure->pid ? program_release(&measure->program) : 0;
}

static bool task_is_alive(const char *id, bool with_threads)
{
	auto_string status = file_contents("/proc/%s/status", id);

	/* A main thread that has ended is a zombie for as long as the others run. */
	return status && (!strstr(status, "\nState:\tZ") ||
			  (with_threads && !strstr(status, "\nThreads:\t1\n")));
}

static bool tasks_have_ended(const struct measure *measure)
{
	for (size_t i = 0; i < measure->tasks.count; i++)
		if (task_is_alive(measure->tasks.items[i], measure->options.pids))
			return false;
	return measure->tasks.count;
}

static int poll_until(struct pollfd *polled, size_t count, uint64_t deadline_ns)
{
	uint64_t now = monotonic_ns();
	uint64_t left = deadline_ns > now ? deadline_ns - now : 0;
	struct timespec timeout = { left / NS_PER_SECOND, left % NS_PER_SECOND };
	int ready = ppoll(polled, count, deadline_ns == NEVER ? NULL : &timeout, NULL);

	return ready < 0 && errno == EINTR ? 0 : ready;
}

/* Returns the next signal, or 0. The terminal sends its signals to the program as well. */
static int next_signal(const struct measure *measure, bool *from_terminal)
{
	struct signalfd_siginfo info;

	if (read(measure->polled[POLLED_SIGNALS].fd, &info, sizeof(info)) != sizeof(info))
		return 0;
	*from_terminal = info.ssi_code == SI_KERNEL && info.ssi_signo == SIGINT;
	return info.ssi_signo;
}

static bool asks_to_end(int number)
{
	return number && number != SIGCHLD && number != SIGWINCH;
}

/* Waits for the program until @deadline_ns. One more signal meanwhile kills it. */
static void await_program(struct measure *measure, uint64_t deadline_ns)
{
	bool from_terminal;

	while (program_runs(&measure->program) && monotonic_ns() < deadline_ns) {
		poll_until(&measure->polled[POLLED_SIGNALS], 1, deadline_ns);
		/* timeout(1) and others send each signal twice, so the grace is not cut short. */
		if (asks_to_end(next_signal(measure, &from_terminal)) && deadline_ns == NEVER)
			kill(measure->pid, SIGKILL);
	}
}

static enum measure_step finish(struct measure *measure, bool program_was_told)
{
	int err = switch_quietly(measure, false);

	measure->end_ns = monotonic_ns();
	measure->finished = true;
	if (!program_was_told && program_runs(&measure->program))
		kill(measure->pid, SIGTERM);
	await_program(measure, measure->end_ns + GRACE_NS);
	return err ? MEASURE_FAILED : MEASURE_DONE;
}

static uint64_t after(uint64_t start_ns, uint64_t length_ns)
{
	return length_ns ? start_ns + length_ns : NEVER;
}

static uint64_t end_time(const struct measure *measure)
{
	return after(measure->start_ns + measure->options.delay_ns, measure->options.duration_ns);
}

static uint64_t next_deadline(const struct measure *measure)
{
	uint64_t interval = after(measure->last_interval_ns, measure->options.interval_ns);
	uint64_t check = measure->tasks.count ? monotonic_ns() + TASK_CHECK_NS : NEVER;

	return MIN(MIN(interval, check), MIN(end_time(measure), measure->enable_at_ns));
}

/* Intervals end at multiples of their length. Any that passed while output blocked are merged. */
static bool interval_has_passed(struct measure *measure, uint64_t now)
{
	uint64_t interval = measure->options.interval_ns;

	if (now < after(measure->last_interval_ns, interval))
		return false;
	measure->last_interval_ns = now - (now - measure->last_interval_ns) % interval;
	return true;
}

static int serve_switches(struct measure *measure, uint64_t now)
{
	if (now >= measure->enable_at_ns) {
		measure->enable_at_ns = NEVER;
		if (control_switch(&measure->ops, true))
			return -1;
	}
	if (measure->polled[POLLED_CONTROL].revents &&
	    control_serve(&measure->control, &measure->ops))
		return -1;
	measure->polled[POLLED_CONTROL].fd = measure->control.command_fd;
	return 0;
}

static bool watched_is_ready(const struct measure *measure)
{
	for (size_t i = POLLED_WATCHED; i < measure->nr_polled; i++)
		if (measure->polled[i].revents)
			return true;
	return false;
}

enum measure_step measure_wait(struct measure *measure)
{
	while (!measure->finished) {
		bool from_terminal = false;
		int number = 0;
		uint64_t now;

		if (poll_until(measure->polled, measure->nr_polled, next_deadline(measure)) < 0)
			return fail("cannot wait: %s", strerror(errno));
		if (measure->polled[POLLED_SIGNALS].revents)
			number = next_signal(measure, &from_terminal);
		if (asks_to_end(number)) {
			measure->signal = number;
			was_interrupted = true;
			return finish(measure, from_terminal);
		}
		if (number == SIGWINCH)
			return MEASURE_RESIZED;

		now = monotonic_ns();
		if (serve_switches(measure, now))
			return MEASURE_FAILED;
		if ((number && measure->pid && !program_runs(&measure->program)) ||
		    now >= end_time(measure) || measure->control.stop_requested ||
		    tasks_have_ended(measure))
			return finish(measure, false);
		if (interval_has_passed(measure, now))
			return ++measure->intervals == measure->options.max_intervals ?
				finish(measure, false) : MEASURE_INTERVAL;
		if (watched_is_ready(measure))
			return MEASURE_READABLE;
	}
	return MEASURE_DONE;
}

int measure_end(struct measure *measure, bool failed)
{
	struct program *program = &measure->program;
	bool cut_short = !measure->finished && program_runs(program);

	if (!measure->begun)
		return failed;
	measure->begun = false;
	program_cancel(program);
	if (cut_short) {
		kill(measure->pid, SIGTERM);
		await_program(measure, monotonic_ns() + GRACE_NS);
	}
	if (program_runs(program)) {
		print_warning("waiting for '%s' to end; Ctrl-C kills it", program->name);
		await_program(measure, NEVER);
	}
	if (measure->polled)
		close_descriptor(&measure->polled[POLLED_SIGNALS].fd);
	free(measure->polled);
	free(measure->warning);
	strings_release(&measure->tasks);
	control_close(&measure->control);
	return program->ran && !cut_short && program->status ? program->status : failed;
}
