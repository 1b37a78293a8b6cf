// SPDX-License-Identifier: GPL-2.0
/* Tracepoints, which the module counts. Each is an event or a set named after its position. */
#include <stdlib.h>

#include "format/remarks.h"
#include "names/cgroup.h"
#include "stat.h"

/* sched_stat_* tracepoints carry a weight in nanoseconds, which perf adds up in place of hits. */
static bool is_weighted(const struct stat_event *event)
{
	return starts_with(event->tracepoint, "sched:sched_stat_");
}

static char *command_for(const struct stat_run *run, const struct stat_event *event)
{
	struct buffer command = {};

	buffer_printf(&command, "count %s %s=%s", event->tracepoint, event->set ? "set" : "name",
		      event->set ?: event->label);
	if (is_weighted(event))
		buffer_printf(&command, " sum=period%s", run->per_cpu ? " by=cpu rows=1" : "");
	/* To perf, system calls happen in user mode, and :k leaves out no tracepoint. */
	if (event->modifiers.exclude_kernel && !starts_with(event->tracepoint, "syscalls:"))
		buffer_printf(&command, " mode=user");
	if (event->cgroup) {
		auto_string path = cgroup_normal_path(event->cgroup);

		buffer_printf(&command, " cgroup=\"%s\"", path);
	}
	if (event->filter)
		buffer_printf(&command, " if %s", event->filter);
	return command.data;
}

static void give_label(const struct stat_run *run, struct stat_event *event)
{
	if (!event->label && !event->set)
		*(is_glob(event->tracepoint) ? &event->set : &event->label) =
			xasprintf("e%td", event - run->events.items);
}

static void add_members(struct stat_events *events, const struct stat_run *run,
			const struct stat_event *glob, const struct snapshot *snap)
{
	for_each_event(member, snap) {
		const char *number = strrchr(member->name, '~');
		auto_string name = xstrdup(member->name);
		struct stat_event *event;

		if (!member->set || strcmp(member->set, glob->set))
			continue;
		if (number && number[1] && !number[1 + strspn(number + 1, "0123456789")])
			name[number - member->name] = '\0';
		event = stat_events_copy(events, glob, name);
		event->label = xstrdup(member->name);
		event->cells = xcalloc(stat_nr_cells(run), sizeof(*event->cells));
	}
}

/* Replaces each glob over functions with an event for each one that the module has taken. */
static int expand_sets(struct stat_run *run)
{
	auto_snapshot snap = query_dump(&run->query, "");
	struct stat_events expanded = {};

	if (!snap)
		return -1;
	for_each_stat_event(event, run) {
		if (event->set && !event->label) {
			add_members(&expanded, run, event, snap);
			stat_event_release(event);
		} else {
			*APPEND(expanded.items, expanded.count) = *event;
		}
	}
	free(run->events.items);
	run->events = expanded;
	return 0;
}

int tracepoints_attach(struct stat_run *run)
{
	const char *latest_set = "";
	bool has_new_sets = false;

	run->query = (struct query){ .numeric = true };
	run->module_ops = (struct control_ops){};
	for_each_stat_event(event, run) {
		event->enabled_ns = 0;
		if (!event->tracepoint)
			continue;
		give_label(run, event);
		has_new_sets |= !event->label;
		/* In a later run of --repeat, the first member asks for its whole set. */
		if (!event->set || strcmp(event->set, latest_set))
			strings_add(&run->query.commands, command_for(run, event));
		latest_set = event->set ?: "";
	}
	if (!run->query.commands.count)
		return 0;
	if (query_attach(&run->query, &run->measure))
		return -1;
	run->module_ops = run->measure.ops;
	return has_new_sets ? expand_sets(run) : 0;
}

static void keep_time(struct stat_event *event, bool on)
{
	uint64_t now = monotonic_ns();

	if (event->enabled_since_ns)
		event->enabled_ns += now - event->enabled_since_ns;
	event->enabled_since_ns = on ? now : 0;
}

int tracepoints_enable(struct stat_run *run, bool on, struct stat_event *only)
{
	const struct control_ops *ops = &run->module_ops;

	if (!ops->enable)
		return 0;
	for (size_t i = 0; i < run->events.count; i++)
		if (run->events.items[i].tracepoint && (!only || only == &run->events.items[i]))
			keep_time(&run->events.items[i], on);
	return ops->enable(ops->context, on, only ? only->label : NULL) ? -1 : 0;
}

/* Adds @amount to the line of @cpu, or without -A to the event's only line. */
static void add_amount(const struct stat_run *run, struct stat_event *event, __int128 cpu,
		       uint64_t amount)
{
	for (size_t i = 0; i < stat_nr_cells(run); i++)
		if (!run->per_cpu || run->cpus[i] == cpu)
			event->cells[i].now.value += amount;
}

static void keep_text(char **kept, const char *text)
{
	if (!text)
		return;
	free(*kept);
	*kept = xstrdup(text);
}

static void take_event(const struct stat_run *run, struct stat_event *event,
		       const struct snap_event *counted)
{
	uint64_t time_ns;

	keep_time(event, event->enabled_since_ns);
	time_ns = event->enabled_ns * (run->per_cpu ? 1 : run->nr_cpus ?: 1);
	for (size_t i = 0; i < stat_nr_cells(run); i++)
		event->cells[i].now = (struct counter_value){ 0, time_ns, time_ns };
	if (is_weighted(event)) {
		for_each_value(row, counted->rows, counted->nr_values ? counted->nr_rows : 0)
			add_amount(run, event, row->keys && run->per_cpu ? row->keys[0].number : -1,
				   row->values[0].sum);
	} else if (run->per_cpu) {
		for_each_item(cpu, counted->cpus, counted->nr_cpus)
			add_amount(run, event, cpu->cpu, cpu->count);
	} else {
		add_amount(run, event, -1, counted->count);
	}
	event->dropped = snap_event_lost(counted) + counted->missed + counted->unfollowed;
	keep_text(&event->error, counted->error);
	keep_text(&event->note, counted->note);
	warn_of_notice(counted, event->name);
}

/* Totals are read and never reset, so the intervals between them add up. */
int tracepoints_read(struct stat_run *run)
{
	auto_snapshot snap = NULL;

	if (!run->module_ops.enable)
		return 0;
	snap = query_dump(&run->query, "");
	if (!snap)
		return -1;
	for_each_stat_event(event, run) {
		const struct snap_event *counted = snapshot_find(snap, event->label ?: "");

		if (counted)
			take_event(run, event, counted);
	}
	return 0;
}
