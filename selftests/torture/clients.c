// SPDX-License-Identifier: GPL-2.0
/* The users of sessions. Any of them can be killed at any moment. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "load.h"
#include "session.h"
#include "snapshot.h"
#include "torture.h"

/* Returns the reply, or NULL after a refusal. */
static const char *send_command(int session, const char *line)
{
	const char *text;
	int err;

	progress(line);
	err = try_command(session, line);
	text = reply(session);
	if (err && (strncmp(text, "error: ", 7) || occurrences(text, "\n") != 3))
		fail("'%s' was refused (%s) without a reason: %s", line, strerror(err), text);
	if (err && getenv("TORTURE_VERBOSE"))
		note("%s", text);
	record_command(line, !err);
	return err ? NULL : text;
}

/* Its rows add up to "open", so the usual invariants do not apply. */
static void check_open_rows(const char *text)
{
	/* As real numbers, because a key may need all 64 bits. */
	json_t *snapshot = json_loads(text, JSON_DECODE_INT_AS_REAL, NULL);

	if (!json_is_array(lookup(snapshot, "events")))
		fail("the open scopes are not JSON: %.2000s", text);
	json_decref(snapshot);
}

static void check_dump(const char *line, const char *text, bool is_last)
{
	bool resets = has(line, " reset ");
	json_t *snapshot;

	if (!has(line, " json ")) {
		if (!has_line(text, "^# (running|stopped)"))
			fail("'%s' has no heading: %.2000s", line, text);
	} else if (has(line, " open ")) {
		check_open_rows(text);
	} else {
		snapshot = parse_snapshot(text, resets);
		record(SNAPSHOTS, 1);
		if (resets || is_last)
			record_hits(snapshot);
		json_decref(snapshot);
	}
}

static const char *random_command(unsigned int *seed)
{
	unsigned int choice = random_below(seed, 10);

	if (choice < 4)
		return random_event(seed);
	return choice < 7 ? random_steering(seed) : random_dump(seed);
}

/* Leans towards unused features, so that even a short run reaches every feature. */
static const char *next_command(unsigned int *seed)
{
	const char *wanted = one_in(seed, 2) ? wanted_feature(seed) : NULL;
	const char *line = random_command(seed);

	for (int tries = 0; wanted && tries < 500 && fnmatch(wanted, line, 0); tries++)
		line = random_command(seed);
	return line;
}

/* Reads may end inside a record, so only those that are whole are looked at. */
static void read_log(int session)
{
	static char text[1 << 14];
	ssize_t size;

	fcntl(session, F_SETFL, O_NONBLOCK);
	if (try_command(session, "session log json"))
		return;
	size = read(session, text, sizeof(text) - 1);
	if (size < 0 && errno != EAGAIN && errno != ENOMEM)
		fail("cannot read the log: %s", strerror(errno));
	text[size < 0 ? 0 : size] = '\0';
	for (char *line = strchr(text, '\n'), *end; line && (end = strchr(line + 1, '\n'));
	     line = end) {
		json_t *record = json_loadb(line, end - line, JSON_DECODE_INT_AS_REAL, NULL);

		if (!lookup(record, "timestamp"))
			fail("a record is damaged: %.2000s", line);
		json_decref(record);
	}
}

static void use_session(int session, unsigned int *seed)
{
	for (int step = 0, steps = 6 + random_below(seed, 30); step < steps; step++) {
		char *line = repeat(step < 2 ? random_event(seed) : next_command(seed), 1);
		const char *text = send_command(session, line);

		if (text && !strncmp(line, "dump ", 5))
			check_dump(line, text, false);
		free(line);
		if (one_in(seed, 4))
			read_log(session);
		sleep_ms(random_below(seed, 30));
	}
}

/* Some of its targets and sources may have gone, and then only a part comes back. */
static void restore_shared_session(int session)
{
	int control = open_shared();
	const char *script = read_all(control);

	close(control);
	progress("restoring a copy of control");
	record(RESTORES, *script && !try_command(session, script));
}

void use_private_session(unsigned int *seed)
{
	int session = open_private();

	if (one_in(seed, 8))
		restore_shared_session(session);
	use_session(session, seed);
	if (!one_in(seed, 4)) {
		sleep_ms(300);
		command(session, "stop");
		check_dump("dump json ", ask(session, "dump json"), true);
	}
	close(session);
}

void use_shared_session(unsigned int *seed)
{
	int session = one_in(seed, 2) ? open_shared() : session_with("session shared");

	use_session(session, seed);
	if (one_in(seed, 2))
		command(session, "session shared\nremove *");
	close(session);
}

void kill_a_client(unsigned int *seed)
{
	unsigned int own_seed = random_below(seed, 1 << 24);
	worker_step *step = one_in(seed, 2) ? use_private_session : use_shared_session;
	pid_t client = fork_tied();

	if (!client)
		for (;;)
			step(&own_seed);
	sleep_ms(random_below(seed, 2000));
	kill_child(client);
	record(KILLS, 1);
}

/* For a moment it is below what is in use, or just above. */
void change_the_cap(unsigned int *seed)
{
	sleep_ms(2000 + random_below(seed, 8000));
	set_max_mb(1 + random_below(seed, 2 + (used_bytes() >> 20)));
	sleep_ms(random_below(seed, 1000));
	set_max_mb(32 << random_below(seed, 4));
	record(CAPS, 2);
}

/* Whatever the other workers do, a session of its own must stay exact. */
void audit(unsigned int *seed)
{
	static const char *const names[] = { "plain", "keyed", "pair", "growing" };
	long long seen[COUNT_OF(names)] = {}, made = 0;
	int session = open_private();
	/* The floods never make these keys. */
	int err = try_command(session,
			      format("count " OTHER " name=plain if $arg1:u64 >= 1000\n"
				     "count " OTHER " name=keyed tid=%d by=stack rows=4 "
				     "if $arg1:u64 >= 1000\n"
				     "scope " PAIR " name=pair tid=%d rows=1 max_open=64 "
				     "if $arg1:u64 >= 1000\n"
				     "count " OTHER " name=growing by=$arg1:u64 "
				     "if $arg1:u64 >= 1000",
				     gettid(), gettid()));

	if (err && err != ENOMEM)
		fail("the audit's events were refused: %s", reply(session));
	for (int round = 0; !err && round < 5; round++) {
		/* One round makes a table grow, at about the time of the reset. */
		int count_of_round = round == 2 && !board->sweeping ? 600 : 20;
		json_t *snapshot;

		wander(seed);
		made += run(LOAD_OTHER, count_of_round, .key = 1000, .keys = count_of_round);
		run(LOAD_PAIR, count_of_round, .key = 1000);
		snapshot = dump(session, "reset");
		for (int i = 0; i < COUNT_OF(names); i++) {
			const json_t *audited = event(snapshot, names[i]);

			/* Others' hits may be among the lost, but never among the counted. */
			seen[i] += count(audited);
			if (seen[i] > made || seen[i] + lost_in_all(audited) < made)
				fail("%s has %lld hits of %lld: %s", names[i], seen[i], made,
				     json_dumps(audited, 0));
			seen[i] = made;
		}
		json_decref(snapshot);
		record(AUDITS, 1);
	}
	close(session);
	sleep_ms(board->sweeping ? 5000 : 500);
}
