// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "lang/command.h"
#include "profile/tracker.h"
#include "query.h"
#include "send.h"

static void add_ids(struct strings *tasks, const char *option, const char *list)
{
	for_each_word(id, list ?: "", ",")
		strings_add(tasks, xasprintf("%s=%ld", option, strtol(id, NULL, 10)));
}

static void list_tasks(struct strings *tasks, const struct measure *measure)
{
	const struct measure_options *options = &measure->options;

	if (measure_follows_program(options))
		strings_add(tasks, xasprintf("pid=%d%s", measure->pid,
					     measure_starts_on_exec(options) ? " on_exec" : ""));
	add_ids(tasks, "pid", options->pids);
	add_ids(tasks, "tid", options->tids);
	strings_sort(tasks);
}

static int open_session(struct query *query, const struct rewrite_target *target)
{
	struct device *device = &query->sessions[query->nr_sessions++];
	struct plan plan = {};
	bool failed = plan_make(&plan, query->names, &query->commands, target) ||
		      device_open(device, DEVICE_PRIVATE) || device_send(device, "stop\n") ||
		      plan_send(&plan, device, NULL);

	if (!failed && !target->repeats)
		plan_report_skipped(&plan);
	query->streams |= plan.has_timestamps;
	query->has_user_stacks |= plan.has_user_stacks;
	plan_release(&plan);
	return failed ? -1 : 0;
}

static int enable_events(void *context, bool on, const char *name)
{
	struct query *query = context;
	const char *verb = on ? "start" : "stop";
	auto_string command = name ? xasprintf("%s \"%s\"\n", verb, name) :
				     xasprintf("%s\n", verb);
	int result = 1;

	for (size_t i = 0; i < query->nr_sessions && result >= 0; i++) {
		int err = device_try(&query->sessions[i], command);

		if (!err)
			result = 0;
		else if (!name || (err != -ENOENT && err != -EINVAL))
			result = device_explain(&query->sessions[i], err);
	}
	return result;
}

static void list_events(void *context)
{
	struct query *query = context;
	auto_snapshot snap = device_dump(&query->sessions[0], "");

	for (size_t i = 0; snap && i < snap->nr_events; i++) {
		put_text(stderr, snap->events[i]->name);
		fputc('\n', stderr);
	}
}

bool query_has_logs(const struct query *query)
{
	struct cpt_command command;
	struct cpt_error error;

	for_each_string(text, &query->commands)
		if (!cpt_command_parse(&command, cpt_span_of(text), &error) &&
		    command.verb == CPT_VERB_ADD && command.request.is_log)
			return true;
	return false;
}

int query_attach(struct query *query, struct measure *measure)
{
	struct rewrite_target target = {
		.cgroup = measure->options.cgroup,
		.cpus = measure->options.cpus,
		.reader = getpid(),
		.takes_sets = module_takes_sets,
	};
	auto_strings tasks = {};
	int err;

	if (!query->commands.count)
		return fail("there are no commands to run");
	list_tasks(&tasks, measure);
	if (query->hints.machine_wide && (tasks.count || target.cgroup))
		print_warning("%s counts what interrupts and kernel threads do for others, and with a target misses much of it; add a filter instead",
			      query->hints.machine_wide);
	query->names = names_new();
	/* A module without sets has no .usym either. */
	if (query->widens_func && !query->numeric && module_takes_sets())
		names_widen_func(query->names);
	query->sessions = xcalloc(tasks.count ?: 1, sizeof(*query->sessions));
	do {
		target.task = tasks.count ? tasks.items[query->nr_sessions] : NULL;
		if (measure_follows_program(&measure->options))
			target.files.program = measure->options.program[0];
		else if (target.task)
			target.files.pid = strtol(strchr(target.task, '=') + 1, NULL, 10);
		target.repeats = query->nr_sessions;
		err = open_session(query, &target);
	} while (!err && query->nr_sessions < tasks.count);
	if (!err && !query->numeric)
		names_follow_processes(query->names);
	measure->ops = (struct control_ops){ enable_events, list_events, query };
	return err;
}

static struct snapshot *dump_sessions(struct query *query, const char *words)
{
	auto_snapshot snap = device_dump(&query->sessions[0], words);

	for (size_t i = 1; i < query->nr_sessions && snap; i++) {
		auto_snapshot more = device_dump(&query->sessions[i], words);

		if (!more || snapshot_merge(snap, more, SNAP_MERGE_BESIDE))
			return NULL;
	}
	return no_free_ptr(snap);
}

static bool is_shown_open(const struct query *query, const struct snap_event *event)
{
	for_each_string(glob, &query->hints.open)
		if (!fnmatch(glob, event->name, 0) || !strcmp(glob, event->name))
			return event->scope && !event->log;
	return false;
}

/* Takes over @ended. */
static struct snapshot *with_open_scopes(struct query *query, struct snapshot *ended)
{
	auto_snapshot open = dump_sessions(query, "open"), old = ended;
	struct snapshot *snap;

	if (!open)
		return NULL;
	snap = snapshot_new();
	snap->running = old->running;
	snap->elapsed_ns = old->elapsed_ns;
	for_each_event(event, old) {
		struct snap_event *shown = is_shown_open(query, event) ?
					   snapshot_find(open, event->name) : NULL;

		/* After a reset, only the first dump has the losses of the interval. */
		if (shown) {
			shown->nr_lost = 0;
			shown->missed = event->missed;
			for_each_item(loss, event->lost, event->nr_lost)
				snap_event_add_lost(shown, loss->reason, loss->count);
		}
		snapshot_merge_event(snap, shown ?: event, SNAP_MERGE_BESIDE);
	}
	return snap;
}

struct snapshot *query_dump(struct query *query, const char *words)
{
	auto_snapshot snap = dump_sessions(query, words);

	if (snap && query->hints.open.count)
		snap = with_open_scopes(query, snap);
	if (snap && !query->numeric)
		names_apply(query->names, snap);
	return no_free_ptr(snap);
}

void query_prepare_drains(struct query *query)
{
	if (!query->numeric && query->has_user_stacks && !query->tracker)
		query->tracker = tracker_start(-1);
}

int query_drain(struct query *query, struct totals *totals)
{
	auto_snapshot interval = query_dump(query, "reset");

	if (!interval)
		return -1;
	query_prepare_drains(query);
	if (!query->numeric)
		tracker_name_stacks(query->tracker, interval);
	return totals_add(totals, interval, monotonic_ns());
}

void query_release(struct query *query)
{
	for (size_t i = 0; i < query->nr_sessions; i++)
		device_close(&query->sessions[i]);
	free(query->sessions);
	tracker_stop(query->tracker);
	names_free(query->names);
	strings_release(&query->commands);
	script_hints_release(&query->hints);
	*query = (struct query){};
}
