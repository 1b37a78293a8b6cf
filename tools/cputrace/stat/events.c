// SPDX-License-Identifier: GPL-2.0
/* What -e, --filter and -G ask for. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "names/tracefs.h"
#include "stat.h"

/* perf's event modifiers. p, P and S concern samples, and make no difference to a count. */
#define MODIFIERS "ukhIGHpPSDWe"
#define FUNCTION_SOURCES "kprobe:* kretprobe:* uprobe:* uretprobe:* usdt:*"

/* Naming any of the modes, or either of guest and host, leaves out those that are not named. */
static struct stat_modifiers parse_modifiers(const char *letters)
{
	bool chooses_mode = strpbrk(letters, "ukh"), chooses_side = strpbrk(letters, "GH");

	return (struct stat_modifiers){
		.exclude_user = chooses_mode && !strchr(letters, 'u'),
		.exclude_kernel = chooses_mode && !strchr(letters, 'k'),
		.exclude_hv = chooses_mode && !strchr(letters, 'h'),
		.exclude_host = chooses_side && !strchr(letters, 'H'),
		.exclude_guest = chooses_side && !strchr(letters, 'G'),
		.exclude_idle = strchr(letters, 'I'),
		.pinned = strchr(letters, 'D'),
		.exclusive = strchr(letters, 'e'),
		.weak = strchr(letters, 'W'),
	};
}

static struct stat_event *add_event(struct stat_events *events, const char *name,
				    const char *modifiers)
{
	struct stat_event *event = APPEND(events->items, events->count);

	event->name = xstrdup(name);
	event->modifiers = parse_modifiers(modifiers);
	return event;
}

/* The kernel accepts :G and :I for any event, but only a hardware PMU acts on them. */
static void warn_of_no_effect(const char *name, const char *letters)
{
	struct stat_modifiers modifiers = parse_modifiers(letters);

	if (modifiers.exclude_host)
		print_warning("%s is no hardware event, so :G does not leave out the host", name);
	if (modifiers.exclude_idle)
		print_warning("%s is no hardware event, so :I does not leave out idle time", name);
}

static int add_tracepoints(struct stat_events *events, const char *source, const char *modifiers)
{
	auto_strings found = {};
	int err = 0;

	/* Only the module knows which functions it can probe, so their globs are kept till then. */
	if (is_glob(source) && !name_is_among(source, FUNCTION_SOURCES))
		err = tracefs_match(&found, source);
	else
		strings_add(&found, xstrdup(source));
	if (!err && !found.count) {
		err = fail("no tracepoint matches '%s'", source);
		print_cure("'cputrace list' shows the events.");
	}
	for_each_string(name, &found)
		add_event(events, name, modifiers)->tracepoint = xstrdup(name);
	return err;
}

/* Cuts ":MODIFIERS" off @name and returns them. The "u" of "sched:u" is not one. */
static const char *cut_modifiers(char *name)
{
	char *colon = strrchr(name, ':');
	struct perf_event_id id;

	if (!colon || colon[1 + strspn(colon + 1, MODIFIERS)] ||
	    name_is_among(name, "uprobe:* uretprobe:* usdt:*"))
		return "";
	*colon = '\0';
	if (strchr(name, ':') || perf_event_by_name(name, &id))
		return colon + 1;
	*colon = ':';
	return "";
}

static int add_one(struct stat_events *events, const char *typed, const char *group_modifiers)
{
	auto_string name = xstrdup(typed);
	auto_string modifiers = xasprintf("%s%s", cut_modifiers(name), group_modifiers);
	struct perf_event_id id;
	int err = 0;

	if (perf_event_by_name(name, &id)) {
		add_event(events, typed, modifiers)->id = id;
		if (id.type == PERF_TYPE_SOFTWARE)
			warn_of_no_effect(name, modifiers);
	} else if (strchr(name, ':') && !strpbrk(name, " \t\r\n\"{}#")) {
		err = add_tracepoints(events, name, modifiers);
		warn_of_no_effect(name, modifiers);
	} else {
		err = fail("'%s' is not an event", typed);
		print_cure("Write a tracepoint as SYSTEM:NAME; 'cputrace list' shows the events.");
	}
	return err;
}

