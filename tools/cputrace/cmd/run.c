// SPDX-License-Identifier: GPL-2.0
/* `cputrace run`: commands in a private session, for the length of a measurement. */

#include "live/run.h"
#include "subcommand.h"

struct run_command {
	struct query query;
	struct measure_options measure;
	struct output_options output;
	bool has_top;
};

static int take_option(void *context, int code, char **argv)
{
	struct run_command *run = context;

	run->query.numeric |= code == OPT_NUMERIC;
	run->has_top |= code == OPT_TOP;
	switch (code) {
	case OPT_OPEN:
		strings_add(&run->query.hints.open, xstrdup("*"));
		return 0;
	case OPT_OPERAND:
		return query_add(&run->query, optarg);
	case OPT_FILE:
		return query_add_file(&run->query, optarg);
	case OPT_END:
		return run->query.commands.count ? 0 : fail("there are no commands to run");
	default:
		return measure_option(&run->measure, code, argv) ?:
		       output_option(&run->output, code);
	}
}

/* What the user chose stands. A program gets one total, and a file for a tool all rows. */
static void follow_hints(struct run_command *run)
{
	const struct script_hints *hints = &run->query.hints;

	if (!run->measure.interval_ns && !run->measure.program)
		run->measure.interval_ns = hints->interval_ns;
	if (!run->has_top && output_format_of(&run->output) == FORMAT_TEXT)
		run->output.top = hints->top;
	run->output.sort = run->output.sort ?: hints->sort;
	run->output.summaries = hints->summaries;
	run->measure.all |= hints->nr_machine_wide == run->query.commands.count;
}

int cmd_run(int argc, char **argv)
{
	struct run_command run = {};
	int status;

	argc = measure_split_program(&run.measure, argc, argv);
	status = parse_options(&usage_run, OPERANDS_IN_ORDER, argc, argv, take_option, &run);
	if (status == OPTIONS_OK) {
		follow_hints(&run);
		status = run_query(&run.query, &run.measure, &run.output, NULL);
	}
	query_release(&run.query);
	return status;
}
