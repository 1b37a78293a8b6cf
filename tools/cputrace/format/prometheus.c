// SPDX-License-Identifier: GPL-2.0
/*
 * Prometheus's text format. The metrics have fixed names; events, keys and
 * values are labels, so no name that a user chose can spoil the file.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"
#include "writer.h"

/*
 * Histograms can be added up over rows, machines and time only if they have
 * the same buckets, so these octaves are always there: 127 ns to 137 s for
 * times, and 0 to 2^32 - 1, or as far as the event's numbers go, for the rest.
 */
#define FIRST_TIME_OCTAVE 7
#define LAST_TIME_OCTAVE 37
#define LAST_VALUE_OCTAVE 32

#define TIME_VALUE "time_ns"

/* An event with all its keys as text, and so with no two rows that print alike. */
struct series {
	struct snap_event *event;
	char *labels;			/* of the event */
	struct strings row_labels;	/* of the event and of each row's keys */
};

struct page {
	FILE *stream;
	struct series *series;			/* ends with one that has no event */
	const char *metric, *type, *help;	/* @help is NULL once it is printed */
};

static void add_label(struct buffer *labels, const char *name, const char *escaped)
{
	buffer_printf(labels, "%s%s=\"", labels->length ? "," : "", name);
	for (; *escaped; escaped++) {
		if (*escaped == '"' || *escaped == '\\')
			buffer_add(labels, "\\", 1);
		buffer_add(labels, escaped, 1);
	}
	buffer_add(labels, "\"", 1);
}

static char *with_label(const char *labels, const char *name, const char *raw)
{
	auto_string escaped = escape_text(raw, NULL);
	struct buffer more = {};

	buffer_printf(&more, "%s", labels);
	add_label(&more, name, escaped);
	return more.data;
}

static bool is_taken(const struct strings *names, const char *name)
{
	for_each_string(taken, names)
		if (!strcmp(name, taken))
			return true;
	return !isalpha((unsigned char)*name) ||
	       name_is_among(name, "event value le quantile job instance");
}

/* "$next->pid" becomes "next_pid". */
static void add_label_name(struct strings *names, const char *key)
{
	char *name = xstrdup(key), *to = name;

	for (; *key; key++) {
		if (isascii(*key) && isalnum((unsigned char)*key))
			*to++ = tolower((unsigned char)*key);
		else if (to > name && to[-1] != '_')
			*to++ = '_';
	}
	to[to > name && to[-1] == '_' ? -1 : 0] = '\0';
	while (is_taken(names, name)) {
		char *longer = xasprintf("key_%s", name);

		free(name);
		name = longer;
	}
	strings_add(names, name);
}

static void flatten_keys(struct snap_event *event)
{
	for_each_row(row, event) {
		row->ustack_pid = 0;
		for (size_t j = 0; row->keys && j < event->nr_keys; j++) {
			auto_string label = key_label(&row->keys[j]);

			snap_key_set_text(event, &row->keys[j], label);
		}
	}
	snap_event_regroup(event);
}

static void prepare_series(struct series *series, struct snap_event *event)
{
	auto_strings names = {};

	flatten_keys(event);
	series->event = event;
	series->labels = with_label("", "event", event->name);
	for (size_t i = 0; i < event->nr_keys; i++)
		add_label_name(&names, event->key_names[i]);
	for_each_row(row, event) {
		struct buffer labels = {};

		buffer_printf(&labels, "%s", series->labels);
		for (size_t j = 0; j < names.count; j++)
			add_label(&labels, names.items[j],
				  row->other ? OTHER_LABEL : row->keys[j].text);
		if (row->other && !names.count)
			add_label(&labels, "key", OTHER_LABEL);
		strings_add(&series->row_labels, labels.data);
	}
}

static void begin_metric(struct page *page, const char *metric, const char *type, const char *help)
{
	page->metric = metric;
	page->type = type;
	page->help = help;
}

static void put_sample(struct page *page, const char *suffix, const char *labels,
		       struct figure value)
{
	if (page->help)
		fprintf(page->stream, "# HELP cputrace_%s %s\n# TYPE cputrace_%s %s\n",
			page->metric, page->help, page->metric, page->type);
	page->help = NULL;
	fprintf(page->stream, "cputrace_%s%s{%s} %s\n", page->metric, suffix, labels, value.text);
}

static void put_labelled(struct page *page, const char *suffix, const char *labels,
			 const char *name, const char *raw, uint64_t count)
{
	auto_string more = with_label(labels, name, raw);

	put_sample(page, suffix, more, decimal(count));
}

static void put_event_stats(struct page *page)
{
	begin_metric(page, "running", "gauge", "Whether the event is counting.");
	for (const struct series *at = page->series; at->event; at++)
		put_sample(page, "", at->labels, decimal(!strcmp(at->event->state, "running")));
	begin_metric(page, "hits_total", "counter", "Hits: counted, filtered, open or lost.");
	for (const struct series *at = page->series; at->event; at++)
		put_sample(page, "", at->labels, decimal(at->event->hits));
	begin_metric(page, "filtered_total", "counter", "Hits that the filter refused.");
	for (const struct series *at = page->series; at->event; at++)
		put_sample(page, "", at->labels, decimal(at->event->filtered));
	begin_metric(page, "lost_total", "counter", "Hits that could not be counted.");
	for (const struct series *at = page->series; at->event; at++)
		for (size_t i = 0; i < at->event->nr_lost; i++)
			put_labelled(page, "", at->labels, "reason", at->event->lost[i].reason,
				     at->event->lost[i].count);
	begin_metric(page, "missed_total", "counter", "Hits that the kernel did not deliver.");
	for (const struct series *at = page->series; at->event; at++)
		if (!at->event->missed_unknown)
			put_sample(page, "", at->labels, decimal(at->event->missed));
	begin_metric(page, "unmatched_total", "counter", "Ends of scopes that had no begin.");
	for (const struct series *at = page->series; at->event; at++)
		if (at->event->scope)
			put_sample(page, "", at->labels, decimal(at->event->unmatched));
	begin_metric(page, "open", "gauge", "Scopes that have begun and not ended.");
	for (const struct series *at = page->series; at->event; at++)
		if (at->event->scope)
			put_sample(page, "", at->labels, decimal(at->event->open));
}

