// SPDX-License-Identifier: GPL-2.0
/* `cputrace report`: the questions of a live session, asked of perf recordings. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/script.h"
#include "report/describe.h"
#include "report/jobs.h"
#include "report/overhead.h"
#include "overview_options.h"
#include "report/query.h"
#include "report/time_range.h"
#include "subcommand.h"

#define THREADS_MAX 1024
/* For about 8 million samples. Streams that find no room are decompressed twice. */
#define SAMPLE_CACHE_BUDGET (96 << 20)

struct report {
	struct strings paths, commands;
	struct output_options output;
	struct overview_options overview;
	struct symbol_search search;
	struct time_range time;
	bool has_time, has_commands, numeric, header, header_only, stats, dump;
	char *default_cache;

	struct inputs inputs;
	struct report_query query;
	struct output out;
};

static int take_path(const char *option, bool directory, const char **path)
{
	struct stat status;

	*path = optarg;
	if (stat(optarg, &status) || access(optarg, R_OK))
		return fail("%s: cannot read %s: %m", option, optarg);
	if (S_ISDIR(status.st_mode) != directory)
		return fail("%s takes a %s, which %s is not", option, directory ? "folder" : "file",
			    optarg);
	return 0;
}

static int take_input(struct report *report)
{
	for (size_t i = 0; i < report->paths.count; i++) {
		if (!strcmp(optarg, "-") && !strcmp(report->paths.items[i], "-"))
			return fail("standard input can be read only once");
	}
	strings_add(&report->paths, xstrdup(optarg));
	return 0;
}

static bool draws_stacks(enum output_format format)
{
	return format == FORMAT_FOLDED || format == FORMAT_SVG || format == FORMAT_PPROF;
}

static int shape_overview(struct report *report)
{
	enum output_format format = output_format_of(&report->output);
	struct overview_options *options = &report->overview;

	if (overview_parse_sort(options, &report->output, "period", "comm,dso,sym"))
		return -1;
	options->keeps_stacks = options->graph || draws_stacks(format);
	options->children &= format == FORMAT_TEXT;
	/* -A adds the CPUs to a table of counts; this table gets them as a column. */
	if (report->output.per_cpu && format == FORMAT_TEXT &&
	    !overview_has_column(options, COLUMN_CPU)) {
		memmove(options->columns + 1, options->columns,
			options->nr_columns++ * sizeof(*options->columns));
		options->columns[0] = COLUMN_CPU;
	}
	return 0;
}

static int check_options(struct report *report)
{
	if (report->has_commands && !report->commands.count)
		return fail("there are no commands to run");
	if ((report->dump || report->stats || report->header_only) &&
	    (report->has_commands || output_format_of(&report->output) != FORMAT_TEXT))
		return fail("-D, --stats and --header-only take no commands, and print only text");
	if (report->has_commands && report->overview.graph)
		return fail("-g is for the overhead by function; a command takes by=stack");
	return report->has_commands ? 0 : shape_overview(report);
}

static int take_option(void *context, int code, char **argv)
{
	struct report *report = context;
	uint64_t threads;

	report->numeric |= code == OPT_NUMERIC;
	report->dump |= code == OPT_DUMP_RAW_TRACE;
	report->header |= code == OPT_HEADER;
	report->header_only |= code == OPT_HEADER_ONLY;
	report->stats |= code == OPT_STATS;
	switch (code) {
	case OPT_OPERAND:
	case OPT_FILE:
		report->has_commands = true;
		return (code == OPT_FILE ? script_add_file : script_add)(&report->commands, NULL,
									 optarg);
	case OPT_INPUT:
		return take_input(report);
	case OPT_JOBS:
		if (parse_number("--jobs", optarg, 1, THREADS_MAX, &threads))
			return -1;
		report->inputs.nr_threads = threads;
		return 0;
	case OPT_TIME:
		report->has_time = true;
		return time_range_parse(&report->time, optarg);
	case OPT_KALLSYMS:
		return take_path("--kallsyms", false, &report->search.kallsyms);
	case OPT_SYMFS:
		return take_path("--symfs", true, &report->search.symfs);
	case OPT_BUILDID_DIR:
		return take_path("--buildid-dir", true, &report->search.cache);
	case OPT_END:
		if (argv[optind])
			return fail("report runs no program; record '%s' with `perf record` first",
				    argv[optind]);
		return check_options(report);
	default:
		return overview_option(&report->overview, code, argv) ?:
		       output_option(&report->output, code);
	}
}

static void set_defaults(struct report *report)
{
	struct stat standard;

	if (!report->paths.count) {
		bool piped = access("perf.data", F_OK) && !fstat(STDIN_FILENO, &standard) &&
			     S_ISFIFO(standard.st_mode);

		strings_add(&report->paths, xstrdup(piped ? "-" : "perf.data"));
	}
	if (!report->inputs.nr_threads)
		report->inputs.nr_threads = jobs_default_threads();
	if (!report->search.cache)
		report->search.cache = getenv("PERF_BUILDID_DIR");
	if (!report->search.cache && getenv("HOME")) {
		report->default_cache = xasprintf("%s/.debug", getenv("HOME"));
		report->search.cache = report->default_cache;
	}
}

