// SPDX-License-Identifier: GPL-2.0
/* What the text and the JSON have in common. */
#include <inttypes.h>

#include "../../module/lang/escape.h"
#include "host.h"
#include "print.h"

static const char *const short_names[NR_VALUES] = {
	[CPT_CYCLES] = "cycles",
	[CPT_CPU_TIME] = "cpu_time",
	[VALUE_TIME] = "time",
};

const char *const loss_names[NR_LOSSES] = {
	[LOST_STOPPED] = "stopped",
	[LOST_ABANDONED] = "abandoned",
	[LOST_NESTED] = "nested",
	[LOST_MEMORY] = "memory",
};

const unsigned int percents[NR_PERCENTILES] = { 50, 90, 99 };

const char *value_name(int which)
{
	return which == VALUE_TIME ? "time_ns" : cpt_counter_name(which);
}

/* A hyphen is as good as an underscore. */
static bool same_name(const char *typed, const char *name)
{
	if (!name)
		return false;
	while (*name && (*typed == *name || (*typed == '-' && *name == '_'))) {
		typed++;
		name++;
	}
	return !*typed && !*name;
}

unsigned int value_flag(const char *name)
{
	for (int i = 0; i < NR_VALUES; i++) {
		if (same_name(name, value_name(i)) || same_name(name, short_names[i]))
			return FLAG(i);
	}
	return 0;
}

unsigned int shown_values(const struct report *report, const struct totals *totals)
{
	return report->values & ((totals->summary.asked & ALL_FLAGS) | FLAG_TIME);
}

bool cpu_shown(const struct report *report, unsigned int cpu, uint64_t count)
{
	return count || (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &report->snapshot->allowed_cpus));
}

uint64_t time_percentile(const struct totals *totals, unsigned int percent)
{
	const struct value *time = &totals->summary.value[VALUE_TIME];
	struct cpt_estimate estimate = {
		.count = time->measured, .sum = time->sum, .min = time->min, .max = time->max,
		.rank = cpt_rank_of(time->measured, percent),
	};

	for (int i = 0; i < CPT_BUCKETS; i++)
		cpt_estimate_add(&estimate, cpt_bucket_min(i), cpt_bucket_max(i),
				 totals->buckets[i]);
	return cpt_estimate_finish(&estimate);
}

char *format_average(char text[32], const struct value *value)
{
	uint64_t tenths = (value->sum % value->measured * 10 + value->measured / 2) /
			  value->measured;

	snprintf(text, 32, "%" PRIu64 ".%u", value->sum / value->measured + tenths / 10,
		 (unsigned int)(tenths % 10));
	return text;
}

static const char *failure_text(int number)
{
	switch (number) {
	case EACCES:
	case EPERM:
		return "not permitted (see kernel.perf_event_paranoid)";
	case EMFILE:
	case ENFILE:
		return "out of file descriptors";
	case ENOMEM:
		return "out of memory";
	case EBUSY:
		return "the PMU is in use";
	default:
		return "not supported";
	}
}

static const char *counter_warning(const struct totals *totals, enum cpt_counter counter)
{
	const struct summary *summary = &totals->summary;
	int failure = counter_failure(counter);

	if ((summary->multiplexed & FLAG(counter)) && counters_are_hybrid())
		return "counts on one of several kinds of core, so some calls are unmeasured";
	if (summary->multiplexed & FLAG(counter))
		return "multiplexed, so some calls are unmeasured";
	if (failure && summary->value[counter].measured < totals_count(totals))
		return failure_text(failure);
	return summary->user_only & FLAG(counter) ? "user mode only" : NULL;
}

bool format_note(char *note, size_t size, const struct scope_snapshot *scope, unsigned int values)
{
	const struct totals *totals = scope->totals;
	size_t length = 0;

	if (scope->stats.hits != totals_count(totals) + totals_lost(totals) + scope->stats.open)
		length = snprintf(note, size,
				  "the calls do not add up to the hits: was one ended twice?");
	for (int i = 0; i < CPT_NR_COUNTERS && length < size; i++) {
		const char *why = values & FLAG(i) ? counter_warning(totals, i) : NULL;

		if (why)
			length += snprintf(note + length, size - length, "%s%s: %s",
					   length ? "; " : "", value_name(i), why);
	}
	return length;
}

int print_name(FILE *stream, const char *name, bool json)
{
	char buffer[CPT_ESCAPE_SIZE];
	int width = 0;

	for (struct cpt_span rest = cpt_span_of(name); rest.len;) {
		struct cpt_span piece = cpt_escape_next(&rest, json, buffer);

		width += cpt_utf8_count(piece);
		if (stream)
			fwrite(piece.text, 1, piece.len, stream);
	}
	return width;
}
