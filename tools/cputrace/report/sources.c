// SPDX-License-Identifier: GPL-2.0
/* Finds the recorded events that a command's sources mean, and adds links to them. */
#include <stdlib.h>

#include "base/util.h"
#include "query.h"

#define LISTED_EVENTS_MAX 12
#define SWITCH "sched:sched_switch"

/* How a task's state shows in the scheduler's tracepoints. */
static const struct edge {
	const char *state, *event;
	const char *tid, *comm;		/* the fields that name the task */
	enum cpt_side side;
	bool runs;			/* the task is the one that the sample caught */
	bool optional;
	const char *instead;		/* serves if @event was not recorded */
} edges[] = {
	{ "task:runq", "sched:sched_wakeup", "pid", "comm", .instead = "sched:sched_waking" },
	{ "task:runq", "sched:sched_wakeup_new", "pid", "comm", .optional = true },
	{ "task:runq", SWITCH, "prev_pid", "prev_comm", .side = CPT_BEGIN },
	{ "task:runq", SWITCH, "next_pid", "next_comm", .side = CPT_END },
	{ "task:offcpu", SWITCH, "prev_pid", "prev_comm", .side = CPT_BEGIN, .runs = true },
	{ "task:offcpu", SWITCH, "next_pid", "next_comm", .side = CPT_END },
	{ "task:oncpu", SWITCH, "next_pid", "next_comm", .side = CPT_BEGIN },
	{ "task:oncpu", SWITCH, "prev_pid", "prev_comm", .side = CPT_END, .runs = true },
};

static const struct cpt_item duration = {
	.text = { "time_ns", sizeof("time_ns") - 1 },
	.name = { "time_ns", sizeof("time_ns") - 1 },
};

/* Perf's names have more to them: "cycles:P", "cpu_core/cycles/", "page-faults/period=1/". */
static bool names_perf_event(struct cpt_span pattern, const char *name)
{
	while (*name) {
		struct cpt_span part = { name, strcspn(name, ":/,") };

		if (!cpt_is_glob(pattern) && cpt_glob_matches(pattern, part))
			return true;
		name += part.len + !!name[part.len];
	}
	return false;
}

/* `perf probe vfs_read` makes probe:vfs_read, and `perf probe vfs_read%return` its twin. */
static char *recorded_spelling(const char *source)
{
	char *spelling;

	if (starts_with(source, "kprobe:"))
		return xasprintf("probe:%s", source + strlen("kprobe:"));
	if (starts_with(source, "kretprobe:"))
		return xasprintf("probe:%s__return", source + strlen("kretprobe:"));
	spelling = xstrdup(source);
	if (strchr(spelling, '/'))
		*strchr(spelling, '/') = ':';
	return spelling;
}

static bool names_tracepoint(const char *source, const char *name)
{
	char *spelling = recorded_spelling(source);
	const char *event = strchrnul(name, ':');
	struct cpt_span bare;
	bool same;

	event += !!*event;
	bare = cpt_span_between(strchr(spelling, ':') ? name : event, event + strcspn(event, ":/"));
	same = cpt_glob_matches(cpt_span_of(spelling), bare);
	free(spelling);
	return same;
}

static bool means(const char *source, const struct input *input, size_t index)
{
	const struct input_event *event = &input->events[index];

	if (!strcmp(source, event->name))
		return true;
	if (event->hidden)
		return false;
	if (cpt_glob_matches(cpt_span_of(source), cpt_span_of(event->name)))
		return true;
	if (input_events(input)->list[index].type == PERF_TYPE_TRACEPOINT)
		return names_tracepoint(source, event->name);
	return names_perf_event(cpt_span_of(source), event->name);
}

/* The first of inputs->names from @from on that @source means; or their number. */
static size_t find_name(const struct inputs *inputs, const char *source, size_t from)
{
	size_t first = inputs->nr_names;

	for (size_t i = 0; i < inputs->count; i++) {
		const struct input *input = &inputs->list[i];

		for (size_t j = 0; j < input_events(input)->count; j++) {
			size_t name = input->events[j].name_index;

			if (name >= from && name < first && means(source, input, j))
				first = name;
		}
	}
	return first;
}

