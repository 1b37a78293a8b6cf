// SPDX-License-Identifier: GPL-2.0
/* Every tracepoint of the kernel at once. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "session.h"
#include "snapshot.h"
#include "torture.h"

/* Perf forbids sampling a few, and those of the workers' module may just have gone. */
#define REFUSALS_MAX	10

static const char *tap_of(enum deed kind)
{
	return kind == DIRECT_SWEEPS ? "direct" : kind == TYPED_SWEEPS ? "typed" : "perf";
}

/* A glob is all or nothing, and so is of use only with the direct tap. */
static int add_one_by_one(int session, enum deed kind, const char *options)
{
	char *names = repeat(read_file(TRACEFS "available_events"), 1), *rest;
	int added = 0, refusals = 0;

	for (char *name = strtok_r(names, "\n", &rest); name; name = strtok_r(NULL, "\n", &rest)) {
		const char *line = format("count %s tap=%s %s", name, tap_of(kind), options);
		int err;

		progress(line);
		err = try_command(session, line);
		added += !err;
		if (err && (kind != TYPED_SWEEPS || err != EOPNOTSUPP) && ++refusals > REFUSALS_MAX)
			fail("too many tracepoints were refused: %s", reply(session));
	}
	free(names);
	return added;
}

static int add_all(int session, enum deed kind, const char *options)
{
	const char *line = format("count *:* %s", options);
	int err, tries = 3;

	if (kind != DIRECT_SWEEPS)
		return add_one_by_one(session, kind, options);
	/* An event that goes meanwhile fails the whole glob. */
	do {
		progress(line);
		err = try_command(session, line);
	} while (err && --tries);
	if (err)
		fail("'%s' was refused: %s", line, reply(session));
	return occurrences(read_file(TRACEFS "available_events"), "\n") - REFUSALS_MAX;
}

/* Returns how many of the events have counted something. */
static int check_snapshot(int session, const char *arguments, int least_events)
{
	const json_t *item;
	json_t *snapshot;
	int busy = 0;
	size_t i;

	progress("dumping every tracepoint");
	snapshot = dump(session, arguments);
	if (length(snapshot, "events") < least_events)
		fail("%d events of %d are there", length(snapshot, "events"), least_events);
	json_array_foreach(lookup(snapshot, "events"), i, item) {
		busy += count(item) > 0;
		record(HITS_SEEN, count(item));
	}
	json_decref(snapshot);
	record(SNAPSHOTS, 1);
	if (!busy)
		fail("no tracepoint has counted anything");
	return busy;
}

static void run_for_a_while(int session)
{
	progress("counting on every tracepoint");
	command(session, "start");
	sleep_ms(3000);
}

/* In parts, since the watchdog cannot see progress inside one command. A few are left. */
static void remove_most(int session)
{
	progress("removing the keyed events");
	command(session, "remove *~2");
	for (char last = 'a'; last < 'x'; last++) {
		const char *line = format("remove *%c", last);
		int err;

		progress(line);
		err = try_command(session, line);
		if (err && err != ENOENT)
			fail("'%s' was refused: %s", line, reply(session));
	}
}

void sweep(enum deed kind, unsigned int *seed)
{
	static const char *const keys[] = {
		"by=CPU rows=2", "by=task.comm rows=2", "by=task.pid sum=task.uid rows=2",
		"by=timestamp.log2 rows=2",
	};
	const char *key = PICK(seed, keys);
	long long since = now_ns(), counted;
	int session = session_with("stop");
	int events = add_all(session, kind, ""), busy;

	run_for_a_while(session);
	check_snapshot(session, "reset", events);
	command(session, "stop");

	events += add_all(session, kind, key);
	run_for_a_while(session);
	replug_a_cpu(seed);
	command(session, "stop");
	busy = check_snapshot(session, "", events);

	counted = now_ns();
	remove_most(session);
	close(session);
	record(kind, 1);
	note("every tracepoint on the %s tap, plain and %s: %d events or more, %d hit; "
	     "%lld s, and %lld s to remove",
	     tap_of(kind), key, events, busy, (counted - since) / SECOND,
	     (now_ns() - counted) / SECOND);
}