static int print_overhead(struct report *report)
{
	enum output_format format = output_format_of(&report->output);
	const char *order = report->output.sort ?: "";
	/*
	 * Flame graphs weigh stacks by their samples unless --sort says period; tables by period.
	 */
	bool flames = format == FORMAT_FOLDED || format == FORMAT_SVG;
	bool by_period = flames ? !strcmp(order, "period") : !!strcmp(order, "count");
	struct overview overview;
	struct snapshot *snap;
	int err = 0;

	for_each_item(input, report->inputs.list, report->inputs.count)
		if (overview_has_column(&report->overview, COLUMN_CPU) &&
		    !(input_events(input)->list[0].sample_type & PERF_SAMPLE_CPU))
			print_warning("%s does not say the CPU; record with --sample-cpu",
				      input->recording.name);
	overview_init(&overview, &report->overview);
	snap = overhead_count(&overview, &report->inputs, by_period);
	if (format == FORMAT_TEXT)
		overview_print(&overview, snap, &report->out.file);
	else
		overview_to_rows(&overview, snap, by_period);
	overview_release(&overview);
	if (format != FORMAT_TEXT)
		err = output_snapshot(&report->out, snap);
	snapshot_free(snap);
	return err;
}

static int print_answers(struct report *report)
{
	if (report_query_bind(&report->query, &report->inputs) ||
	    report_query_answer(&report->query, &report->out, report->numeric))
		return -1;
	return output_snapshot(&report->out, report->query.snap);
}

static void describe_each(const struct report *report,
			  void (*describe)(const struct input *input, FILE *stream))
{
	bool text = output_format_of(&report->output) == FORMAT_TEXT;

	for (size_t i = 0; i < report->inputs.count; i++)
		describe(&report->inputs.list[i], text ? report->out.file.stream : stderr);
}

static int print_report(struct report *report)
{
	int err;

	if (report->header || report->header_only)
		describe_each(report, describe_header);
	if (report->header_only)
		return 0;
	if (!report->has_commands && !report->dump && !report->stats &&
	    !overhead_needs_callers(&report->overview))
		report->inputs.cache_budget = SAMPLE_CACHE_BUDGET;
	/* Of two names for one kernel function, the module shows the first and perf the last. */
	inputs_prescan(&report->inputs, &report->search,
		       report->has_commands ? ALIAS_FIRST : ALIAS_LAST);
	if (report->dump)
		describe_each(report, describe_records);
	if (report->stats)
		describe_each(report, describe_stats);
	if (report->dump || report->stats)
		return 0;
	if (report->has_time && time_range_apply(&report->time, &report->inputs))
		return -1;
	err = report->has_commands ? print_answers(report) : print_overhead(report);
	inputs_warn_at_end(&report->inputs);
	return err;
}

static int refuse_overwriting(const struct report *report)
{
	struct stat output, input;

	if (!report->output.path || stat(report->output.path, &output) || !S_ISREG(output.st_mode))
		return 0;
	for_each_item(each, report->inputs.list, report->inputs.count)
		for_each_item(stream, each->recording.streams, each->recording.nr_streams)
			if (!fstat(stream->fd, &input) &&
			    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
				return fail("-o would replace the recording %s; name another file",
					    report->output.path);
	return 0;
}

/* Recordings are mapped, so one that is truncated while it is read raises SIGBUS. */
static void report_lost_file(int number)
{
	static const char message[] =
		"cputrace: a recording shrank or became unreadable while it was being read\n";

	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(EXIT_FAILURE);
}

/* Perf adds up the waits of a stack in one sample, so the number of samples says nothing. */
static void weigh_waits_by_time(struct report *report)
{
	for_each_item(input, report->inputs.list, report->inputs.count)
		for_each_item(event, input_events(input)->list, input_events(input)->count)
			if (event->off_cpu && !report->has_commands && !report->output.sort)
				report->output.sort = "period";
}

static int run_report(struct report *report)
{
	set_defaults(report);
	raise_file_limit();
	signal(SIGBUS, report_lost_file);
	if (report_query_parse(&report->query, &report->commands, &report->output) ||
	    inputs_open(&report->inputs, &report->paths) || refuse_overwriting(report))
		return EXIT_FAILURE;
	weigh_waits_by_time(report);
	return output_open(&report->out, &report->output) || print_report(report) ||
	       output_close(&report->out) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_report(int argc, char **argv)
{
	struct report report = { .overview = OVERVIEW_DEFAULTS };
	int status = parse_options(&usage_report, OPERANDS_IN_ORDER, argc, argv, take_option,
				   &report);

	if (status == OPTIONS_OK)
		status = run_report(&report);
	output_discard(&report.out);
	report_query_release(&report.query);
	inputs_close(&report.inputs);
	functions_release();
	strings_release(&report.paths);
	strings_release(&report.commands);
	free(report.default_cache);
	return status;
}