static int refuse_source(const struct inputs *inputs, struct line *line, enum cpt_side side,
			 const char *source)
{
	const struct cpt_span *sources = line->command.request.source;

	cpt_error_set(&line->error, sources[side].text ?: sources[CPT_BEGIN].text,
		      "no recorded event is '%s': there %s", source,
		      inputs->nr_names == 1 ? "is only" : "are");
	for (size_t i = 0; i < inputs->nr_names && i < LISTED_EVENTS_MAX; i++)
		cpt_error_add(&line->error, "%s %s", i ? "," : "", inputs->names[i]);
	if (inputs->nr_names > LISTED_EVENTS_MAX)
		cpt_error_add(&line->error, ", and more that --header-only shows");
	return -ENOENT;
}

static void add_sum(struct answer *answer, const struct cpt_item *item, bool with_histogram)
{
	char *name = span_copy(item->name);
	int column = snap_event_find_value(answer->event, name);

	if (column < 0) {
		column = snap_event_add_value(answer->event, name);
		answer->sums[answer->nr_sums++] = item;
	}
	answer->histograms |= (unsigned int)with_histogram << column;
	free(name);
}

static void add_columns(struct answer *answer)
{
	const struct cpt_request *request = answer_request(answer);

	for (size_t i = 0; i < request->nr_keys; i++) {
		char *name = span_copy(request->keys[i].name);

		snap_event_add_key(answer->event, name);
		free(name);
	}
	if (request->is_scope)
		add_sum(answer, &duration, true);
	for (size_t i = 0; i < request->nr_sums; i++)
		add_sum(answer, &request->sums[i], false);
	if (cpt_request_has(request, CPT_OPT_HIST))
		add_sum(answer, &request->hist, true);
	/* No recording has these, so they stay "not supported". */
	for (int counter = 0; counter < CPT_NR_COUNTERS; counter++) {
		if (request->counters >> counter & 1)
			snap_event_add_value(answer->event, cpt_counter_name(counter));
	}
}

/* NULL, with the line's error, if the command's own name is taken. */
static struct answer *add_answer(struct report_query *query, struct line *line, const char *source)
{
	const struct cpt_request *request = &line->command.request;
	char *name = request->name.text ? span_unquoted(request->name) : xstrdup(source);
	struct answer *answer;

	for (int number = 2; snapshot_find(query->snap, name); number++) {
		free(name);
		if (request->name.text) {
			cpt_error_set(&line->error, request->name.text,
				      "this name is taken; name= goes with one event");
			return NULL;
		}
		name = xasprintf("%s~%d", source, number);
	}
	answer = xmalloc(sizeof(*answer));
	*answer = (struct answer){
		.line = line, .event = snapshot_event(query->snap, name),
		.number = query->nr_answers, .again = request->again ?: CPT_AGAIN_LAST,
	};
	free(name);
	query->answers = must_grow(query->answers, query->nr_answers,
				   sizeof(struct answer *));
	query->answers[query->nr_answers++] = answer;

	answer->event->source = snapshot_intern(query->snap, source);
	answer->event->scope = request->is_scope;
	answer->event->elapsed_ns = query->snap->elapsed_ns;
	answer->event->log = request->is_log;
	if (!request->is_log)
		add_columns(answer);
	return answer;
}

static void add_link(struct report_query *query, const struct answer *answer, enum cpt_side side,
		     struct origin origin)
{
	size_t event = origin.event->index;
	struct link **place = &query->by_input[origin.input->index].links[event];
	struct link *link = xcalloc(1, sizeof(*link));
	bool counted = false;

	for (const struct link *other = *place; other; other = other->next)
		counted |= other->answer == answer;
	if (!counted)
		input_describe_event(origin.input, event, answer->event);
	while (*place && side == CPT_BEGIN)
		place = &(*place)->next;
	link->next = *place;
	*place = link;
	link->answer = answer;
	link->side = side;
	link->origin = origin;
	link->origin.in_scope = answer->event->scope;
	link->origin.format = tracepoints_format(&query->tracepoints, query->inputs,
						 origin.input, event);
	query->links = must_grow(query->links, query->nr_links, sizeof(struct link *));
	query->links[query->nr_links++] = link;
}

/* Links @answer to the events of one name in every recording. @origin may have a subject. */
static void add_links(struct report_query *query, const struct answer *answer, enum cpt_side side,
		      size_t name, struct origin origin)
{
	for (size_t i = 0; i < query->inputs->count; i++) {
		origin.input = &query->inputs->list[i];
		for (size_t j = 0; j < input_events(origin.input)->count; j++) {
			origin.event = &input_events(origin.input)->list[j];
			if (origin.input->events[j].name_index == name)
				add_link(query, answer, side, origin);
		}
	}
}

