// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "base/kallsyms_file.h"
#include "lang/clone.h"
#include "line.h"
#include "perf_events.h"
#include "presence.h"
#include "state.h"
#include "tracefs.h"

struct search {
	const char *name;
	bool is_found;
};

/* A tracepoint's bare name is found by the function that the kernel makes for each. */
static void look_at(const struct kallsyms_line *line, void *context)
{
	struct search *search = context;
	struct cpt_span name = cpt_span_of(line->name);
	size_t length;

	if (cpt_clone_of(line->name, &length))
		name.len = length;
	cpt_span_take(&name, "__traceiter_");
	search->is_found |= line->is_code && cpt_span_is(name, search->name);
}

static bool lacks_function(const char *name)
{
	struct search search = { .name = name };

	for (const struct named_perf_event *event = named_perf_events; event->name; event++)
		if (!strcmp(event->name, name))
			return false;
	return !kallsyms_file_read(RUNNING_KALLSYMS, look_at, &search) && !search.is_found;
}

static bool lacks(const char *source)
{
	auto_string entry = NULL;

	if (is_glob(source) || strpbrk(source, ",+") ||
	    name_is_among(source, "uprobe:* uretprobe:* usdt:* anchor:* task:runq task:o*cpu"))
		return false;
	if (!strpbrk(source, ":/") || name_is_among(source, "kprobe:* kretprobe:*"))
		return lacks_function(probe_name(source));
	if (starts_with(source, "syscalls:") && !starts_with(source, "syscalls:sys_"))
		entry = xasprintf("syscalls:sys_enter_%s", probe_name(source));
	return tracefs_lacks(entry ?: source);
}

bool kernel_lacks_source_of(const char *command)
{
	struct line line;

	if (cpt_command_parse(&line.command, cpt_span_of(command), &line.error))
		return false;
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_span typed = line.command.request.source[side];
		auto_string source = typed.text ? span_unquoted(typed) : NULL;

		if (source && lacks(source))
			return true;
	}
	return false;
}
