// SPDX-License-Identifier: GPL-2.0
#include "link.h"

#include <stdlib.h>

#include "base/util.h"

/* Ends the search for an ancestor in a file whose forks go round in a circle. */
#define GENERATIONS_MAX 4096

static int compile_values(struct link *link, const struct link *other, struct catalog *catalog)
{
	const struct cpt_request *request = answer_request(link->answer);
	const struct cpt_item *match = request->match[link->side];
	const struct origin *own[2] = { &link->origin }, *both[2] = {};
	struct cpt_error *error = &link->answer->line->error;
	int err = 0;

	both[link->side] = &link->origin;
	both[!link->side] = other ? &other->origin : NULL;
	for (size_t i = 0; !err && i < request->nr_keys; i++)
		err = expression_parse(&link->slots[SLOT_KEYS + i], request->keys[i].text,
				       CPT_USE_KEY, both, catalog, error);
	for (size_t i = 0; !err && i < link->answer->nr_sums; i++)
		err = expression_parse(&link->slots[SLOT_SUMS + i], link->answer->sums[i]->text,
				       CPT_USE_NUMBER, both, catalog, error);
	for (size_t i = 0; !err && i < request->nr_match; i++)
		err = expression_parse(&link->slots[SLOT_MATCH + i], match[i].text, CPT_USE_MATCH,
				       own, catalog, error);
	if (!err && request->filter.text)
		err = expression_parse(&link->slots[SLOT_FILTER], request->filter, CPT_USE_FILTER,
				       both, catalog, error);
	return err;
}

static bool is_within(const char *path, const char *top)
{
	size_t length = strlen(top);

	while (length && top[length - 1] == '/')
		length--;
	return !length || (!strncmp(path, top, length) && (!path[length] || path[length] == '/'));
}

static void find_cgroups(struct link *link, const char *top)
{
	const struct input *input = link->origin.input;

	top += starts_with(top, "/sys/fs/cgroup") ? strlen("/sys/fs/cgroup") : 0;
	top += strspn(top, "/");
	for (size_t i = 0; i < input->recording.nr_streams; i++) {
		for (size_t j = 0; j < input->prescans[i].nr_cgroups; j++) {
			const struct prescan_cgroup *cgroup = &input->prescans[i].cgroups[j];

			if (!is_within(cgroup->path + strspn(cgroup->path, "/"), top))
				continue;
			link->cgroups = must_grow(link->cgroups, link->nr_cgroups, sizeof(u64));
			link->cgroups[link->nr_cgroups++] = cgroup->id;
		}
	}
}

static int require(const struct link *link, enum cpt_option option, uint64_t sampled,
		   const char *perf_option)
{
	struct cpt_span word = answer_request(link->answer)->word[option];

	if (!word.text || link->origin.event->sample_type & sampled)
		return 0;
	return cpt_refuse(&link->answer->line->error, -EINVAL, word.text,
			  "the samples of %s in %s do not say that; record again with %s",
			  link->origin.event->name, link->origin.input->recording.name,
			  perf_option);
}