static int add_counts(struct report_query *query, struct line *line, const char *source)
{
	const struct inputs *inputs = query->inputs;
	size_t found = find_name(inputs, source, 0);

	if (found == inputs->nr_names)
		return refuse_source(inputs, line, CPT_BEGIN, source);
	for (; found < inputs->nr_names; found = find_name(inputs, source, found + 1)) {
		const struct answer *answer = add_answer(query, line, inputs->names[found]);

		if (!answer)
			return -EEXIST;
		add_links(query, answer, CPT_BEGIN, found, (struct origin){ 0 });
	}
	return 0;
}

static int add_task_state(struct report_query *query, struct line *line, const char *state)
{
	const struct inputs *inputs = query->inputs;
	struct answer *answer = add_answer(query, line, state);
	int err = 0;

	if (!answer)
		return -EEXIST;
	answer->task_state = !strcmp(state, "task:runq") ? STATE_RUNQ :
			     !strcmp(state, "task:offcpu") ? STATE_OFFCPU : STATE_ONCPU;
	for (const struct edge *edge = edges; !err && edge < edges + ARRAY_SIZE(edges); edge++) {
		const struct origin subject = {
			.subject_tid = edge->tid, .subject_comm = edge->comm,
			.subject_runs = edge->runs,
		};
		size_t found;

		if (strcmp(edge->state, state))
			continue;
		found = find_name(inputs, edge->event, 0);
		if (found == inputs->nr_names && edge->instead)
			found = find_name(inputs, edge->instead, 0);
		if (found < inputs->nr_names)
			add_links(query, answer, edge->side, found, subject);
		else if (!edge->optional)
			err = refuse_source(inputs, line, CPT_BEGIN, edge->event);
	}
	return err;
}

/* @function, unless NULL, is what the pair stands for. */
static int add_pair(struct report_query *query, struct line *line, char *const sources[2],
		    const char *function)
{
	const struct inputs *inputs = query->inputs;
	struct answer *answer;
	size_t found[2];
	char *name;

	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		found[side] = find_name(inputs, sources[side], 0);
		if (found[side] == inputs->nr_names)
			return refuse_source(inputs, line, side, sources[side]);
		if (find_name(inputs, sources[side], found[side] + 1) < inputs->nr_names)
			return cpt_refuse(&line->error, -EINVAL,
					  line->command.request.source[side].text,
					  "several recorded events are '%s', and a scope takes one",
					  sources[side]);
	}
	name = xasprintf("%s..%s", inputs->names[found[CPT_BEGIN]], inputs->names[found[CPT_END]]);
	answer = add_answer(query, line, function ?: name);
	free(name);
	if (!answer)
		return -EEXIST;
	if (function && !line->command.request.again &&
	    !cpt_names_system_call(cpt_span_of(function)))
		answer->again = CPT_AGAIN_NEST;
	add_links(query, answer, CPT_BEGIN, found[CPT_BEGIN], (struct origin){ 0 });
	add_links(query, answer, CPT_END, found[CPT_END], (struct origin){ 0 });
	return 0;
}

static bool is_task_state(const char *source)
{
	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		if (!strcmp(source, edges[i].state))
			return true;
	}
	return false;
}

int report_query_add_sources(struct report_query *query, struct line *line)
{
	const struct cpt_request *request = &line->command.request;
	char *source = span_unquoted(request->source[CPT_BEGIN]), *pair[2] = { NULL };
	int err;

	if (!request->is_scope) {
		err = add_counts(query, line, source);
	} else if (request->source[CPT_END].text) {
		pair[CPT_BEGIN] = xstrdup(source);
		pair[CPT_END] = span_unquoted(request->source[CPT_END]);
		err = add_pair(query, line, pair, NULL);
	} else if (is_task_state(source)) {
		err = add_task_state(query, line, source);
	} else if (cpt_names_system_call(cpt_span_of(source))) {
		pair[CPT_BEGIN] = xasprintf("syscalls:sys_enter_%s", strchr(source, ':') + 1);
		pair[CPT_END] = xasprintf("syscalls:sys_exit_%s", strchr(source, ':') + 1);
		err = add_pair(query, line, pair, source);
	} else {
		pair[CPT_BEGIN] = xstrdup(source);
		pair[CPT_END] = xasprintf("%s__return", source);
		err = add_pair(query, line, pair, source);
	}
	free(pair[CPT_BEGIN]);
	free(pair[CPT_END]);
	free(source);
	return err;
}
