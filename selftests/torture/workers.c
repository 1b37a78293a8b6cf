// SPDX-License-Identifier: GPL-2.0
/* What runs side by side. Any of it can be killed at any moment. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "load.h"
#include "session.h"
#include "snapshot.h"
#include "torture.h"

/* Unlike pin(), this does not mind a CPU that has just gone offline. */
static void wander(unsigned int *seed)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(random_below(seed, sysconf(_SC_NPROCESSORS_CONF)), &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static enum load_context random_interrupt(unsigned int *seed)
{
	return HAVE_NMI && random_below(seed, 2) ? LOAD_NMI : LOAD_IRQ;
}

void flood(unsigned int *seed)
{
	struct load_request request = { .step = 1 };

	request.action = random_below(seed, LOAD_ACTIONS);
	request.count = 1 + random_below(seed, 40);
	/* Few keys, so that every context meets the others on them. */
	request.keys = 1 << random_below(seed, 2) * random_below(seed, 9);
	request.value = (int)random_below(seed, 2000) - 1000;
	request.depth = random_below(seed, 4);
	switch (random_below(seed, 8)) {
	case 0:
		request.context = LOAD_SOFTIRQ;
		break;
	case 1:
		request.context = random_interrupt(seed);
		break;
	case 2:
		request.interrupt = random_interrupt(seed);
		break;
	case 3:
		request.count = 2;
		request.sleep_us = 500;
		request.hop = true;
		break;
	case 4:
	case 5:
		request.noise = random_interrupt(seed);
	}
	wander(seed);
	record(HITS, run_request(&request));
	emit_text(format("%*u", random_below(seed, 400), random_below(seed, 9)));
	user_function(request.value);
	/* A debug kernel under emulation would otherwise leave the commands no time. */
	sleep_ms(5);
}

void churn_tasks(unsigned int *seed)
{
	const char *const program[] = { "true", NULL };
	pid_t child = fork_child();

	if (!child) {
		run(LOAD_BEGIN, 2);
		run(LOAD_CALL, 1, .gate = true);
		_exit(0);
	}
	join_cgroup(format(CGROUP "/%d", random_below(seed, 2)));
	fork_storm(3);
	fail_to_close(3);
	if (!random_below(seed, 8))
		run_program(program);
	kill_child(child);
	sleep_ms(100);
}

void churn_cpus(unsigned int *seed)
{
	int cpu = 1 + random_below(seed, cpus_present() - 1);

	sleep_ms(1000 + random_below(seed, 3000));
	set_cpu(cpu, false);
	sleep_ms(random_below(seed, 500));
	set_cpu(cpu, true);
	record(HOTPLUGS, 1);
}

void churn_plug(unsigned int *seed)
{
	static const char *const ways[] = { "init_hits=20 exit_hits=20", "init_hits=5 fail=1" };

	/* The perf tap pins the module, so either step may be refused. */
	if (!try_load_module("ctplug", PICK(seed, ways))) {
		for (int i = random_below(seed, 20); i; i--) {
			plug_hits(10);
			sleep_ms(20);
		}
	}
	record(PLUGS, !try_unload_module("ctplug"));
	if (!try_load_module("cttwin", ""))
		unload_module("cttwin");
	sleep_ms(200);
}

static bool send_command(int session, const char *line)
{
	int err = try_command(session, line);
	const char *text = reply(session);

	if (err && (strncmp(text, "error: ", 7) || occurrences(text, "\n") != 3))
		fail("a refusal without its reason: %s", strerror(err));
	if (err && getenv("TORTURE_VERBOSE"))
		note("%s", text);
	return !err;
}

static void use_session(int session, unsigned int *seed)
{
	static const char *const dumps[] = { "", "reset", "reset", "open" };

	for (int step = 0, steps = 6 + random_below(seed, 30); step < steps; step++) {
		unsigned int choice = step < 2 ? 0 : random_below(seed, 10);

		if (choice < 4) {
			record(send_command(session, random_event(seed)) ? ADDED : REFUSED, 1);
		} else if (choice < 7) {
			record(STEERED, send_command(session, random_steering(seed)));
		} else {
			json_decref(dump(session, PICK(seed, dumps)));
			record(DUMPED, 1);
		}
		sleep_ms(random_below(seed, 30));
	}
}

void use_private_session(unsigned int *seed)
{
	int session = open_private();

	use_session(session, seed);
	if (random_below(seed, 2))
		json_decref(finish(session));
	close(session);
}

void use_shared_session(unsigned int *seed)
{
	int session = random_below(seed, 2) ? open_shared() : session_with("session shared");

	use_session(session, seed);
	if (random_below(seed, 2))
		try_command(session, "remove *");
	close(session);
}

void kill_a_client(unsigned int *seed)
{
	unsigned int own_seed = random_below(seed, 1 << 24);
	pid_t client = fork_child();

	if (!client)
		for (;;)
			(own_seed & 1 ? use_private_session : use_shared_session)(&own_seed);
	sleep_ms(random_below(seed, 2000));
	kill_child(client);
	record(KILLED, 1);
}

void read_files(unsigned int *seed)
{
	static const char *const files[] = { "profile", "profile.json", "control", "errors" };
	const char *file = PICK(seed, files);
	int fd = open(format(DEBUGFS "%s", file), O_RDONLY);
	const char *text;

	sleep_ms(random_below(seed, 100));
	/* This worker also runs while the module goes. */
	if (fd < 0 && errno != ENOENT && errno != ENODEV && errno != ENXIO && errno != EIO)
		must(fd, file);
	if (fd < 0)
		return;
	text = read_all(fd);
	close(fd);
	remember_command(file);
	remember_reply(text);
	if (has(file, "json"))
		json_decref(parse_snapshot(text, false));
	record(READ, 1);
	sleep_ms(50);
}

/* Whatever the other workers do, a session of its own must stay exact. */
void audit(unsigned int *seed)
{
	static const char *const names[] = { "plain", "keyed", "pair" };
	long long seen[COUNT_OF(names)] = {}, made = 0;
	int session = open_private();
	/* The floods never make these keys. */
	int err = try_command(session,
			      format("count " OTHER " name=plain if $arg1:u64 >= 1000\n"
				     "count " OTHER " name=keyed tid=%d by=stack rows=4 "
				     "if $arg1:u64 >= 1000\n"
				     "scope " PAIR " name=pair tid=%d rows=1 max_open=64 "
				     "if $arg1:u64 >= 1000", gettid(), gettid()));

	if (err && err != ENOMEM)
		fail("the audit's events were refused: %s", reply(session));
	for (int round = 0; !err && round < 5; round++) {
		json_t *snapshot;

		wander(seed);
		made += run(LOAD_OTHER, 20, .key = 1000);
		run(LOAD_PAIR, 20, .key = 1000);
		snapshot = dump(session, "reset");
		for (int i = 0; i < COUNT_OF(names); i++) {
			const json_t *audited = event(snapshot, names[i]);

			/* Others' hits may be among the lost, but never among the counted. */
			seen[i] += count(audited);
			if (seen[i] > made || seen[i] + lost_in_all(audited) < made)
				fail("%s has %lld hits of %lld", names[i], seen[i], made);
			seen[i] = made;
		}
		json_decref(snapshot);
		record(AUDITED, 1);
	}
	close(session);
	sleep_ms(200);
}
