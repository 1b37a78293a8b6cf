// SPDX-License-Identifier: GPL-2.0
#include "caveats.h"

#include <stdlib.h>

#include "perfdata/sideband.h"
#include "perfdata/stack_copy.h"

static void warn_of_bits(const struct input *input, size_t event, const char *member, uint64_t bits)
{
	struct buffer numbers = { 0 };

	if (!bits)
		return;
	for (uint64_t left = bits; left; left &= left - 1)
		buffer_printf(&numbers, "%s%d", left == bits ? "" : ", ", __builtin_ctzll(left));
	print_warning("%s in %s has an unknown layout, with %s bit %s, and may be misread; try a newer cputrace",
		      input->events[event].name, input->recording.name, member, numbers.data);
	free(numbers.data);
}

static void warn_of_layout(const struct input *input, size_t index)
{
	const struct perf_event *event = &input_events(input)->list[index];

	warn_of_bits(input, index, "sample_type", event->layout & ~KNOWN_SAMPLE_TYPES);
	warn_of_bits(input, index, "attr flag", event->flags & ~KNOWN_ATTR_FLAGS);
	if (event->layout & PERF_SAMPLE_READ)
		warn_of_bits(input, index, "read_format", event->read_format & ~KNOWN_READ_FORMATS);
	if (event->layout & PERF_SAMPLE_BRANCH_STACK)
		warn_of_bits(input, index, "branch_sample_type",
			     event->branch_sample_type & ~KNOWN_BRANCH_TYPES);
	if (event->layout & PERF_SAMPLE_READ && event->flags & ATTR_WRITE_BACKWARD)
		print_warning("the periods of %s in %s are wrong, as its running totals are in reverse order; record without :S or without --overwrite",
			      input->events[index].name, input->recording.name);
}

/* How the event keeps user stacks, if in a way that gives no frames here; else NULL. */
static const char *unread_stacks(const struct perf_event *event)
{
	if (event->layout & PERF_SAMPLE_STACK_USER && !stack_copy_is_usable(event))
		return "copies of user stacks, which are not unwound on its machine";
	if (event->layout & PERF_SAMPLE_BRANCH_STACK &&
	    event->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		return "user stacks as branch records, which are not read";
	if (event->flags & ATTR_DEFER_CALLCHAIN)
		return "deferred user stacks, which are not joined to their samples";
	return NULL;
}

static uint64_t count_records(const struct input *input, uint32_t type)
{
	uint64_t count = 0;

	for (size_t i = 0; i < input->recording.nr_streams; i++)
		count += input->prescans[i].records[type];
	return count;
}

/* Records that we skip are harmless beside samples. Without any, they may explain the zero. */
static void warn_of_records(const struct input *input)
{
	uint64_t unknown = 0;

	if (count_records(input, PERF_RECORD_SAMPLE))
		return;
	if (count_records(input, RECORD_AUXTRACE))
		print_warning("%s has no samples, but a hardware trace, which is not decoded; `perf inject --itrace` makes samples of it",
			      input->recording.name);
	for (uint32_t type = 0; type <= RECORD_TYPES; type++)
		unknown += perf_record_name(type) ? 0 : count_records(input, type);
	if (unknown)
		print_warning("%s has no samples, but %llu records of unknown types, which -D shows",
			      input->recording.name, (unsigned long long)unknown);
}

void caveats_of_recording(const struct input *input)
{
	const struct perf_events *events = input_events(input);
	const char *stacks = NULL;

	for (size_t i = 0; i < events->count; i++) {
		if (input->events[i].samples)
			warn_of_layout(input, i);
		stacks = stacks ?: unread_stacks(&events->list[i]);
	}
	if (stacks)
		print_warning("%s holds %s; record with --call-graph fp", input->recording.name,
			      stacks);
	warn_of_records(input);
}

void caveats_of_samples(const struct input *input)
{
	walk_ends_warn(input->history.copied_ends, input->recording.name);
	for (size_t i = 0; i < input_events(input)->count; i++) {
		const struct input_event *event = &input->events[i];

		warn_of_bits(input, i, "register ABI", event->unknown_abi);
		if (event->excess && !event->unknown_abi)
			print_warning("samples of %s in %s are %u bytes longer than their known fields, and may be misread",
				      event->name, input->recording.name, event->excess);
	}
}
