// SPDX-License-Identifier: GPL-2.0
/*
 * cputrace export: keeps a textfile for node_exporter up to date. The session
 * is emptied at each interval and the totals are kept here, so the module's
 * tables need room only for the keys of one interval.
 */
#include <stdlib.h>
#include <string.h>

#include "format/output.h"
#include "live/query.h"
#include "model/totals.h"
#include "subcommand.h"

#define DEFAULT_INTERVAL_NS (15 * NS_PER_SECOND)

static const char help[] =
	"Usage: cputrace export -o FILE.prom [OPTION...] COMMAND...\n\n"
	"Count until stopped, and keep the totals in a file for the textfile collector\n"
	"of Prometheus's node_exporter. The file is replaced in one step each time.\n\n"
	"  -o, --output FILE     the file to keep up to date\n"
	"  -f, --file FILE       read commands from FILE\n"
	"  -I, --interval TIME   how often to write: ms, or such as 5s (default 15s)\n"
	"      --expire TIME     forget a key that has no hit for TIME (default 10m)\n"
	"      --max-rows N      keys kept for each event; more go to (other) (10000)\n"
	"  -A, --per-cpu         add the count of each CPU\n"
	"  -n, --numeric         do not turn numbers and addresses into names\n"
	"  -d, --duration TIME   end after TIME: seconds, or such as 500ms or 2m\n"
	MEASURE_TARGET_HELP
	"\nExamples:\n"
	"  cputrace export -o /var/lib/prometheus/node-exporter/cputrace.prom runq-latency\n"
	"  cputrace export -o io.prom -I 5s --expire 1h 'scope vfs_read by=comm'\n";

struct exporter {
	struct output_options output;
	struct measure_options options;
	struct measure measure;
	struct query query;
	struct totals totals;
};

enum { OPTION_EXPIRE = 256, OPTION_MAX_ROWS };

static int drain(struct exporter *exporter)
{
	return query_drain(&exporter->query, &exporter->totals);
}

static int publish(struct exporter *exporter)
{
	return output_write(&exporter->output, exporter->totals.snap);
}

static int keep_up_to_date(struct exporter *exporter)
{
	struct measure *measure = &exporter->measure;
	enum measure_step step;

	if (measure_begin(measure, &exporter->options) || query_attach(&exporter->query, measure))
		return -1;
	if (exporter->query.streams)
		return fail("a timestamp key would make a series of every hit; leave it out");
	if (measure_start(measure) || drain(exporter) || publish(exporter))
		return -1;
	while ((step = measure_wait(measure)) > MEASURE_DONE) {
		if (step != MEASURE_INTERVAL)
			continue;
		if (drain(exporter))
			return -1;
		if (!publish(exporter))
			continue;
		if (outfile_reader_left())
			return -1;
		/* A disk that is full now may not stay so, and the totals are safe here. */
		print_cure("Counting goes on; the next interval tries again.");
	}
	if (step != MEASURE_DONE || drain(exporter))
		return -1;
	return publish(exporter) ? output_rescue(exporter->totals.snap) : 0;
}

static int take_option(struct exporter *exporter, int code, char **argv)
{
	uint64_t max_rows;

	switch (code) {
	case 'f':
		return query_add_file(&exporter->query, optarg);
	case 'n':
		exporter->query.numeric = true;
		return 0;
	case OPTION_EXPIRE:
		return parse_duration("--expire", optarg, NS_PER_SECOND,
				      &exporter->totals.expiry_ns);
	case OPTION_MAX_ROWS:
		if (parse_number("--max-rows", optarg, 1, UINT32_MAX, &max_rows))
			return -1;
		exporter->totals.max_rows = max_rows;
		return 0;
	default:
		return (output_option(&exporter->output, code, optarg) ?:
			measure_option(&exporter->options, code, argv)) > 0 ? 0 : -1;
	}
}

static int check_request(const struct exporter *exporter)
{
	if (!exporter->output.path || !strcmp(exporter->output.path, "-"))
		return fail("name the file to keep up to date with -o");
	if (!exporter->query.commands.count)
		return fail("nothing to count: give a command, a question or -f FILE");
	return 0;
}

static int parse_and_export(struct exporter *exporter, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "file", required_argument, NULL, 'f' },
		{ "interval", required_argument, NULL, 'I' },
		{ "expire", required_argument, NULL, OPTION_EXPIRE },
		{ "max-rows", required_argument, NULL, OPTION_MAX_ROWS },
		{ "per-cpu", no_argument, NULL, 'A' },
		{ "numeric", no_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		MEASURE_LONG_OPTIONS,
		{}
	};
	int code;

	while ((code = getopt_long(argc, argv, "f:I:nh" OUTPUT_SHORT_OPTIONS MEASURE_SHORT_OPTIONS,
				   options, NULL)) >= 0) {
		if (code == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (take_option(exporter, code, argv))
			return usage_hint(argv[0]);
	}
	for (int i = optind; i < argc; i++)
		if (query_add(&exporter->query, argv[i]))
			return EXIT_FAILURE;
	if (check_request(exporter))
		return usage_hint(argv[0]);
	return measure_end(&exporter->measure, keep_up_to_date(exporter));
}

int cmd_export(int argc, char **argv)
{
	struct exporter exporter = {
		.output.format = FORMAT_PROMETHEUS,
		.options.interval_ns = DEFAULT_INTERVAL_NS,
		.totals = TOTALS_DEFAULTS,
	};
	int status = parse_and_export(&exporter, argc, argv);

	query_release(&exporter.query);
	snapshot_free(exporter.totals.snap);
	return status;
}