static int compile_target(struct link *link)
{
	const struct cpt_request *request = answer_request(link->answer);
	struct line *line = link->answer->line;
	int err = require(link, CPT_OPT_CPUS, PERF_SAMPLE_CPU, "--sample-cpu") ?:
		  require(link, CPT_OPT_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups");
	char *path;

	if (request->cpus.text && link->origin.event->off_cpu)
		print_warning("cpus= chooses nothing of %s, since a wait is on no CPU",
			      link->origin.event->name);
	if (!err && request->cpus.text)
		err = cpu_bits_parse(&link->cpus, request->cpus, &line->error);
	if (err || !request->cgroup.text)
		return err;
	if (link->origin.subject_tid && !link->origin.subject_runs)
		return cpt_refuse(&line->error, -EINVAL, request->cgroup.text,
				  "a recording knows the cgroup of the running task alone");
	path = span_unquoted(request->cgroup);
	find_cgroups(link, path);
	free(path);
	return link->nr_cgroups ? 0 : cpt_refuse(&line->error, -ENOENT, request->cgroup.text,
						"%s has no such cgroup",
						link->origin.input->recording.name);
}

static int compile_subject(struct link *link)
{
	const struct origin *origin = &link->origin;

	link->prev_state = origin_number(origin, "prev_state");
	link->subject = origin_number(origin, origin->subject_tid);
	if (link->subject.op)
		return 0;
	return cpt_refuse(&link->answer->line->error, -EINVAL,
			  answer_request(link->answer)->source[CPT_BEGIN].text,
			  "%s in %s lacks the field %s", origin->event->name,
			  origin->input->recording.name, origin->subject_tid);
}

int link_compile(struct link *link, const struct link *other, struct catalog *catalog)
{
	struct line *line = link->answer->line;
	int err = 0;

	if (link_needs_order(link) && !link->origin.event->time_at)
		return cpt_refuse(&line->error, -EINVAL,
				  answer_request(link->answer)->source[CPT_BEGIN].text,
				  "the samples of %s have no times; record again with -T",
				  link->origin.event->name);
	link->flags = origin_number(&link->origin, "common_flags");
	if (link->origin.subject_tid)
		err = compile_subject(link);
	if (!err && link->side == CPT_BEGIN)
		err = compile_target(link);
	return err ?: compile_values(link, other, catalog);
}

int link_check_match(const struct link *begin, const struct link *end)
{
	const struct cpt_request *request = answer_request(end->answer);

	for (size_t i = 0; i < request->nr_match; i++) {
		const struct cpt_type *type = link_type(end, SLOT_MATCH + i);

		if (link_type(begin, SLOT_MATCH + i)->shape != type->shape)
			return cpt_type_refuse(type, request->match[CPT_END][i].text,
					       "its partner in match= has a different shape",
					       &end->answer->line->error);
	}
	return 0;
}

static void add_column(struct snap_event *event, const char *name, bool is_key,
		       struct cpt_span text, const char *type)
{
	char *value = span_copy(text);

	snap_event_add_column(event, &(struct snap_column){ name, is_key, value, type });
	free(value);
}

/* Sums are kept in 64 bits whatever their own width. The counters come after them. */
void link_describe_columns(const struct link *link)
{
	const struct answer *answer = link->answer;
	const struct cpt_request *request = answer_request(answer);
	struct snap_event *event = answer->event;

	for (size_t i = 0; i < request->nr_keys; i++) {
		auto_string name = span_copy(request->keys[i].name);

		add_column(event, name, !event->log, request->keys[i].text,
			   cpt_type_name(link_type(link, SLOT_KEYS + i)));
	}
	for (size_t i = 0; i < event->nr_values; i++) {
		const char *name = event->value_names[i];
		bool is_sum = i < answer->nr_sums;

		add_column(event, name, false, is_sum ? answer->sums[i]->text : cpt_span_of(name),
			   is_sum && link_type(link, SLOT_SUMS + i)->is_signed ? "s64" : "u64");
	}
}

void link_free(struct link *link)
{
	for (size_t i = 0; i < NR_SLOTS; i++)
		expression_release(&link->slots[i]);
	free(link->cpus);
	free(link->cgroups);
	free(link);
}

/* The process itself, or one that it or its children forked during the recording. */
static bool descends_from(const struct hit *hit, int32_t ancestor)
{
	int32_t pid = hit->sample.pid;
	uint64_t moment = hit->moment;

	for (int i = 0; pid != ancestor && i < GENERATIONS_MAX; i++) {
		const struct task_state *process = history_task(&hit->input->history, pid, moment);

		if (!process || !process->born)
			return false;
		pid = process->parent_pid;
		moment = process->born;
	}
	return pid == ancestor;
}

static bool in_cgroups(const struct link *link, uint64_t id)
{
	for (size_t i = 0; i < link->nr_cgroups; i++) {
		if (link->cgroups[i] == id)
			return true;
	}
	return false;
}

/* A system call belongs to both modes. */
static bool in_mode(const struct link *link, const struct hit *hit, enum cpt_mode mode)
{
	return mode == CPT_MODE_ANY || starts_with(link->origin.event->name, "syscalls:") ||
	       (mode == CPT_MODE_USER) == (hit->sample.mode == PERF_RECORD_MISC_USER);
}

bool link_covers(const struct link *link, const struct hit *hit)
{
	const struct cpt_request *request = answer_request(link->answer);

	return (!link->cpus || cpu_bits_has(link->cpus, hit->sample.cpu)) &&
	       (!request->tid || (int32_t)request->tid == hit->sample.tid) &&
	       (!request->pid || descends_from(hit, request->pid)) &&
	       (!link->cgroups || in_cgroups(link, hit->sample.cgroup)) &&
	       in_mode(link, hit, request->mode);
}

bool occurrence_passes(const struct occurrence *occurrence)
{
	const struct evaluation filter = evaluation_of(occurrence, SLOT_FILTER);
	u64 holds;

	return !filter.expressions[CPT_BEGIN]->tree.nodes || (evaluate(&filter, &holds) && holds);
}
