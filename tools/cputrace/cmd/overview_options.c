// SPDX-License-Identifier: GPL-2.0
#include "overview_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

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
	auto_strings words = { 0 };
	bool good = true;

	strings_split(&words, text, ",");
	for (size_t i = 0; i < words.count && good; i++) {
		if (!strcmp(words.items[i], "caller"))
			parsed.graph = GRAPH_CALLER;
		else if (!strcmp(words.items[i], "callee"))
			parsed.graph = GRAPH_CALLEE;
		else if (!strcmp(words.items[i], "none"))
			parsed.graph = GRAPH_NONE;
		else if (strcmp(words.items[i], "graph"))
			good = parse_percent(words.items[i], &parsed.branch_limit);
	}
	if (good)
		*options = parsed;
	return good;
}

static int take_graph(struct overview_options *options, char **argv)
{
	options->graph = GRAPH_CALLER;
	if (!optarg) {
		optind += argv[optind] && parse_graph(options, argv[optind]);
		return 0;
	}
	if (!parse_graph(options, optarg))
		return fail("--call-graph takes caller, callee or none, and a percentage; not '%s'",
			    optarg);
	return 0;
}

int overview_option(struct overview_options *options, int code, char **argv)
{
	switch (code) {
	case OPT_CALL_GRAPH:
		return take_graph(options, argv);
	case OPT_CHILDREN:
	case OPT_NO_CHILDREN:
		options->children = code == OPT_CHILDREN;
		options->by_children = options->children;
		return 0;
	case OPT_PERCENT_LIMIT:
		if (!parse_percent(optarg, &options->percent_limit))
			return fail("--percent-limit takes a number from 0 to 100, not '%s'",
				    optarg);
		return 0;
	default:
		return 0;
	}
}

static enum column column_named(const char *word)
{
	enum column column = 0;

	while (column < NR_COLUMNS && strcmp(column_names[column], word))
		column++;
	return !strcmp(word, "symbol") || !strcmp(word, "func") ? COLUMN_SYM : column;
}

int overview_parse_sort(struct overview_options *options, const char *list, const char *weight,
			char **order)
{
	auto_strings words = { 0 };
	int err = 0;

	*order = NULL;
	options->nr_columns = 0;
	strings_split(&words, list, ", \t");
	for (size_t i = 0; i < words.count && !err; i++) {
		const char *word = words.items[i];
		enum column column = column_named(word);

		if (column < NR_COLUMNS && !overview_has_column(options, column))
			options->columns[options->nr_columns++] = column;
		else if (column == NR_COLUMNS && !*order &&
			 (!strcmp(word, "count") || !strcmp(word, weight ?: "")))
			*order = xstrdup(word);
		else if (column == NR_COLUMNS)
			err = fail("cannot sort by '%s'; there are %s, and one of count%s%s",
				   word, "comm, pid, tid, cpu, dso and sym",
				   weight ? ", " : "", weight ?: "");
	}
	return err;
}
