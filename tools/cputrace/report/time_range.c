// SPDX-License-Identifier: GPL-2.0
#include "time_range.h"

#include <ctype.h>

#define BILLION		1000000000ULL
#define WHOLE		(100 * BILLION)

/* A decimal number in billionths, without the rounding of a double. */
static bool take_decimal(const char **text, uint64_t *billionths)
{
	const char *at = *text;
	uint64_t whole = 0, fraction = 0, unit = BILLION;

	if (!isdigit(at[*at == '.']))
		return false;
	for (; isdigit(*at); at++) {
		whole = 10 * whole + (*at - '0');
		if (whole >= UINT64_MAX / BILLION)
			return false;
	}
	for (at += *at == '.'; isdigit(*at); at++) {
		unit /= 10;
		fraction += unit * (*at - '0');
	}
	*billionths = whole * BILLION + fraction;
	*text = at;
	return true;
}

static bool take(const char **text, char wanted)
{
	return **text == wanted && ++*text;
}

static bool parse_percentages(struct time_range *range, const char *text)
{
	uint64_t first, second = BILLION;

	if (!take_decimal(&text, &first) || !take(&text, '%') || first > WHOLE)
		return false;
	if (take(&text, '-')) {
		if (!take_decimal(&text, &second) || !take(&text, '%'))
			return false;
		*range = (struct time_range){ true, first, second };
	} else {
		if (take(&text, '/') && !take_decimal(&text, &second))
			return false;
		if (!first || !second || second % BILLION || second / BILLION > WHOLE / first)
			return false;
		*range = (struct time_range){ true, first * (second / BILLION - 1),
					      first * (second / BILLION) };
	}
	return !*text && range->until <= WHOLE;
}

static bool parse_seconds(struct time_range *range, const char *text)
{
	*range = (struct time_range){ .until = UINT64_MAX };
	take_decimal(&text, &range->from);
	if (!take(&text, ','))
		return false;
	take_decimal(&text, &range->until);
	return !*text;
}

int time_range_parse(struct time_range *range, const char *text)
{
	if (strchr(text, '%') ? !parse_percentages(range, text) : !parse_seconds(range, text))
		return fail("--time takes START,END in seconds, 10%%-30%% or 10%%/2; not '%s'",
			    text);
	return range->from > range->until ? fail("--time %s ends before it starts", text) : 0;
}

static void leave_out_sums(struct inputs *inputs, const struct input *input)
{
	for (size_t i = 0; i < input_events(input)->count; i++) {
		if (!input->events[i].sums)
			continue;
		print_warning("--time leaves out the waits that perf added up in %s, which have no times; record with a lower --off-cpu-thresh",
			      input->recording.name);
		if (inputs->until >= OFF_CPU_SUM_TIME)
			inputs->until = OFF_CPU_SUM_TIME - 1;
	}
}

int time_range_apply(const struct time_range *range, struct inputs *inputs)
{
	uint64_t first = UINT64_MAX, last = 0;

	for (size_t i = 0; i < inputs->count; i++) {
		const struct input *input = &inputs->list[i];

		if (!input_events(input)->list[0].time_at)
			return fail("%s has no times for --time; record with `perf record -T`",
				    input->recording.name);
		first = input->first_time < first ? input->first_time : first;
		last = input->last_time > last ? input->last_time : last;
	}
	inputs->from = range->from;
	inputs->until = range->until;
	if (range->relative && first <= last) {
		/* Slices that touch share no sample. */
		inputs->from = first + (__int128)(last - first) * range->from / WHOLE +
			       !!range->from;
		inputs->until = first + (__int128)(last - first) * range->until / WHOLE;
	} else if (first <= last && (range->from > last || range->until < first)) {
		print_warning("--time selects nothing: the samples are from %.6f to %.6f",
			      (double)first / BILLION, (double)last / BILLION);
	}
	for (size_t i = 0; i < inputs->count; i++)
		leave_out_sums(inputs, &inputs->list[i]);
	return 0;
}
