// SPDX-License-Identifier: GPL-2.0
/* `cputrace profile`: where time goes, on the CPU or off it, by function and by stack. */
#include <inttypes.h>
#include <stdlib.h>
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

static const char help[] =
	"Usage: cputrace profile [OPTION...] [-- PROGRAM [ARGUMENT...]]\n\n"
	"Sample kernel and user stacks while PROGRAM runs, for a time, or until Ctrl-C.\n"
	"PROGRAM and its children are the target, unless another is given. User stacks\n"
	"need frame pointers. --sort takes the columns, of comm, pid, tid, cpu and sym.\n\n"
	"  -F, --freq HZ         samples a second on each CPU (997)\n"
	"  -e, --event EVENT     sample cycles, cache-misses or the like (cpu-clock)\n"
	"  -c, --count N         take a sample every N events instead\n"
	"      --off-cpu         measure the time that tasks wait, in place of sampling\n"
	"      --idle            keep the samples of idle CPUs\n"
	"      --filter FILTER   such as 'comm == \"nginx\"' or 'time_ns > 1000000'\n"
	"      --rows N          room for the stacks of one second, on each CPU\n"
	MEASURE_HELP
	OVERVIEW_HELP
	OUTPUT_HELP
	"\nExamples:\n"
	"  cputrace profile -- ./bench\n"
	"  cputrace profile -o flame.svg -- make\n"
	"  cputrace profile -a -d 30 -F 99 --format pprof -o cpu.pb.gz\n"
	"  cputrace profile --off-cpu -p 1234 -g callee\n"
	"  cputrace profile -D -1 --control -- ./bench\n";

enum { OPTION_OFF_CPU = 0x100, OPTION_IDLE, OPTION_FILTER, OPTION_ROWS };

static const struct option long_options[] = {
	{ "freq", required_argument, NULL, 'F' },
	{ "event", required_argument, NULL, 'e' },
	{ "count", required_argument, NULL, 'c' },
	{ "off-cpu", no_argument, NULL, OPTION_OFF_CPU },
	{ "idle", no_argument, NULL, OPTION_IDLE },
	{ "filter", required_argument, NULL, OPTION_FILTER },
	{ "rows", required_argument, NULL, OPTION_ROWS },
	{ "help", no_argument, NULL, 'h' },
	MEASURE_LONG_OPTIONS,
	OVERVIEW_LONG_OPTIONS,
	OUTPUT_LONG_OPTIONS,
	{}
};

struct profile {
	struct measure_options measure;
	struct output_options output;
	struct overview_options overview;
	const char *event, *filter;
	uint64_t hz, period, rows;
	bool off_cpu, idle, wants_help;
	char *order;
};

static int take_option(struct profile *profile, int code, char **argv)
{
	switch (code) {
	case OPTION_OPERAND:
		return fail("put -- before the program: cputrace profile -- %s", optarg);
	case 'F':
		return parse_number("--freq", optarg, 1, CPT_HZ_MAX, &profile->hz);
	case 'c':
		return parse_number("--count", optarg, 1, INT64_MAX, &profile->period);
	case OPTION_ROWS:
		return parse_number("--rows", optarg, 1, CPT_ROWS_MAX, &profile->rows);
	case 'e':
		profile->event = optarg;
		return strpbrk(optarg, " \t\r\n,") ? fail("--event takes one event") : 0;
	case OPTION_FILTER:
		profile->filter = optarg;
		return strpbrk(optarg, "\r\n") ? fail("--filter takes one line") : 0;
	case OPTION_OFF_CPU:
		profile->off_cpu = true;
		return 0;
	case OPTION_IDLE:
		profile->idle = true;
		return 0;
	case 'h':
		profile->wants_help = true;
		return 0;
	default:
		return (measure_option(&profile->measure, code, argv) ?:
			overview_option(&profile->overview, code, argv) ?:
			output_option(&profile->output, code, optarg)) > 0 ? 0 : -1;
	}
}

static int shape_overview(struct profile *profile)
{
	struct overview_options *options = &profile->overview;
	char *none;

	if (overview_parse_sort(options, profile->output.sort ?: "",
				profile->off_cpu ? "count, time_ns" : "count", &profile->order))
		return -1;
	if (overview_has_column(options, COLUMN_DSO))
		return fail("a live profile has no dso; `cputrace report` has");
	if (!options->nr_columns)
		overview_parse_sort(options, profile->output.per_cpu ? "cpu,comm,sym" : "comm,sym",
				    "", &none);
	profile->output.sort = profile->order;
	options->top = profile->output.top;
	options->keeps_stacks = options->graph;
	options->weighs_time = profile->off_cpu && strcmp(profile->order ?: "", "count");
	return 0;
}

static int parse_options(struct profile *profile, int argc, char **argv)
{
	int code;

	argc = measure_split_program(&profile->measure, argc, argv);
	while ((code = getopt_long(argc, argv, "-F:e:c:h" MEASURE_SHORT_OPTIONS
				   OVERVIEW_SHORT_OPTIONS OUTPUT_SHORT_OPTIONS, long_options,
				   NULL)) != -1) {
		if (take_option(profile, code, argv))
			return -1;
	}
	if (profile->hz && profile->period)
		return fail("give --freq or --count, not both");
	if (profile->off_cpu && (profile->hz || profile->period || profile->event))
		return fail("--off-cpu measures every wait, so it takes no -F, -c or -e");
	return shape_overview(profile);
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
		rows = hz * ROWS_PER_HZ > CPT_ROWS_DEFAULT ? hz * ROWS_PER_HZ : CPT_ROWS_DEFAULT;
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

	for (size_t i = 0; i < snap->nr_events; i++) {
		const struct snap_event *event = snap->events[i];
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

static int run_profile(struct profile *profile)
{
	const struct run_extras extras = { DRAIN_NS, write_profile, profile };
	struct query query = { 0 };

	strings_add(&query.commands, make_command(profile));
	return run_query(&query, &profile->measure, &profile->output, &extras);
}

int cmd_profile(int argc, char **argv)
{
	struct profile profile = { .overview = OVERVIEW_DEFAULTS };
	int status = EXIT_SUCCESS;

	if (parse_options(&profile, argc, argv))
		status = usage_hint(argv[0]);
	else if (profile.wants_help)
		fputs(help, stdout);
	else
		status = run_profile(&profile);
	free(profile.order);
	return status;
}
