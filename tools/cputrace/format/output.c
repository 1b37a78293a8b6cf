// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "remarks.h"
#include "rescue.h"
#include "table.h"
#include "writer.h"

static const struct format {
	const char *name;
	const char *paths;	/* globs for the -o that implies this format; or NULL */
	int (*write)(struct output *out, const struct snapshot *snap);
	bool repeats;		/* one file can hold many intervals */
	bool binary;
	bool shows_losses;
	bool shows_notices;	/* an event's failure and note */
} formats[] = {
	[FORMAT_TEXT] = { "text", NULL, write_text, .repeats = true, .shows_losses = true,
			  .shows_notices = true },
	[FORMAT_JSON] = { "json", "*.json *.jsonl", write_json, .repeats = true,
			  .shows_losses = true, .shows_notices = true },
	[FORMAT_CSV] = { "csv", "*.csv", write_csv, .repeats = true },
	[FORMAT_FOLDED] = { "folded", "*.folded", .write = write_folded },
	[FORMAT_SVG] = { "svg", "*.svg", .write = write_svg },
	[FORMAT_PPROF] = { "pprof", "*.pprof *.pb.gz", write_pprof, .binary = true },
	[FORMAT_PROMETHEUS] = { "prometheus", "*.prom", write_prometheus, .shows_losses = true },
	[FORMAT_READPROFILE] = { "readprofile", NULL, write_readprofile, .binary = true },
};

int output_format_parse(const char *name, enum output_format *format)
{
	for (*format = FORMAT_TEXT; *format < ARRAY_SIZE(formats); ++*format)
		if (!strcmp(name, formats[*format].name))
			return 0;
	*format = FORMAT_DEFAULT;
	print_error("'%s' is not a format", name);
	print_cure("Use text, json, csv, folded, svg, pprof, prometheus or readprofile.");
	return -1;
}

enum output_format output_format_of(const struct output_options *options)
{
	if (options->format != FORMAT_DEFAULT)
		return options->format;
	for (size_t i = FORMAT_TEXT; options->path && i < ARRAY_SIZE(formats); i++)
		for_each_word(glob, formats[i].paths ?: "", " ")
			if (!fnmatch(glob, options->path, FNM_CASEFOLD))
				return i;
	return FORMAT_TEXT;
}

int output_open(struct output *out, const struct output_options *options)
{
	*out = (struct output){ .options = *options, .clock.is_wall = options->wall_clock };
	out->options.format = output_format_of(options);
	if (outfile_open(&out->file, options->path, stdout))
		return -1;
	if (out->file.terminal && formats[out->options.format].binary) {
		output_discard(out);
		return fail("that format is binary, and not for a terminal; name a file with -o");
	}
	return 0;
}

bool output_repeats(const struct output *out)
{
	return formats[out->options.format].repeats;
}

void write_heading_once(struct output *out, char *heading)
{
	if (!out->last_heading || strcmp(heading, out->last_heading))
		print_styled(&out->file, STYLE_HEADING, "%s", heading);
	free(out->last_heading);
	out->last_heading = heading;
}

static bool sorts_by_a_column(const struct output_options *options)
{
	for_each_item(summary, options->summaries.items, options->summaries.count)
		if (summary_find_column(summary, options->sort) >= 0)
			return true;
	return false;
}

/* The tables come from @whole, since events that were each cut to their top rows do not join. */
static int write_with_tables(struct output *out, const struct snapshot *whole,
			     const struct snapshot *shown)
{
	const struct summaries *summaries = &out->options.summaries;
	struct summary_result *tables AUTO_FREE = xcalloc(summaries->count + 1, sizeof(*tables));
	int err;

	out->tables = tables;
	for_each_item(summary, summaries->items, summaries->count)
		out->nr_tables += summary_work_out(&tables[out->nr_tables], summary, whole,
						   out->options.sort);
	err = formats[out->options.format].write(out, shown);
	while (out->nr_tables)
		summary_result_release(&tables[--out->nr_tables]);
	out->tables = NULL;
	return err;
}

int output_snapshot(struct output *out, struct snapshot *snap)
{
	const struct format *format = &formats[out->options.format];
	auto_snapshot shortened = NULL;

	/* Text and CSV have shown what logs counted, line by line. */
	if (out->has_log && !out->series && out->options.format != FORMAT_JSON &&
	    snapshot_nr_logs(snap) == snap->nr_events) {
		warn_of_losses(snap);
		warn_of_notices(snap);
		return 0;
	}
	/* A measurement cannot be repeated, so write it even if --sort is wrong, and fail later. */
	if (sorts_by_a_column(&out->options)) {
		for_each_event(event, snap)
			snap_event_sort(event, out->options.sort);
	} else if (snapshot_sort(snap, out->options.sort)) {
		out->options.sort = NULL;
		out->failed = true;
	}
	/*
	 * Text applies --top itself. Other formats fold the rest into (other), so totals stay
	 * right.
	 */
	if (out->options.top && out->options.format != FORMAT_TEXT) {
		shortened = snapshot_copy(snap);
		for (size_t i = 0; i < shortened->nr_events; i++)
			snap_event_keep_first(shortened->events[i], out->options.top);
	}
	if (!format->shows_losses)
		warn_of_losses(snap);
	if (!format->shows_notices)
		warn_of_notices(snap);
	return write_with_tables(out, snap, shortened ?: snap);
}

int output_rescue(const struct snapshot *snap)
{
	if (!outfile_reader_left())
		rescue_snapshot(snap);
	return -1;
}

static int write_or_rescue(struct output *out, struct snapshot *snap)
{
	if (!output_snapshot(out, snap) && !outfile_flush(&out->file))
		return 0;
	return out->has_only_copy ? output_rescue(snap) : -1;
}

int output_interval(struct output *out, struct snapshot *snap)
{
	if (!output_repeats(out)) {
		out->total = out->total ?: snapshot_new();
		return snapshot_merge(out->total, snap, SNAP_MERGE_AFTER);
	}
	out->series = true;
	out->elapsed_ns += snap->elapsed_ns;
	return write_or_rescue(out, snap);
}

int output_log(struct output *out, struct snapshot *snap)
{
	write_log(out, snap);
	return outfile_flush(&out->file);
}

int output_close(struct output *out)
{
	int result = out->total ? write_or_rescue(out, out->total) : 0;

	if (!result)
		result = outfile_close(&out->file);
	if (out->failed)
		result = -1;
	output_discard(out);
	return result;
}

void output_discard(struct output *out)
{
	outfile_discard(&out->file);
	snapshot_free(out->total);
	free(out->last_heading);
	*out = (struct output){};
}

int output_write(const struct output_options *options, struct snapshot *snap)
{
	auto_output out = {};

	return output_open(&out, options) ?: output_snapshot(&out, snap) ?: output_close(&out);
}