static void put_counts(struct page *page, bool per_cpu)
{
	begin_metric(page, "count_total", "counter", "Counted hits, or completed scopes.");
	for (const struct series *at = page->series; at->event; at++) {
		if (!at->event->nr_rows && !at->event->nr_keys)
			put_sample(page, "", at->labels, decimal(at->event->count));
		for (size_t i = 0; i < at->event->nr_rows; i++)
			put_sample(page, "", at->row_labels.items[i],
				   decimal(at->event->rows[i]->count));
	}
	begin_metric(page, "cpu_count_total", "counter", "Counted hits on each CPU.");
	for (const struct series *at = page->series; at->event; at++)
		for (size_t i = 0; per_cpu && i < at->event->nr_cpus; i++)
			put_labelled(page, "", at->labels, "cpu",
				     decimal(at->event->cpus[i].cpu).text,
				     at->event->cpus[i].count);
	begin_metric(page, "switched_total", "counter", "Scopes that were switched out.");
	for (const struct series *at = page->series; at->event; at++)
		if (at->event->scope && !at->event->switched_unknown)
			for (size_t i = 0; i < at->event->nr_rows; i++)
				put_sample(page, "", at->row_labels.items[i],
					   decimal(at->event->rows[i]->switched));
}

struct scale {
	int first, last;	/* octaves */
	bool seconds;
};

static struct figure scaled(const struct scale *scale, __int128 number)
{
	return scale->seconds ? quotient(number, NS_PER_SECOND, 9) : decimal(number);
}

static struct scale scale_of(const struct snap_event *event, size_t column)
{
	struct scale scale = { 0, LAST_VALUE_OCTAVE, false };

	if (!strcmp(event->value_names[column], TIME_VALUE))
		return (struct scale){ FIRST_TIME_OCTAVE, LAST_TIME_OCTAVE, true };
	for (size_t i = 0; i < event->nr_rows; i++) {
		const struct histogram *hist = &event->rows[i]->values[column].hist;

		for (size_t j = 0; j < hist->nr_bins; j++) {
			int octave = histogram_octave(hist->bins[j].bucket);

			scale.first = MIN(scale.first, octave);
			scale.last = MAX(scale.last, octave);
		}
	}
	return scale;
}

static void put_histogram(struct page *page, const char *labels, const struct snap_value *value,
			  const struct scale *scale)
{
	const struct histogram *hist = &value->hist;
	uint64_t below = 0;
	size_t bin = 0;

	for (int octave = scale->first; hist->nr_bins && octave <= scale->last; octave++) {
		while (bin < hist->nr_bins && histogram_octave(hist->bins[bin].bucket) <= octave)
			below += hist->bins[bin++].count;
		put_labelled(page, "_bucket", labels, "le",
			     scaled(scale, histogram_octave_max(octave)).text, below);
	}
	/* A running session's buckets may be a few hits ahead of its count. */
	below = MAX(below, value->measured);
	put_labelled(page, "_bucket", labels, "le", "+Inf", below);
	put_sample(page, "_sum", labels, scaled(scale, value->sum));
	put_sample(page, "_count", labels, decimal(below));
}

static void put_column(struct page *page, const struct series *series, size_t column,
		       const struct scale *scale)
{
	const struct snap_event *event = series->event;

	for (size_t i = 0; i < event->nr_rows; i++) {
		const char *of_row = series->row_labels.items[i];
		auto_string labels = scale->seconds ? xstrdup(of_row) :
				     with_label(of_row, "value", event->value_names[column]);

		if (event->rows[i]->values[column].supported)
			put_histogram(page, labels, &event->rows[i]->values[column], scale);
	}
}

static void put_values(struct page *page, bool seconds)
{
	for (const struct series *at = page->series; at->event; at++) {
		for (size_t column = 0; column < at->event->nr_values; column++) {
			struct scale scale = scale_of(at->event, column);

			if (scale.seconds == seconds)
				put_column(page, at, column, &scale);
		}
	}
}

int write_prometheus(struct output *out, const struct snapshot *snap)
{
	auto_snapshot copy = snapshot_copy(snap);
	struct page page = {
		.stream = out->file.stream,
		.series = xcalloc(copy->nr_events + 1, sizeof(struct series)),
	};

	for (size_t i = 0; i < copy->nr_events; i++)
		prepare_series(&page.series[i], copy->events[i]);
	put_counts(&page, out->options.per_cpu);
	begin_metric(&page, "time_seconds", "histogram", "Time from a scope's begin to its end.");
	put_values(&page, true);
	begin_metric(&page, "value", "histogram", "Summed values and counters.");
	put_values(&page, false);
	put_event_stats(&page);

	for (size_t i = 0; i < copy->nr_events; i++) {
		free(page.series[i].labels);
		strings_release(&page.series[i].row_labels);
	}
	free(page.series);
	return 0;
}
