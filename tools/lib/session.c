// SPDX-License-Identifier: GPL-2.0
/* Start, stop, reset, and the collation of all threads' figures. */
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "session.h"

/* How long to wait for a thread that is stopped in mid-update. A later drain gets its figures. */
#define DRAIN_TIMEOUT_NS (5 * NS_PER_SECOND)
#define DRAIN_PAUSE_NS 100000

int cputrace_active;

static bool entry_forced;
static uint64_t last_round;

void session_force_entry(bool wanted)
{
	entry_forced = wanted;
	store_relaxed(&cputrace_active, wanted || (registry.run & 1));
}

/* A name always matches itself, whatever brackets it holds. */
static bool matches(const struct scope *scope, const char *glob)
{
	return !glob || !strcmp(glob, scope->name) || !fnmatch(glob, scope->name, 0);
}

/* True if every slot has been drained in @round or a later one. */
static bool drain_pass(const char *glob, uint64_t round)
{
	bool complete = true;

	for (struct scope *scope = registry.scopes; scope; scope = scope->next) {
		if (!matches(scope, glob))
			continue;
		for (struct slot *slot = scope->slots; slot; slot = slot->next) {
			if (slot->drained >= round)
				continue;
			/* This thread's slot is busy only if a signal handler calls exit(). */
			if (slot_drain(slot) || slot->thread == this_thread)
				slot->drained = round;
			else
				complete = false;
		}
	}
	return complete;
}

/* Brings every call that has ended into its scope's totals. Drops the lock while it waits. */
static void drain(const char *glob)
{
	static const struct timespec pause = { .tv_nsec = DRAIN_PAUSE_NS };
	uint64_t deadline = now_ns() + DRAIN_TIMEOUT_NS;
	uint64_t round = ++last_round;
	int cancel_state;

	while (!drain_pass(glob, round) && now_ns() < deadline) {
		registry_unlock();
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
		nanosleep(&pause, NULL);
		pthread_setcancelstate(cancel_state, NULL);
		registry_lock();
	}
}

static int set_running(bool running)
{
	int error = registry_lock();

	if (error)
		return error;
	if (running != (registry.run & 1)) {
		uint64_t now = now_ns();

		registry.earlier_ns = registry_elapsed_ns(now);
		registry.started_ns = now;
		__atomic_store_n(&registry.run, registry.run + 1, __ATOMIC_SEQ_CST);
		session_force_entry(entry_forced);
	}
	/* Wait for the calls that are ending and saw the session still running. */
	if (!running)
		drain(NULL);
	registry_unlock();
	return 0;
}

int cputrace_start(void)
{
	return set_running(true);
}

int cputrace_stop(void)
{
	return set_running(false);
}

int cputrace_running(void)
{
	return load_relaxed(&registry.run) & 1;
}

/* Takes the lock, drains the scopes that @glob matches, and then reads the clock. */
static int lock_and_drain(const char *glob, uint64_t *now)
{
	int error = registry_lock();

	if (!error)
		drain(glob);
	*now = now_ns();
	return error;
}

int session_reset(const char *glob)
{
	uint64_t now;
	int error = lock_and_drain(glob, &now);

	if (error)
		return error;
	for (struct scope *scope = registry.scopes; scope; scope = scope->next) {
		if (matches(scope, glob)) {
			struct call_stats stats = scope_stats(scope, now);

			scope_zero(scope, &stats);
			scope->zero_ns = registry_elapsed_ns(now);
		}
	}
	if (!glob)
		registry.zero_ns = registry_elapsed_ns(now);
	registry_unlock();
	return 0;
}

int cputrace_reset(void)
{
	return session_reset(NULL);
}

static int copy_scopes(struct session_snapshot *snapshot, const char *glob, uint64_t now)
{
	snapshot->scopes = calloc(registry.nr_scopes + 1, sizeof(*snapshot->scopes));
	if (!snapshot->scopes)
		return -ENOMEM;
	for (const struct scope *scope = registry.scopes; scope; scope = scope->next) {
		struct scope_snapshot *copy = &snapshot->scopes[snapshot->nr_scopes];

		if (!matches(scope, glob))
			continue;
		copy->totals = totals_copy(scope->totals);
		if (!copy->totals)
			return -ENOMEM;
		copy->name = scope->name;
		copy->elapsed_ns = registry_elapsed_ns(now) - scope->zero_ns;
		copy->stats = scope_stats(scope, now);
		snapshot->nr_scopes++;
	}
	return 0;
}

/* Takes off exactly what @snapshot shows. session_restore() is the reverse. */
static void subtract(const struct session_snapshot *snapshot)
{
	for (unsigned int i = 0; i < snapshot->nr_scopes; i++) {
		const struct scope_snapshot *copy = &snapshot->scopes[i];
		struct scope *scope = scope_find(copy->name);

		scope_zero(scope, &copy->stats);
		scope->zero_ns += copy->elapsed_ns;
	}
	if (snapshot->whole)
		registry.zero_ns += snapshot->elapsed_ns;
}

int session_snapshot(struct session_snapshot *snapshot, const char *glob, bool reset)
{
	uint64_t now;
	int error = lock_and_drain(glob, &now);

	if (error)
		return error;
	*snapshot = (struct session_snapshot){
		.running = registry.run & 1,
		.whole = !glob,
		.elapsed_ns = registry_elapsed_ns(now) - registry.zero_ns,
	};
	error = copy_scopes(snapshot, glob, now);
	if (!error && reset)
		subtract(snapshot);
	registry_unlock();
	if (error)
		session_release(snapshot);
	else
		sched_getaffinity(getpid(), sizeof(cpu_set_t), &snapshot->allowed_cpus);
	return error;
}

void session_restore(const struct session_snapshot *snapshot)
{
	if (registry_lock())
		return;
	for (unsigned int i = 0; i < snapshot->nr_scopes; i++) {
		const struct scope_snapshot *copy = &snapshot->scopes[i];
		struct scope *scope = scope_find(copy->name);

		totals_merge(scope->totals, copy->totals);
		scope->hits_offset += copy->stats.hits - copy->stats.open;
		scope->zero_ns -= copy->elapsed_ns;
	}
	if (snapshot->whole)
		registry.zero_ns -= snapshot->elapsed_ns;
	registry_unlock();
}

void session_release(struct session_snapshot *snapshot)
{
	for (unsigned int i = 0; i < snapshot->nr_scopes; i++)
		free(snapshot->scopes[i].totals);
	free(snapshot->scopes);
}
