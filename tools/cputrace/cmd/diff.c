// SPDX-License-Identifier: GPL-2.0
/* cputrace diff: what changed between two results, and whether that fails a CI job. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "diff/diff.h"
#include "format/remarks.h"
#include "subcommand.h"

/* As with diff(1), so that a job can tell a regression from a broken measurement. */
#define EXIT_ABOVE_LIMIT 1
#define EXIT_TROUBLE 2

struct diff_command {
	struct comparison comparison;
	struct output_options output;
};

static int parse_limit(const char *text, double *limit)
{
	char *end;

	*limit = strtod(text, &end);
	if (end == text || !isfinite(*limit) || *limit < 0 || (*end && strcmp(end, "%")))
		return fail("--fail-above takes a percentage such as 5 or 0.5%%, not '%s'", text);
	return 0;
}

static int load(struct result *result, const char *path)
{
	if (result_load(result, path))
		return -1;
	for_each_event(event, result->snap) {
		auto_string trouble = describe_trouble(event);

		if (trouble)
			print_warning("%s: %s", path, trouble);
		/* Process ids differ from run to run, and must not keep equal stacks apart. */
		for_each_row(row, event)
			row->ustack_pid = 0;
		snap_event_regroup(event);
	}
	return 0;
}

static int compare_files(struct comparison *comparison, char **paths,
			 const struct output_options *options)
{
	auto_output out = {};
	bool trouble = load(&comparison->before, paths[0]) || load(&comparison->after, paths[1]) ||
		       compare_results(comparison) || output_open(&out, options) ||
		       print_comparison(comparison, &out) || output_close(&out);

	if (!trouble)
		explain_failures(comparison);
	result_release(&comparison->before);
	result_release(&comparison->after);
	free(comparison->changes);
	if (trouble)
		return EXIT_TROUBLE;
	return comparison->nr_failed ? EXIT_ABOVE_LIMIT : EXIT_SUCCESS;
}

static int take_option(void *context, int code, char **argv)
{
	struct diff_command *diff = context;

	switch (code) {
	case OPT_FAIL_ABOVE:
		diff->comparison.gated = true;
		return parse_limit(optarg, &diff->comparison.limit);
	case OPT_ROWS:
		diff->comparison.gates_rows = true;
		return 0;
	case OPT_BY:
		diff->comparison.by = optarg;
		diff->output.sort = optarg;
		return 0;
	case OPT_END:
		if (!argv[optind] || !argv[optind + 1] || argv[optind + 2])
			return fail("name two files to compare");
		if (diff->comparison.gates_rows && !diff->comparison.gated)
			return fail("--rows needs a limit: add --fail-above PERCENT");
		return 0;
	default:
		return output_option(&diff->output, code);
	}
}

int cmd_diff(int argc, char **argv)
{
	struct diff_command diff = {};
	int status = parse_options(&usage_diff, OPERANDS_ANYWHERE, argc, argv, take_option, &diff);

	if (status != OPTIONS_OK)
		return status;
	return compare_files(&diff.comparison, &argv[optind], &diff.output);
}