static int add_list(struct stat_events *events, const char *text, size_t length,
		    const char *group_modifiers)
{
	auto_string list = xstrndup(text, length);

	for_each_word(name, list, ", \t\r\n")
		if (add_one(events, name, group_modifiers))
			return -1;
	return 0;
}

/* Takes "{a,b}" or "{a,b}:MODIFIERS" from the start of *@text. */
static int add_group(struct stat_events *events, const char **text)
{
	const char *close = strchr(*text, '}');
	size_t first = events->count, length;
	auto_string modifiers = NULL;
	int err;

	if (!close)
		return fail("the group '%s' has no closing brace", *text);
	length = close[1] == ':' ? 1 + strspn(close + 2, MODIFIERS) : 0;
	modifiers = xstrndup(close + 1, length);
	err = add_list(events, *text + 1, close - *text - 1, modifiers);
	for (size_t i = first + 1; i < events->count; i++)
		events->items[i].grouped = true;
	*text = close + 1 + length;
	return err;
}

int stat_events_add(struct stat_events *events, const char *list)
{
	int err = 0;

	events->latest = events->count;
	while (*list && !err) {
		size_t length = strcspn(list, "{");

		err = length ? add_list(events, list, length, "") : add_group(events, &list);
		list += length;
	}
	if (!err && events->latest == events->count)
		return fail("-e needs the name of an event");
	return err;
}

/* As in perf, --filter applies to every event of the -e before it. */
int stat_events_filter(struct stat_events *events, const char *filter)
{
	if (!events->count)
		return fail("--filter must follow the -e of a tracepoint");
	for (size_t i = events->latest; i < events->count; i++) {
		struct stat_event *event = &events->items[i];
		auto_string old = event->filter;

		if (!event->tracepoint)
			return fail("--filter is for tracepoints; give %s an -e of its own",
				    event->name);
		event->filter = old ? xasprintf("(%s) && (%s)", old, filter) : xstrdup(filter);
		for (char *end = event->filter; (end = strpbrk(end, "\r\n"));)
			*end = ' ';
	}
	return 0;
}

/* The cgroups of -G pair with events by position, and a single one applies to all events. */
int stat_events_assign_cgroups(struct stat_events *events, const char *list)
{
	bool single = !strchr(list, ',');
	size_t first = 0;

	/* A later -G carries on where the one before it left off. */
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].cgroup)
			first = i + 1;
	for (size_t i = first; i < events->count && *list; i++) {
		size_t length = strcspn(list, ",");

		if (length)
			events->items[i].cgroup = xstrndup(list, length);
		if (!single)
			list += length + !!list[length];
	}
	return *list && !single ? fail("-G names more cgroups than there are events") : 0;
}

struct stat_event *stat_events_copy(struct stat_events *events, const struct stat_event *like,
				    const char *name)
{
	struct stat_event *event = add_event(events, name, "");

	event->modifiers = like->modifiers;
	event->grouped = like->grouped;
	event->tracepoint = xstrdup(like->tracepoint);
	event->set = like->set ? xstrdup(like->set) : NULL;
	event->filter = like->filter ? xstrdup(like->filter) : NULL;
	event->cgroup = like->cgroup ? xstrdup(like->cgroup) : NULL;
	return event;
}

void stat_event_release(struct stat_event *event)
{
	free(event->name);
	free(event->typed);
	free(event->error);
	free(event->note);
	free(event->tracepoint);
	free(event->label);
	free(event->set);
	free(event->filter);
	free(event->cgroup);
	free(event->cells);
}

void stat_events_release(struct stat_events *events)
{
	for_each_item(event, events->items, events->count)
		stat_event_release(event);
	free(events->items);
}
