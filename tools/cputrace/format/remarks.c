// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"
#include "remarks.h"

/* Bounds the memory of an export that runs for months. */
#define WARNINGS_KEPT 65536
/* How many of a set's events get a line of their own about one kind of thing. */
#define MEMBERS_LISTED_MAX 4

static void add_remark(struct buffer *line, uint64_t count, const char *what)
{
	if (count)
		buffer_printf(line, "%s%" PRIu64 " %s", line->length ? ", " : "", count, what);
}

/* "NAME: LINE", escaped; or NULL if @line is empty. Releases @line. */
static char *finish_remarks(const char *name, struct buffer *line)
{
	auto_string raw = line->length ? xasprintf("%s: %s", name, line->data) : NULL;

	buffer_release(line);
	return raw ? escape_text(raw, NULL) : NULL;
}

static void add_failure(struct buffer *line, const struct snap_event *event)
{
	if (snap_event_failed(event))
		buffer_printf(line, "failed (%s)", event->error ?: "no reason given");
}

static void add_losses(struct buffer *line, const struct snap_event *event)
{
	if (!snap_event_failed(event) && !strcmp(event->state, "waiting"))
		buffer_printf(line, "waiting for its module");
	for (size_t i = 0; i < event->nr_lost; i++) {
		auto_string what = xasprintf("lost (%s)", event->lost[i].reason);

		add_remark(line, event->lost[i].count, what);
	}
	add_remark(line, event->missed, "missed by the kernel");
	add_remark(line, event->throttled, "times throttled");
	add_remark(line, event->unfollowed, "children not followed");
}

static void add_note(struct buffer *line, const struct snap_event *event)
{
	if (event->note && *event->note)
		buffer_printf(line, "%s%s", line->length ? "; " : "", event->note);
}

char *describe_losses(const struct snap_event *event)
{
	struct buffer line = {};

	add_losses(&line, event);
	return finish_remarks(event->name, &line);
}

char *describe_trouble(const struct snap_event *event)
{
	struct buffer line = {};

	add_failure(&line, event);
	add_losses(&line, event);
	add_note(&line, event);
	return finish_remarks(event->name, &line);
}

/* Whether more events of @set may be warned of. Says so at the first that may not. */
static bool has_warnings_left(struct hash_index *printed, const char *set)
{
	for (int n = 0; n <= MEMBERS_LISTED_MAX; n++) {
		auto_string mark = xasprintf("%d\n%s", n, set);

		if (hash_index_find_text(printed, mark))
			continue;
		hash_index_intern(printed, mark);
		if (n == MEMBERS_LISTED_MAX)
			print_warning("more functions of that set have notes or errors, which JSON shows");
		return n < MEMBERS_LISTED_MAX;
	}
	return false;
}

void warn_of_notice(const struct snap_event *event, const char *name)
{
	static struct hash_index printed;
	auto_string warning = NULL;
	struct buffer line = {};

	add_failure(&line, event);
	add_note(&line, event);
	warning = finish_remarks(name, &line);
	if (!warning || hash_index_find_text(&printed, warning))
		return;
	if (printed.nr_items >= WARNINGS_KEPT)
		hash_index_clear(&printed, free);
	if (!event->set || has_warnings_left(&printed, event->set))
		print_warning("%s", hash_index_intern(&printed, warning));
}

void warn_of_notices(const struct snapshot *snap)
{
	for (size_t i = 0; i < snap->nr_events; i++)
		warn_of_notice(snap->events[i], snap->events[i]->name);
}

char *describe_uncounted(const struct snap_event *event)
{
	struct buffer line = {};

	add_remark(&line, event->filtered, "filtered out");
	add_remark(&line, event->open, "still open");
	if (event->open && event->oldest_open_ns)
		buffer_printf(&line, " (the oldest for %s)", duration(event->oldest_open_ns).text);
	add_remark(&line, event->unmatched, "ended without a begin");
	return finish_remarks(event->name, &line);
}

void describe_group(struct strings *lines, const struct event_group *group,
		    char *(*describe)(const struct snap_event *event))
{
	size_t count = 0;
	char *sum;

	for_each_value(member, group->members, group->nr_members) {
		auto_string line = describe(member);

		if (line && ++count <= MEMBERS_LISTED_MAX)
			strings_add(lines, no_free_ptr(line));
	}
	if (count <= MEMBERS_LISTED_MAX)
		return;
	strings_add(lines, xasprintf("and %zu more such functions, which JSON shows",
				     count - MEMBERS_LISTED_MAX));
	sum = describe(group->total);
	if (sum)
		strings_add(lines, xasprintf("in all, %s", sum));
	free(sum);
}

void warn_of_losses(const struct snapshot *snap)
{
	auto_event_groups groups = event_groups_of(snap);
	auto_strings lines = {};

	for_each_item(group, groups.items, groups.count)
		describe_group(&lines, group, describe_losses);
	for_each_string(line, &lines)
		print_warning("%s", line);
}
