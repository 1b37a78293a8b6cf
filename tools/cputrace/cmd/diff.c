// SPDX-License-Identifier: GPL-2.0
/* cputrace diff: what changed between two results, and whether that fails a CI job. */
#include <ctype.h>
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

static const char help[] =
	"Usage: cputrace diff [OPTION...] BEFORE AFTER\n\n"
	"Compare two snapshots (--format json), or two outputs of stat -j: each event's\n"
	"count and sums, then its rows, the largest change first.\n\n"
	"      --fail-above PERCENT  exit with 1 if a figure of an event rose by more,\n"
	"                        is missing from AFTER, or lost too many hits to tell\n"
	"                        (other failures give 2)\n"
	"      --rows            hold each row to that limit too\n"
	"      --by MEASURE      compare only this: count, or VALUE[.avg|.max|.p99|...]\n"
	"      --top N           only the first N rows of each event\n"
	"      --format FORMAT   text, json, csv, or folded with two weights\n"
	"  -o, --output FILE     write to FILE; its suffix sets the default format\n"
	"\nExamples:\n"
	"  cputrace diff before.json after.json\n"
	"  cputrace diff --by time_ns.p99 --fail-above 10 main.json branch.json\n"
	"  cputrace diff --format folded old.json new.json | flamegraph.pl > change.svg\n";

enum { OPTION_FAIL_ABOVE = 256, OPTION_ROWS };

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
	for (size_t i = 0; i < result->snap->nr_events; i++) {
		struct snap_event *event = result->snap->events[i];
		char *trouble = describe_trouble(event);

		if (trouble)
			print_warning("%s: %s", path, trouble);
		free(trouble);
		/* Process ids differ from run to run, and must not keep equal stacks apart. */
		for (size_t j = 0; j < event->nr_rows; j++)
			event->rows[j]->ustack_pid = 0;
		snap_event_regroup(event);
	}
	return 0;
}

static int compare_files(struct comparison *comparison, char **paths,
			 const struct output_options *options)
{
	struct output out = {};
	bool trouble = load(&comparison->before, paths[0]) || load(&comparison->after, paths[1]) ||
		       compare_results(comparison) || output_open(&out, options) ||
		       print_comparison(comparison, &out) || output_close(&out);

	if (!trouble)
		explain_failures(comparison);
	output_discard(&out);
	result_release(&comparison->before);
	result_release(&comparison->after);
	free(comparison->changes);
	if (trouble)
		return EXIT_TROUBLE;
	return comparison->nr_failed ? EXIT_ABOVE_LIMIT : EXIT_SUCCESS;
}

int cmd_diff(int argc, char **argv)
{
	static const struct option options[] = {
		{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
		{ "rows", no_argument, NULL, OPTION_ROWS },
		{ "by", required_argument, NULL, OUTPUT_OPTION_SORT },
		{ "help", no_argument, NULL, 'h' },
		OUTPUT_LONG_OPTIONS,
		{}
	};
	struct comparison comparison = {};
	struct output_options output = {};
	int code;

	while ((code = getopt_long(argc, argv, "o:h", options, NULL)) >= 0) {
		if (code == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (code == OPTION_ROWS)
			comparison.gates_rows = true;
		else if (code == OPTION_FAIL_ABOVE && !parse_limit(optarg, &comparison.limit))
			comparison.gated = true;
		else if (output_option(&output, code, optarg) <= 0)
			return usage_hint(argv[0]);
	}
	if (argc - optind != 2) {
		print_error("name two files to compare");
		return usage_hint(argv[0]);
	}
	if (comparison.gates_rows && !comparison.gated) {
		print_error("--rows needs a limit: add --fail-above PERCENT");
		return usage_hint(argv[0]);
	}
	comparison.by = output.sort;
	return compare_files(&comparison, &argv[optind], &output);
}
