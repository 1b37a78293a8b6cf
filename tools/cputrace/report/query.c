// SPDX-License-Identifier: GPL-2.0
#include "query.h"

#include <stdlib.h>

#include "names/names.h"
#include "scan.h"

struct worker_state {
	struct key key;
	struct worker_stats by_answer[];
};

struct counting {
	const struct report_query *query;
	struct worker_state **workers;
};

static int check_command(struct line *line)
{
	const struct cpt_request *request = &line->command.request;

	if (line->command.verb != CPT_VERB_ADD)
		return cpt_refuse(&line->error, -EINVAL, line->typed,
				  "a report takes count, scope and log; this command is for a live session");
	if (cpt_request_has(request, CPT_OPT_ON_EXEC))
		return cpt_refuse(&line->error, -EINVAL, request->word[CPT_OPT_ON_EXEC].text,
				  "on_exec is for a live session; perf already starts at the exec");
	return 0;
}

int report_query_parse(struct report_query *query, const struct strings *commands,
		       const struct output_options *output)
{
	query->lines = xcalloc(commands->count + 1, sizeof(*query->lines));
	for (size_t i = 0; i < commands->count; i++) {
		struct line *line = &query->lines[query->nr_lines++];

		if (line_parse(line, commands->items[i]))
			return -1;
		if (check_command(line))
			return line_refuse(line);
		if (line->command.request.is_log && records_check_format(output))
			return -1;
	}
	return 0;
}

/* The one architecture of all the recordings, or else "". */
static const char *common_arch(const struct inputs *inputs)
{
	const char *arch = inputs->list[0].recording.header.features.arch ?: "";

	for (size_t i = 1; i < inputs->count; i++) {
		if (strcmp(arch, inputs->list[i].recording.header.features.arch ?: ""))
			return "";
	}
	return arch;
}

/* A link at the other end of @link's scope, or NULL. Scopes pair only within one boot. */
static const struct link *other_end(const struct report_query *query, const struct link *link)
{
	const struct link *found = NULL;

	for (size_t i = 0; link->origin.in_scope && i < query->nr_links; i++) {
		const struct link *other = query->links[i];

		if (other->answer != link->answer || other->side == link->side)
			continue;
		if (other->origin.input->boot == link->origin.input->boot)
			return other;
		found = found ?: other;
	}
	return found;
}

static int compile_links(struct report_query *query, size_t first)
{
	struct link **links = query->links;
	int err = 0;

	for (size_t i = first; !err && i < query->nr_links; i++)
		err = link_compile(links[i], other_end(query, links[i]), &query->catalog);
	for (size_t i = first; !err && i < query->nr_links; i++) {
		if (links[i]->side == CPT_END)
			err = link_check_match(other_end(query, links[i]), links[i]);
		else if (!links[i]->answer->event->nr_columns)
			link_describe_columns(links[i]);
	}
	return err;
}

int report_query_bind(struct report_query *query, const struct inputs *inputs)
{
	query->inputs = inputs;
	tracepoints_load(&query->tracepoints, inputs);
	query->catalog = catalog_of_recording(query->tracepoints.tep, common_arch(inputs));
	query->snap = snapshot_new();
	query->snap->elapsed_ns = inputs_elapsed_ns(inputs);
	query->by_input = xcalloc(inputs->count, sizeof(*query->by_input));
	for (size_t i = 0; i < inputs->count; i++)
		query->by_input[i].links = xcalloc(input_events(&inputs->list[i])->count,
						   sizeof(struct link *));
	for (size_t i = 0; i < query->nr_lines; i++) {
		size_t first = query->nr_links;

		if (report_query_add_sources(query, &query->lines[i]) ||
		    compile_links(query, first))
			return line_refuse(&query->lines[i]);
	}
	return 0;
}

static struct worker_state *new_worker_state(const struct report_query *query)
{
	struct worker_state *state =
		xmalloc(sizeof(*state) + query->nr_answers * sizeof(struct worker_stats));

	for (size_t i = 0; i < query->nr_answers; i++)
		worker_stats_init(&state->by_answer[i], query->answers[i]);
	return state;
}

