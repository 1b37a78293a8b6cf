// SPDX-License-Identifier: GPL-2.0
/* `cputrace run`: commands in a private session, for the length of a measurement. */

#include "live/run.h"
#include "live/script.h"
#include "subcommand.h"

struct run_command {
	struct query query;
	struct measure_options measure;
	struct output_options output;
};

static int take_option(void *context, int code, char **argv)
{
	struct run_command *run = context;

	run->query.numeric |= code == OPT_NUMERIC;
	switch (code) {
	case OPT_OPERAND:
		return script_add(&run->query.commands, optarg);
	case OPT_FILE:
		return script_add_file(&run->query.commands, optarg);
	case OPT_END:
		return run->query.commands.count ? 0 : fail("there are no commands to run");
	default:
		return measure_option(&run->measure, code, argv) ?:
		       output_option(&run->output, code);
	}
}

int cmd_run(int argc, char **argv)
{
	struct run_command run = {};
	int status;

	argc = measure_split_program(&run.measure, argc, argv);
	status = parse_options(&usage_run, OPERANDS_IN_ORDER, argc, argv, take_option, &run);
	if (status == OPTIONS_OK)
		status = run_query(&run.query, &run.measure, &run.output, NULL);
	query_release(&run.query);
	return status;
}
