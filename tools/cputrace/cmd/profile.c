// SPDX-License-Identifier: GPL-2.0
/* `cputrace profile`: where time goes, on the CPU or off it, by function and by stack. */
#include <inttypes.h>
#include <string.h>

#include "lang/bounds.h"
#include "live/run.h"
#include "overview_options.h"
#include "subcommand.h"

/* A prime, so that samples do not keep step with timers. */
#define DEFAULT_HZ	997
/*
 * The tables are emptied every second, so they need room for only that second's
 * stacks. A row's share of the room for keys is less than a deep stack takes.
 */
#define DRAIN_NS	NS_PER_SECOND
#define ROWS_PER_HZ	4
#define OFF_CPU_ROWS	8192

struct profile {
	struct measure_options measure;
	struct output_options output;
	struct overview_options overview;
	const char *event, *filter;
	uint64_t hz, period, rows;
	bool off_cpu, idle;
};

static int check_options(struct profile *profile)
{
	struct overview_options *options = &profile->overview;

	if (profile->hz && profile->period)
		return fail("give --freq or --count, not both");
	if (profile->off_cpu && (profile->hz || profile->period || profile->event))
		return fail("--off-cpu measures every wait, so it takes no -F, -c or -e");
	if (overview_parse_sort(options, &profile->output, profile->off_cpu ? "time_ns" : NULL,
				profile->output.per_cpu ? "cpu,comm,sym" : "comm,sym"))
		return -1;
	if (overview_has_column(options, COLUMN_DSO))
		return fail("a live profile has no dso; `cputrace report` has");
	options->keeps_stacks = options->graph;
	options->weighs_time = profile->off_cpu && strcmp(profile->output.sort ?: "", "count");
	return 0;
}

static int take_option(void *context, int code, char **argv)
{
	struct profile *profile = context;

	profile->off_cpu |= code == OPT_OFF_CPU;
	profile->idle |= code == OPT_IDLE;
	switch (code) {
	case OPT_OPERAND:
		return fail("put -- before the program: cputrace profile -- %s", optarg);
	case OPT_FREQ:
		return parse_number("--freq", optarg, 1, CPT_HZ_MAX, &profile->hz);
	case OPT_COUNT:
		return parse_number("--count", optarg, 1, INT64_MAX, &profile->period);
	case OPT_ROWS:
		return parse_number("--rows", optarg, 1, CPT_ROWS_MAX, &profile->rows);
	case OPT_EVENT:
		profile->event = optarg;
		return strpbrk(optarg, " \t\r\n,") ? fail("--event takes one event") : 0;
	case OPT_FILTER:
		profile->filter = optarg;
		return strpbrk(optarg, "\r\n") ? fail("--filter takes one line") : 0;
	case OPT_END:
		return check_options(profile);
	default:
		return measure_option(&profile->measure, code, argv) ?:
		       overview_option(&profile->overview, code, argv) ?:
		       output_option(&profile->output, code);
	}
}

static void add_source(struct buffer *command, const struct profile *profile)
{
	const char *event = profile->event ?: "cpu-clock", *modifier = strchrnul(event, ':');
	uint64_t hz = profile->hz ?: DEFAULT_HZ, rows = OFF_CPU_ROWS;

	if (profile->off_cpu) {
		buffer_printf(command, "scope task:offcpu name=off-cpu");
	} else if (!strcmp(modifier, ":u") || !strcmp(modifier, ":k")) {
		buffer_printf(command, "count %.*s mode=%s", (int)(modifier - event), event,
			      modifier[1] == 'u' ? "user" : "kernel");
		modifier = "";
	} else {
		buffer_printf(command, "count %s", event);
	}
	/* A tracepoint or a probe has no rate: each of its hits is counted. */
	if (profile->period) {
		buffer_printf(command, " period=%" PRIu64, profile->period);
	} else if (profile->hz || (!profile->off_cpu && !*modifier)) {
		buffer_printf(command, " hz=%" PRIu64, hz);
		rows = MAX(hz * ROWS_PER_HZ, CPT_ROWS_DEFAULT);
	}
	buffer_printf(command, " rows=%" PRIu64, profile->rows ?: rows);
}

static char *make_command(const struct profile *profile)
{
	const struct measure_options *measure = &profile->measure;
	bool busy_only = !profile->idle && !profile->off_cpu && !measure->pids && !measure->tids &&
			 !measure_follows_program(measure);
	/* A tracepoint may have a comm or a pid of its own, which is another task's. */
	const char *task = profile->event && strpbrk(profile->event, ":/") ? "task." : "";
	struct buffer command = { 0 };

	add_source(&command, profile);
	buffer_printf(&command, " by=%scomm,", task);
	for (enum column column = COLUMN_PID; column <= COLUMN_CPU; column++) {
		if (overview_has_column(&profile->overview, column))
			buffer_printf(&command, "%s%s,", task, column_names[column]);
	}
	buffer_printf(&command, "ustack,stack");
	if (busy_only && profile->filter)
		buffer_printf(&command, " if task.tid != 0 && (%s)", profile->filter);
	else if (busy_only || profile->filter)
		buffer_printf(&command, " if %s", profile->filter ?: "task.tid != 0");
	return command.data;
}

static int write_profile(struct output *out, struct snapshot *snap, void *context)
{
	const struct profile *profile = context;
	struct overview overview;

	for_each_event(event, snap) {
		const struct snap_row *other =
			snap_event_find_row(event, &(struct snap_row){ .other = true });

		if (other)
			print_warning("%.1f%% of the stacks found no room; raise --rows",
				      100.0 * other->count / event->count);
	}
	if (output_format_of(&profile->output) != FORMAT_TEXT)
		return output_snapshot(out, snap);
	overview_init(&overview, &profile->overview);
	overview_from_rows(&overview, snap);
	overview_print(&overview, snap, &out->file);
	overview_release(&overview);
	functions_release();
	return 0;
}

int cmd_profile(int argc, char **argv)
{
	struct profile profile = { .overview = OVERVIEW_DEFAULTS };
	const struct run_extras extras = { DRAIN_NS, write_profile, &profile };
	struct query query = {};
	int status;

	argc = measure_split_program(&profile.measure, argc, argv);
	status = parse_options(&usage_profile, OPERANDS_IN_ORDER, argc, argv, take_option,
			       &profile);
	if (status != OPTIONS_OK)
		return status;
	strings_add(&query.commands, make_command(&profile));
	return run_query(&query, &profile.measure, &profile.output, &extras);
}
