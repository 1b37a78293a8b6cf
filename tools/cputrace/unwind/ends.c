// SPDX-License-Identifier: GPL-2.0
#include "ends.h"

#include <string.h>

enum cpt_walk_end walk_end_of_mark(const char *frame)
{
	if (!starts_with(frame, CUT_MARK_START))
		return CPT_END_COMPLETE;
	frame += strlen(CUT_MARK_START);
	for (int end = CPT_END_COMPLETE + 1; end < CPT_NR_WALK_ENDS; end++)
		if (starts_with(frame, cpt_walk_end_name(end)))
			return end;
	return CPT_END_NO_RULE;
}

static const char *reason_for(enum cpt_walk_end end, bool is_recorded)
{
	switch (end) {
	case CPT_END_NO_TABLE:
		return is_recorded ? "in a file that is missing" :
				     "in a file whose unwind table was not ready";
	case CPT_END_NO_RULE:
		return "in code with neither .eh_frame nor frame pointers";
	case CPT_END_UNREADABLE:
		return is_recorded ? "at the end of perf's copy (try --call-graph dwarf,65528)" :
				     "at a page of the stack that was not in memory";
	case CPT_END_BAD_FRAME:
		return "where .eh_frame led to no code";
	case CPT_END_BUSY:
		return "while the process changed its mappings";
	default:
		return "at the limit on depth";
	}
}

void add_share(struct buffer *text, uint64_t part, uint64_t whole)
{
	double percent = 100.0 * part / whole;

	if (percent < 0.1)
		buffer_printf(text, "under 0.1%%");
	else
		buffer_printf(text, "%.1f%%", percent);
}

void walk_ends_warn(const struct walk_ends *ends, const char *recording)
{
	uint64_t cut = 0, all;
	const char *separator = ": ";
	auto_buffer text = {};

	for (int end = CPT_END_COMPLETE + 1; end < CPT_NR_WALK_ENDS; end++)
		cut += ends->counts[end];
	all = cut + ends->counts[CPT_END_COMPLETE];
	if (!cut || !all)
		return;
	add_share(&text, cut, all);
	buffer_printf(&text, " of the user stacks%s%s were cut short", recording ? " in " : "",
		      recording ?: "");
	for (int end = CPT_END_COMPLETE + 1; end < CPT_NR_WALK_ENDS; end++) {
		if (!ends->counts[end])
			continue;
		buffer_printf(&text, "%s", separator);
		add_share(&text, ends->counts[end], all);
		buffer_printf(&text, " %s", reason_for(end, recording));
		separator = "; ";
	}
	print_warning("%s", text.data);
}
