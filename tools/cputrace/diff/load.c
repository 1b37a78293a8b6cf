// SPDX-License-Identifier: GPL-2.0
/* Reads either a snapshot, or what `cputrace stat -j` or `perf stat -j` printed. */
#include <ctype.h>
#include <string.h>

#include "base/util.h"
#include "diff.h"
#include "model/scanner.h"

#define COUNTER_VALUE "\"counter-value\""
#define MAX_DIGITS 24

/* "1234.500000", with a comma in some locales. False for "<not counted>" and the like. */
static bool parse_scaled(const char *text, __int128 *scaled)
{
	size_t whole = strspn(text, "0123456789");
	int scale = DIFF_SCALE;

	if (!whole || whole > MAX_DIGITS)
		return false;
	for (*scaled = 0; whole; whole--)
		*scaled = *scaled * 10 + (*text++ - '0') * DIFF_SCALE;
	text += *text == '.' || *text == ',';
	for (; isdigit((unsigned char)*text); text++) {
		scale /= 10;
		*scaled += (*text - '0') * scale;
	}
	return !*text;
}

static const char *text_of(struct json_object *line, const char *name)
{
	return json_object_get_string(json_object_object_get(line, name)) ?: "";
}

/* What `cputrace stat` adds to perf's keys. The latest line of an event has the totals. */
static void read_warnings(struct snap_event *event, struct json_object *line)
{
	uint64_t lost = json_object_get_uint64(json_object_object_get(line, "lost"));

	if (lost > snap_event_lost(event))
		snap_event_add_lost(event, "hits or tasks", lost - snap_event_lost(event));
	if (*text_of(line, "error"))
		event->error = snapshot_intern(event->snapshot, text_of(line, "error"));
	if (*text_of(line, "note"))
		event->note = snapshot_intern(event->snapshot, text_of(line, "note"));
}

/* Lines of one event, for intervals, CPUs or threads, add up. */
static void add_counter(struct scanner *in, struct snapshot *snap, struct json_object *line)
{
	const char *counted = text_of(line, "counter-value"), *cgroup = text_of(line, "cgroup");
	auto_string name = xasprintf("%s%s%s", text_of(line, "event"), *cgroup ? " " : "", cgroup);
	struct snap_event *event = snapshot_event(snap, name);
	__int128 scaled;

	if (!event->nr_values)
		snap_event_add_value(event, text_of(line, "unit"));
	read_warnings(event, line);
	if (!*name)
		scanner_fail(in, "a counter without an \"event\"");
	else if (parse_scaled(counted, &scaled))
		snap_value_record(snap_event_row(event, NULL, 0)->values, scaled, false);
	else if (*counted != '<')
		scanner_fail(in, "\"%s\" is not a counter's value", counted);
}

/* stat shares standard error with the measured program, so other lines are passed over. */
static struct snapshot *parse_stat(const char *text, size_t size, const char *origin)
{
	auto_snapshot snap = snapshot_new();
	bool intervals = false;
	struct scanner in;

	scanner_init(&in, text, size, origin);
	while (scanner_peek(&in)) {
		const char *end = memchr(in.at, '\n', in.end - in.at) ?: in.end;
		const char *brace = memchr(in.at, '{', end - in.at);

		if (brace && memmem(brace, end - brace, COUNTER_VALUE, strlen(COUNTER_VALUE))) {
			struct json_object *line;
			bool timed;

			in.at = brace;
			line = scanner_value(&in);
			timed = json_object_object_get(line, "interval");
			/* What follows the intervals is their summary. */
			if (!in.failed && (timed || !intervals))
				add_counter(&in, snap, line);
			intervals |= timed;
			json_object_put(line);
		}
		in.at = end;
	}
	scanner_release(&in);
	return in.failed ? NULL : no_free_ptr(snap);
}

/* A snapshot can hold "counter-value" as a task's name, but never followed by a colon. */
static bool is_stat_output(const char *text)
{
	while ((text = strstr(text, COUNTER_VALUE))) {
		text += strlen(COUNTER_VALUE);
		if (text[strspn(text, " \t")] == ':')
			return true;
	}
	return false;
}

int result_load(struct result *result, const char *path)
{
	size_t size;
	auto_string text = read_whole_file(path, &size);

	if (!text)
		return -1;
	result->from_stat = is_stat_output(text);
	result->snap = (result->from_stat ? parse_stat : snapshot_parse)(text, size, path);
	if (!result->snap) {
		print_cure("diff reads what --format json or stat -j wrote.");
		return -1;
	}
	result->totals = snapshot_copy(result->snap);
	for (size_t i = 0; i < result->totals->nr_events; i++)
		snap_event_keep_first(result->totals->events[i], 0);
	return 0;
}

void result_release(struct result *result)
{
	snapshot_free(result->snap);
	snapshot_free(result->totals);
}
