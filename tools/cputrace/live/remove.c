// SPDX-License-Identifier: GPL-2.0
#include "remove.h"

/* A prefix could also match an event that another client adds just then, so a few go by name. */
#define BY_PREFIX_MIN 8

static void add_line(struct buffer *commands, const char *verb, const char *name, size_t length,
		     const char *wildcard)
{
	buffer_printf(commands, "%s \"", verb);
	for (size_t i = 0; i < length; i++) {
		buffer_add(commands, "\\", !!strchr("*?[\\", name[i]));
		buffer_add(commands, &name[i], 1);
	}
	buffer_printf(commands, "%s\"\n", wildcard);
}

void add_command_on(struct buffer *commands, const char *verb, const char *name)
{
	add_line(commands, verb, name, strlen(name), "");
}

/* @all is sorted, and is all the session's events that share some prefix. */
static void remove_among(struct buffer *commands, const struct strings *names, char *const *all,
			 size_t count)
{
	size_t shared = 0, nr_wanted = 0;

	while (all[0][shared] && all[0][shared] == all[count - 1][shared])
		shared++;
	while (nr_wanted < count && strings_have(names, all[nr_wanted]))
		nr_wanted++;
	if (nr_wanted == count && (count == 1 || count >= BY_PREFIX_MIN)) {
		add_line(commands, "remove", all[0], shared, count > 1 ? "*" : "");
		return;
	}
	for (size_t first = 0, end = 0; count > 1 && first < count; first = end) {
		while (end < count && all[end][shared] == all[first][shared])
			end++;
		remove_among(commands, names, all + first, end - first);
	}
}

void add_removals(struct buffer *commands, const struct strings *names,
		  const struct snapshot *snap)
{
	auto_strings all = {};

	for_each_event(event, snap)
		strings_add(&all, xstrdup(event->name));
	strings_sort(&all);
	if (all.count)
		remove_among(commands, names, all.items, all.count);
}
