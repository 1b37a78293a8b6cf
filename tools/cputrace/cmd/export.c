// SPDX-License-Identifier: GPL-2.0
/*
 * cputrace export: keeps a textfile for node_exporter up to date. The session
 * is emptied at each interval and the totals are kept here, so the module's
 * tables need room only for the keys of one interval.
 */
#include <stdlib.h>
#include <string.h>

#include "live/query.h"
#include "model/totals.h"
#include "subcommand.h"

#define DEFAULT_INTERVAL_NS (15 * NS_PER_SECOND)

struct exporter {
	struct output_options output;
	struct measure_options options;
	struct measure measure;
	struct query query;
	struct totals totals;
};

static int keep_up_to_date(struct exporter *exporter)
{
	struct measure *measure = &exporter->measure;
	const struct output_options *output = &exporter->output;
	struct totals *totals = &exporter->totals;
	struct query *query = &exporter->query;
	enum measure_step step;

	if (measure_begin(measure, &exporter->options) || query_attach(query, measure))
		return -1;
	if (query->streams)
		return fail("a timestamp key would make a series of every hit; leave it out");
	if (measure_start(measure) || query_drain(query, totals) ||
	    output_write(output, totals->snap))
		return -1;
	while ((step = measure_wait(measure)) > MEASURE_DONE) {
		if (step != MEASURE_INTERVAL)
			continue;
		if (query_drain(query, totals))
			return -1;
		if (!output_write(output, totals->snap))
			continue;
		if (outfile_reader_left())
			return -1;
		/* A disk that is full now may not stay so, and the totals are safe here. */
		print_cure("Counting goes on; the next interval tries again.");
	}
	if (step != MEASURE_DONE || query_drain(query, totals))
		return -1;
	return output_write(output, totals->snap) ? output_rescue(totals->snap) : 0;
}

static int take_option(void *context, int code, char **argv)
{
	struct exporter *exporter = context;

	exporter->query.numeric |= code == OPT_NUMERIC;
	switch (code) {
	case OPT_FILE:
		return query_add_file(&exporter->query, optarg);
	case OPT_EXPIRE:
		return parse_duration("--expire", optarg, NS_PER_SECOND,
				      &exporter->totals.expiry_ns);
	case OPT_MAX_ROWS:
		return parse_number("--max-rows", optarg, 1, UINT32_MAX,
				    &exporter->totals.max_rows);
	default:
		return output_option(&exporter->output, code) ?:
		       measure_option(&exporter->options, code, argv);
	}
}

static int check_request(const struct exporter *exporter)
{
	if (!exporter->output.path || !strcmp(exporter->output.path, "-"))
		return fail("name the file to keep up to date with -o");
	if (query_has_logs(&exporter->query))
		return fail("export keeps totals, not a log; write count or scope, with by=");
	if (exporter->query.hints.open.count)
		return fail("export keeps totals, not the scopes that are open; use run");
	if (!exporter->query.commands.count)
		return fail("nothing to count: give a command, a question or -f FILE");
	return 0;
}

static int export(struct exporter *exporter, int argc, char **argv)
{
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
	int status = parse_options(&usage_export, OPERANDS_ANYWHERE, argc, argv, take_option,
				   &exporter);

	if (status == OPTIONS_OK)
		status = export(&exporter, argc, argv);
	query_release(&exporter.query);
	snapshot_free(exporter.totals.snap);
	return status;
}
