// SPDX-License-Identifier: GPL-2.0
/* `cputrace run`: commands in a private session, for the length of a measurement. */
#include <stdlib.h>

#include "live/run.h"
#include "subcommand.h"

static const char help[] =
	"Usage: cputrace run [OPTION...] COMMAND|QUESTION... [-- PROGRAM [ARGUMENT...]]\n\n"
	"Count in a session of its own while PROGRAM runs, for a time, or until Ctrl-C.\n"
	"PROGRAM and its children are the target, unless another is given.\n"
	"'cputrace list --questions' shows the ready-made questions.\n\n"
	"  -f, --file FILE       take commands from FILE; - is standard input\n"
	MEASURE_HELP
	"  -I, --interval MS     print what each MS added; nothing is lost in between\n"
	"  -n, --numeric         numbers and addresses instead of names\n"
	OUTPUT_HELP
	"\nExamples:\n"
	"  cputrace run syscalls -- ls\n"
	"  cputrace run execs\n"
	"  cputrace run 'scope vfs_read by=comm' -d 10\n"
	"  cputrace run 'count sched:sched_switch by=$next->comm' -I 1000 --top 5\n"
	"  cputrace run 'count uprobe:libc:malloc by=ustack sum=$arg1' -o heap.svg -- make\n";

static const struct option long_options[] = {
	{ "file", required_argument, NULL, 'f' },
	{ "interval", required_argument, NULL, 'I' },
	{ "numeric", no_argument, NULL, 'n' },
	{ "help", no_argument, NULL, 'h' },
	MEASURE_LONG_OPTIONS,
	OUTPUT_LONG_OPTIONS,
	{}
};

struct run_command {
	struct query query;
	struct measure_options measure;
	struct output_options output;
	bool wants_help;
};

static int take_option(struct run_command *run, int code, char **argv)
{
	switch (code) {
	case OPTION_OPERAND:
		return query_add(&run->query, optarg);
	case 'f':
		return query_add_file(&run->query, optarg);
	case 'n':
		run->query.numeric = true;
		return 0;
	case 'h':
		run->wants_help = true;
		return 0;
	default:
		return (measure_option(&run->measure, code, argv) ?:
			output_option(&run->output, code, optarg)) > 0 ? 0 : -1;
	}
}

static int parse_options(struct run_command *run, int argc, char **argv)
{
	int code;

	argc = measure_split_program(&run->measure, argc, argv);
	while ((code = getopt_long(argc, argv, "-f:I:nh" MEASURE_SHORT_OPTIONS OUTPUT_SHORT_OPTIONS,
				   long_options, NULL)) != -1)
		if (take_option(run, code, argv))
			return -1;
	return run->query.commands.count || run->wants_help ? 0 :
							      fail("there are no commands to run");
}

int cmd_run(int argc, char **argv)
{
	struct run_command run = {};
	int status = EXIT_SUCCESS;

	if (parse_options(&run, argc, argv))
		status = usage_hint(argv[0]);
	else if (run.wants_help)
		fputs(help, stdout);
	else
		status = run_query(&run.query, &run.measure, &run.output, NULL);
	query_release(&run.query);
	return status;
}
