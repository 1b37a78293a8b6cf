// SPDX-License-Identifier: GPL-2.0
/* A snapshot for people: a table of the scopes, then each one's values and histogram. */
#include <inttypes.h>

#include "print.h"

#define BAR "########################################"
#define BAR_WIDTH ((int)sizeof(BAR) - 1)
#define NAME_WIDTH_MAX 60
#define NR_POWERS 65

static void print_table(const struct report *report)
{
	const struct session_snapshot *snapshot = report->snapshot;
	FILE *stream = report->stream;
	int width = sizeof("EVENT") - 1;

	for (unsigned int i = 0; i < snapshot->nr_scopes; i++) {
		int needed = print_name(NULL, snapshot->scopes[i].name, false);

		if (needed > width && needed <= NAME_WIDTH_MAX)
			width = needed;
	}
	fprintf(stream, "%-*s %12s %8s %16s\n", width, "EVENT", "COUNT", "OPEN", "TIME_NS");
	for (unsigned int i = 0; i < snapshot->nr_scopes; i++) {
		const struct scope_snapshot *scope = &snapshot->scopes[i];
		int used = print_name(stream, scope->name, false);

		fprintf(stream, "%*s %12" PRIu64 " %8" PRIu64 " %16" PRIu64 "\n",
			used < width ? width - used : 0, "", totals_count(scope->totals),
			scope->stats.open, scope->totals->summary.value[VALUE_TIME].sum);
	}
}

static void print_value(FILE *stream, const struct totals *totals, int which)
{
	const struct value *value = &totals->summary.value[which];
	char average[32];

	fprintf(stream, "  %-16s ", value_name(which));
	if (!value->measured) {
		fprintf(stream, "%16s\n", "not supported");
		return;
	}
	fprintf(stream, "%16" PRIu64 " %14s %12" PRIu64 " %12" PRIu64, value->sum,
		format_average(average, value), value->min, value->max);
	if (value->measured < totals_count(totals))
		fprintf(stream, "  (%" PRIu64 " unmeasured)",
			totals_count(totals) - value->measured);
	fputc('\n', stream);
}

/* A bar for 0, and one for each power of two. */
static void print_histogram(FILE *stream, const struct totals *totals)
{
	uint64_t counts[NR_POWERS] = {}, tallest = 1;
	int first = NR_POWERS, last = 0;

	for (int i = 0; i < CPT_BUCKETS; i++) {
		int power = i ? 64 - __builtin_clzll(cpt_bucket_min(i)) : 0;

		if (!totals->buckets[i])
			continue;
		counts[power] += totals->buckets[i];
		tallest = counts[power] > tallest ? counts[power] : tallest;
		first = power < first ? power : first;
		last = power;
	}
	fputs("  time_ns:", stream);
	for (int i = 0; i < NR_PERCENTILES; i++)
		fprintf(stream, "%s p%u %" PRIu64, i ? "," : "", percents[i],
			time_percentile(totals, percents[i]));
	fputc('\n', stream);
	for (int power = first; power <= last; power++) {
		uint64_t low = power ? 1ULL << (power - 1) : 0;
		int length = (counts[power] * BAR_WIDTH + tallest - 1) / tallest;

		fprintf(stream, "  %12" PRIu64 " .. %-12" PRIu64 " %12" PRIu64 " |%-*.*s|\n", low,
			low ? 2 * low - 1 : 0, counts[power], BAR_WIDTH, length, BAR);
	}
}

static void print_values(const struct report *report, const struct scope_snapshot *scope)
{
	const struct totals *totals = scope->totals;
	uint64_t watched = totals->summary.value[CPT_CONTEXT_SWITCHES].measured;
	unsigned int values = shown_values(report, totals);
	FILE *stream = report->stream;
	char note[NOTE_SIZE];

	if (watched)
		fprintf(stream, "  calls: %" PRIu64 " with a context switch, %" PRIu64 " without\n",
			totals->summary.switched, watched - totals->summary.switched);
	if (values)
		fprintf(stream, "  %-16s %16s %14s %12s %12s\n",
			"VALUE", "SUM", "AVG", "MIN", "MAX");
	for (int column = 0; column < NR_VALUES; column++) {
		if (values & FLAG(VALUE_IN_COLUMN(column)))
			print_value(stream, totals, VALUE_IN_COLUMN(column));
	}
	if (format_note(note, sizeof(note), scope, values))
		fprintf(stream, "  note: %s\n", note);
	if (values & FLAG_TIME)
		print_histogram(stream, totals);
}

static void print_scope(const struct report *report, const struct scope_snapshot *scope)
{
	const struct totals *totals = scope->totals;
	const struct call_stats *stats = &scope->stats;
	FILE *stream = report->stream;

	if (!totals_count(totals) && !stats->open && !totals_lost(totals) && !totals->unmatched)
		return;
	fputs("\n# ", stream);
	print_name(stream, scope->name, false);
	fputc('\n', stream);
	if (stats->open)
		fprintf(stream, "  open: %" PRIu64 ", the oldest for %" PRIu64 " ns\n", stats->open,
			stats->oldest_open_ns);
	for (int i = 0; i < NR_LOSSES; i++) {
		if (totals->summary.lost[i])
			fprintf(stream, "  lost: %" PRIu64 " %s\n", totals->summary.lost[i],
				loss_names[i]);
	}
	if (totals->unmatched)
		fprintf(stream, "  unmatched: %" PRIu64 "\n", totals->unmatched);
	if (totals_count(totals))
		print_values(report, scope);
}

void print_text(const struct report *report)
{
	const struct session_snapshot *snapshot = report->snapshot;
	uint64_t elapsed_ms = snapshot->elapsed_ns / NS_PER_MS;

	fprintf(report->stream, "# %s, %" PRIu64 ".%03" PRIu64 " s\n",
		snapshot->running ? "running" : "stopped", elapsed_ms / 1000, elapsed_ms % 1000);
	print_table(report);
	for (unsigned int i = 0; i < snapshot->nr_scopes; i++)
		print_scope(report, &snapshot->scopes[i]);
}