static void count_hit(void *context, const struct hit *hit, unsigned int worker)
{
	const struct counting *counting = context;
	struct worker_state **state = &counting->workers[worker];

	if (!*state)
		*state = new_worker_state(counting->query);
	for (const struct link *link = report_query_links(counting->query, hit); link;
	     link = link->next) {
		struct worker_stats *counted = &(*state)->by_answer[link->answer->number];
		const struct occurrence occurrence = { { link, link }, { hit, hit } };

		if (link_needs_order(link) || !link_covers(link, hit))
			continue;
		counted->stats.hits++;
		if (occurrence_passes(&occurrence))
			worker_stats_enter(counted, &occurrence, false, &(*state)->key);
		else
			counted->stats.filtered++;
	}
}

static void count_all(const struct report_query *query)
{
	unsigned int nr_threads = query->inputs->nr_threads;
	struct counting counting = { query, xcalloc(nr_threads, sizeof(struct worker_state *)) };

	scan_in_parallel(&(struct scan){
		.inputs = query->inputs, .context = &counting, .take = count_hit,
	});
	for (unsigned int i = 0; i < nr_threads; i++) {
		for (size_t j = 0; counting.workers[i] && j < query->nr_answers; j++)
			worker_stats_close(&counting.workers[i]->by_answer[j], query->answers[j]);
		free(counting.workers[i]);
	}
	free(counting.workers);
}

/* Ids of different boots would be confused, so then they stay numbers. */
static void name_cgroups(const struct inputs *inputs, struct snap_event *event)
{
	int column = snap_event_find_builtin(event, "cgroup");

	for (size_t i = 0; i < inputs->count; i++) {
		if (column < 0 || inputs->list[i].boot)
			return;
	}
	for (size_t i = 0; i < event->nr_rows; i++) {
		struct snap_key *key = &event->rows[i]->keys[column];

		for (size_t j = 0; j < inputs->count && key->type == SNAP_KEY_NUMBER; j++) {
			const char *path = input_cgroup_path(&inputs->list[j], key->number);

			if (path)
				snap_key_set_text(event, key, path);
		}
	}
	snap_event_regroup(event);
}

/* As in the module, a value that no hit of a row could measure is null, and not 0. */
static void clear_unmeasured(struct snap_event *event)
{
	for (size_t i = 0; i < event->nr_rows; i++) {
		struct snap_value *values = event->rows[i]->values;

		for (size_t j = 0; j < event->nr_values; j++) {
			if (!values[j].measured)
				values[j] = (struct snap_value){};
		}
	}
}

/* The times of a log are the recording's own, which --time takes too. */
static int write_logs(struct report_query *query, struct output *out, struct names *names)
{
	struct report_log log = { records_open(out, names), .numeric = !names };

	out->clock.has_origin = true;
	records_describe(log.writer, query->snap);
	report_query_follow_time(query, &log, !out->file.terminal);
	return report_log_close(&log);
}

int report_query_answer(struct report_query *query, struct output *out, bool numeric)
{
	struct names *names = numeric ? NULL : names_new_recorded(query->tracepoints.tep,
								  common_arch(query->inputs));
	bool counts = false, scopes = false;
	int err = 0;

	for_each_event(event, query->snap) {
		counts |= !event->scope && !event->log;
		scopes |= event->scope;
	}
	if (snapshot_nr_logs(query->snap))
		err = write_logs(query, out, names);
	else if (scopes)
		report_query_follow_time(query, NULL, true);
	if (counts && !err)
		count_all(query);
	for_each_event(event, query->snap)
		clear_unmeasured(event);
	if (names) {
		names_apply(names, query->snap);
		for_each_event(event, query->snap)
			name_cgroups(query->inputs, event);
	}
	names_free(names);
	return err;
}

void report_query_release(struct report_query *query)
{
	for (size_t i = 0; i < query->nr_links; i++)
		link_free(query->links[i]);
	free(query->links);
	for (size_t i = 0; query->by_input && i < query->inputs->count; i++)
		free(query->by_input[i].links);
	free(query->by_input);
	for (size_t i = 0; i < query->nr_answers; i++)
		free(query->answers[i]);
	free(query->answers);
	free(query->lines);
	snapshot_free(query->snap);
	catalog_release(&query->catalog);
	tracepoints_release(&query->tracepoints);
}
