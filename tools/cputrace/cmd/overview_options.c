// SPDX-License-Identifier: GPL-2.0
#include "overview_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "symbol/source.h"

static bool parse_percent(const char *text, double *percent)
{
	char *end;
	double value = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%")) || !(value >= 0 && value <= 100))
		return false;
	*percent = value;
	return true;
}

/* "graph" is perf's word for the only kind that we draw. */
static bool parse_graph(struct overview_options *options, const char *text)
{
	struct overview_options parsed = *options;

	for_each_word(word, text, ",") {
		if (!strcmp(word, "caller"))
			parsed.graph = GRAPH_CALLER;
		else if (!strcmp(word, "callee"))
			parsed.graph = GRAPH_CALLEE;
		else if (!strcmp(word, "none"))
			parsed.graph = GRAPH_NONE;
		else if (strcmp(word, "graph") && !parse_percent(word, &parsed.branch_limit))
			return false;
	}
	*options = parsed;
	return true;
}

int overview_option(struct overview_options *options, int code, char **argv)
{
	switch (code) {
	case OPT_CALL_GRAPH:
		options->graph = GRAPH_CALLER;
		if (!optarg)
			optind += argv[optind] && parse_graph(options, argv[optind]);
		else if (!parse_graph(options, optarg))
			return fail("--call-graph takes %s; not '%s'",
				    "caller, callee or none, and a percentage", optarg);
		break;
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		options->children = code == OPT_CHILDREN;
		options->by_children = options->children;
		break;
	case OPT_INLINE:
	case OPT_LINES:
		source_detail |= code == OPT_INLINE ? SOURCE_INLINE : SOURCE_LINES;
		break;
	case OPT_PERCENT_LIMIT:
		if (!parse_percent(optarg, &options->percent_limit))
			return fail("--percent-limit takes a number from 0 to 100, not '%s'",
				    optarg);
	}
	return 0;
}

static enum column column_named(const char *word)
{
	enum column column = 0;

	while (column < NR_COLUMNS && strcmp(column_names[column], word))
		column++;
	return !strcmp(word, "symbol") || !strcmp(word, "func") ? COLUMN_SYM : column;
}

int overview_parse_sort(struct overview_options *options, struct output_options *output,
			const char *weight, const char *default_columns)
{
	const char *list = output->sort ?: "";

	output->sort = NULL;
	options->top = output->top;
	for_each_word(word, list, ", \t") {
		enum column column = column_named(word);

		if (column < NR_COLUMNS && !overview_has_column(options, column))
			options->columns[options->nr_columns++] = column;
		else if (!output->sort && !strcmp(word, "count"))
			output->sort = "count";
		else if (!output->sort && weight && !strcmp(word, weight))
			output->sort = weight;
		else if (column == NR_COLUMNS)
			return fail("cannot sort by '%s'; there are %s, and one of count%s%s",
				    word, "comm, pid, tid, cpu, dso and sym",
				    weight ? ", " : "", weight ?: "");
	}
	if (!options->nr_columns)
		for_each_word(word, default_columns, ",")
			options->columns[options->nr_columns++] = column_named(word);
	return 0;
}
