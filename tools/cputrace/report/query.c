// SPDX-License-Identifier: GPL-2.0
#include "query.h"

#include <stdlib.h>

#include "names/names.h"
#include "scan.h"

struct clerk {
	struct key key;
	struct ledger ledgers[];	/* by answer */
};

struct counting {
	const struct inquiry *inquiry;
	struct clerk **clerks;		/* by worker */
};

static int check_command(struct line *line)
{
	const struct cpt_request *request = &line->command.request;
	const char *expression = line->typed;

	if (line->command.verb != CPT_VERB_ADD)
		return cpt_refuse(&line->error, -EINVAL, line->typed,
				  "a report takes count and scope; this command is for a live session");
	if (cpt_request_has(request, CPT_OPT_ON_EXEC))
		return cpt_refuse(&line->error, -EINVAL, request->word[CPT_OPT_ON_EXEC].text,
				  "on_exec is for a live session; perf already starts at the exec");
	for (const char *masked = line->masked; *expression; expression++, masked++) {
		if (*expression != *masked)
			return cpt_refuse(&line->error, -EINVAL, expression,
					  "a recording holds no arguments by name; use the event's fields");
	}
	return 0;
}

int inquiry_parse(struct inquiry *inquiry, const struct strings *commands)
{
	inquiry->lines = xcalloc(commands->count + 1, sizeof(*inquiry->lines));
	for (size_t i = 0; i < commands->count; i++) {
		struct line *line = &inquiry->lines[inquiry->nr_lines++];

		if (line_parse(line, commands->items[i]))
			return -1;
		if (check_command(line))
			return line_refuse(line);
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

int inquiry_bind(struct inquiry *inquiry, const struct inputs *inputs)
{
	inquiry->inputs = inputs;
	tracepoints_load(&inquiry->tracepoints, inputs);
	inquiry->catalog = catalog_of_recording(inquiry->tracepoints.tep, common_arch(inputs));
	inquiry->snap = snapshot_new();
	inquiry->snap->elapsed_ns = inputs_elapsed_ns(inputs);
	inquiry->tapped = xcalloc(inputs->count, sizeof(*inquiry->tapped));
	for (size_t i = 0; i < inputs->count; i++)
		inquiry->tapped[i].taps = xcalloc(input_events(&inputs->list[i])->count,
						  sizeof(struct tap *));
	for (size_t i = 0; i < inquiry->nr_lines; i++) {
		if (inquiry_add_sources(inquiry, &inquiry->lines[i]))
			return line_refuse(&inquiry->lines[i]);
	}
	return 0;
}

static struct clerk *new_clerk(const struct inquiry *inquiry)
{
	struct clerk *clerk = xmalloc(sizeof(*clerk) + inquiry->nr_answers * sizeof(struct ledger));

	for (size_t i = 0; i < inquiry->nr_answers; i++)
		ledger_init(&clerk->ledgers[i], inquiry->answers[i]);
	return clerk;
}

static void count_hit(void *context, const struct hit *hit, unsigned int worker)
{
	const struct counting *counting = context;
	struct clerk **clerk = &counting->clerks[worker];

	if (!*clerk)
		*clerk = new_clerk(counting->inquiry);
	for (const struct tap *tap = inquiry_taps(counting->inquiry, hit); tap; tap = tap->next) {
		struct ledger *ledger = &(*clerk)->ledgers[tap->answer->number];
		const struct occurrence occurrence = { { tap }, { hit } };

		if (tap->origin.in_scope || !tap_aims_at(tap, hit))
			continue;
		ledger->books.hits++;
		if (occurrence_passes(&occurrence))
			ledger_enter(ledger, &occurrence, false, &(*clerk)->key);
		else
			ledger->books.filtered++;
	}
}

static void count_all(const struct inquiry *inquiry)
{
	unsigned int nr_threads = inquiry->inputs->nr_threads;
	struct counting counting = { inquiry, xcalloc(nr_threads, sizeof(struct clerk *)) };

	scan_in_parallel(&(struct scan){
		.inputs = inquiry->inputs, .context = &counting, .take = count_hit,
	});
	for (unsigned int i = 0; i < nr_threads; i++) {
		for (size_t j = 0; counting.clerks[i] && j < inquiry->nr_answers; j++)
			ledger_close(&counting.clerks[i]->ledgers[j], inquiry->answers[j]);
		free(counting.clerks[i]);
	}
	free(counting.clerks);
}

static const char *cgroup_path(const struct input *input, __int128 id)
{
	for (size_t i = 0; i < input->recording.nr_streams; i++) {
		for (size_t j = 0; j < input->surveys[i].nr_cgroups; j++) {
			if (input->surveys[i].cgroups[j].id == id)
				return input->surveys[i].cgroups[j].path;
		}
	}
	return NULL;
}

/* Ids of different boots would be confused, so then they stay numbers. */
static void name_cgroups(const struct inputs *inputs, struct snap_event *event)
{
	int column = snap_event_find_key(event, "cgroup");

	for (size_t i = 0; i < inputs->count; i++) {
		if (column < 0 || inputs->list[i].boot)
			return;
	}
	for (size_t i = 0; i < event->nr_rows; i++) {
		struct snap_key *key = &event->rows[i]->keys[column];

		for (size_t j = 0; j < inputs->count && key->type == SNAP_KEY_NUMBER; j++) {
			const char *path = cgroup_path(&inputs->list[j], key->number);

			if (path)
				snap_key_set_text(event, key, path);
		}
	}
	snap_event_regroup(event);
}

void inquiry_answer(struct inquiry *inquiry, bool numeric)
{
	bool counts = false, scopes = false;
	struct names *names;

	for (size_t i = 0; i < inquiry->nr_answers; i++) {
		counts |= !inquiry->answers[i]->event->scope;
		scopes |= inquiry->answers[i]->event->scope;
	}
	if (counts)
		count_all(inquiry);
	if (scopes)
		inquiry_pair_scopes(inquiry);
	if (numeric)
		return;
	names = names_new_recorded(inquiry->tracepoints.tep, common_arch(inquiry->inputs));
	names_apply(names, inquiry->snap);
	names_free(names);
	for (size_t i = 0; i < inquiry->nr_answers; i++)
		name_cgroups(inquiry->inputs, inquiry->answers[i]->event);
}

static void free_taps(struct tap *tap)
{
	while (tap) {
		struct tap *next = tap->next;

		tap_free(tap);
		tap = next;
	}
}

void inquiry_release(struct inquiry *inquiry)
{
	for (size_t i = 0; inquiry->tapped && i < inquiry->inputs->count; i++) {
		for (size_t j = 0; j < input_events(&inquiry->inputs->list[i])->count; j++)
			free_taps(inquiry->tapped[i].taps[j]);
		free(inquiry->tapped[i].taps);
	}
	free(inquiry->tapped);
	for (size_t i = 0; i < inquiry->nr_answers; i++)
		free(inquiry->answers[i]);
	free(inquiry->answers);
	for (size_t i = 0; i < inquiry->nr_lines; i++)
		line_release(&inquiry->lines[i]);
	free(inquiry->lines);
	snapshot_free(inquiry->snap);
	catalog_release(&inquiry->catalog);
	tracepoints_release(&inquiry->tracepoints);
}
