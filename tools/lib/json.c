// SPDX-License-Identifier: GPL-2.0
/* A snapshot in the module's JSON, one event a line. */
#include <inttypes.h>

#include "print.h"

static void print_number(FILE *stream, const char *key, uint64_t number)
{
	fprintf(stream, ", \"%s\": %" PRIu64, key, number);
}

static void print_histogram(FILE *stream, const struct totals *totals)
{
	const char *separator = "";

	for (int i = 0; i < NR_PERCENTILES; i++)
		fprintf(stream, ", \"p%u\": %" PRIu64, percents[i],
			time_percentile(totals, percents[i]));
	fputs(", \"hist\": [", stream);
	for (int i = 0; i < CPT_BUCKETS; i++) {
		if (!totals->buckets[i])
			continue;
		fprintf(stream, "%s{\"min\": %" PRIu64, separator, (uint64_t)cpt_bucket_min(i));
		print_number(stream, "max", cpt_bucket_max(i));
		print_number(stream, "count", totals->buckets[i]);
		fputc('}', stream);
		separator = ", ";
	}
	fputc(']', stream);
}

static void print_value(FILE *stream, const struct totals *totals, int which)
{
	const struct value *value = &totals->summary.value[which];
	char average[32];

	if (!value->measured) {
		fputs("null", stream);
		return;
	}
	fprintf(stream, "{\"sum\": %" PRIu64 ", \"avg\": %s", value->sum,
		format_average(average, value));
	print_number(stream, "min", value->min);
	print_number(stream, "max", value->max);
	if (value->measured < totals_count(totals))
		print_number(stream, "unmeasured", totals_count(totals) - value->measured);
	if (which == VALUE_TIME)
		print_histogram(stream, totals);
	fputc('}', stream);
}

static void print_row(FILE *stream, const struct totals *totals, unsigned int values)
{
	const char *separator = "";

	fputs("{\"key\": {}", stream);
	print_number(stream, "count", totals_count(totals));
	if (totals->summary.value[CPT_CONTEXT_SWITCHES].measured)
		print_number(stream, "switched", totals->summary.switched);
	else
		fputs(", \"switched\": null", stream);
	fputs(", \"values\": {", stream);
	for (int column = 0; column < NR_VALUES; column++) {
		int which = VALUE_IN_COLUMN(column);

		if (!(values & FLAG(which)))
			continue;
		fprintf(stream, "%s\"%s\": ", separator, value_name(which));
		print_value(stream, totals, which);
		separator = ", ";
	}
	fputs("}}", stream);
}

static void print_lost(FILE *stream, const struct totals *totals)
{
	const char *separator = "";

	fputs(", \"lost\": {", stream);
	for (int i = 0; i < NR_LOSSES; i++) {
		if (!totals->summary.lost[i])
			continue;
		fprintf(stream, "%s\"%s\": %" PRIu64, separator, loss_names[i],
			totals->summary.lost[i]);
		separator = ", ";
	}
	fputc('}', stream);
}

static void print_cpus(const struct report *report, const struct totals *totals)
{
	const char *separator = "";

	fputs(", \"cpus\": {", report->stream);
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		if (!cpu_shown(report, cpu, totals->cpus[cpu]))
			continue;
		fprintf(report->stream, "%s\"%u\": %" PRIu64, separator, cpu, totals->cpus[cpu]);
		separator = ", ";
	}
	fputc('}', report->stream);
}

static void print_columns(FILE *stream, unsigned int values)
{
	const char *separator = "";

	fputs(", \"columns\": [", stream);
	for (int column = 0; column < NR_VALUES; column++) {
		const char *name = value_name(VALUE_IN_COLUMN(column));

		if (!(values & FLAG(VALUE_IN_COLUMN(column))))
			continue;
		fprintf(stream, "%s{\"name\": \"%s\", \"role\": \"value\"", separator, name);
		fprintf(stream, ", \"value\": \"%s\", \"type\": \"u64\"}", name);
		separator = ", ";
	}
	fputc(']', stream);
}

static void print_event(const struct report *report, const struct scope_snapshot *scope)
{
	const struct totals *totals = scope->totals;
	unsigned int values = shown_values(report, totals);
	FILE *stream = report->stream;
	char note[NOTE_SIZE];

	fputs("  {\"name\": \"", stream);
	print_name(stream, scope->name, true);
	fputs("\", \"kind\": \"scope\", \"source\": \"", stream);
	print_name(stream, scope->name, true);
	fprintf(stream, "\", \"state\": \"%s\"", report->snapshot->running ? "running" : "stopped");
	print_number(stream, "elapsed_ns", scope->elapsed_ns);
	print_number(stream, "hits", scope->stats.hits);
	print_number(stream, "filtered", 0);
	print_number(stream, "open", scope->stats.open);
	print_lost(stream, totals);
	print_number(stream, "missed", 0);
	print_number(stream, "unmatched", totals->unmatched);
	print_number(stream, "count", totals_count(totals));
	print_cpus(report, totals);
	print_number(stream, "oldest_open_ns", scope->stats.oldest_open_ns);
	print_columns(stream, values);
	if (format_note(note, sizeof(note), scope, values))
		fprintf(stream, ", \"note\": \"%s\"", note);
	fputs(", \"rows\": [", stream);
	if (totals_count(totals))
		print_row(stream, totals, values);
	fputs("]}", stream);
}

void print_json(const struct report *report)
{
	const struct session_snapshot *snapshot = report->snapshot;

	fprintf(report->stream, "{\"version\": 1, \"running\": %s",
		snapshot->running ? "true" : "false");
	print_number(report->stream, "elapsed_ns", snapshot->elapsed_ns);
	fputs(", \"events\": [", report->stream);
	for (unsigned int i = 0; i < snapshot->nr_scopes; i++) {
		fputs(i ? ",\n" : "\n", report->stream);
		print_event(report, &snapshot->scopes[i]);
	}
	fputs("]}\n", report->stream);
}
