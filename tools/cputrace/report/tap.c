// SPDX-License-Identifier: GPL-2.0
#include "tap.h"

#include <stdlib.h>

#include "base/util.h"

/* Ends the search for an ancestor in a file whose forks go round in a circle. */
#define GENERATIONS_MAX 4096

static bool takes(const struct tap *tap, const struct cpt_spec *spec)
{
	return !tap->origin.in_scope || spec_at_end(spec) == (tap->side == CPT_END);
}

static int compile_sum(struct tap *tap, size_t index, struct cpt_error *error)
{
	const struct cpt_spec *spec = tap->answer->sums[index];
	struct value *value = &tap->sums[index];
	int err = value_compile(value, spec, &tap->origin, error);

	if (!err && value->shape != SHAPE_NUMBER)
		return value_mismatch(value, "sum= and hist= need a number", error);
	if (!err && spec->suffix)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "suffixes shape keys; leave this one out in sum= and hist=");
	return err;
}

static int compile_match(struct tap *tap, size_t index, struct cpt_error *error)
{
	struct value *value = &tap->match[index];
	int err = value_compile(value, &answer_request(tap->answer)->match[tap->side][index],
				&tap->origin, error);

	if (!err && value->shape == SHAPE_STACK)
		return value_mismatch(value, "match= takes numbers and strings", error);
	return err;
}

static int compile_values(struct tap *tap, struct catalog *catalog)
{
	const struct cpt_request *request = answer_request(tap->answer);
	struct line *line = tap->answer->line;
	int err = 0;

	for (size_t i = 0; !err && i < request->nr_keys; i++) {
		if (takes(tap, &request->keys[i]))
			err = value_compile(&tap->keys[i], &request->keys[i], &tap->origin,
					    &line->error);
	}
	for (size_t i = 0; !err && i < tap->answer->nr_sums; i++) {
		if (takes(tap, tap->answer->sums[i]))
			err = compile_sum(tap, i, &line->error);
	}
	for (size_t i = 0; !err && i < request->nr_match; i++)
		err = compile_match(tap, i, &line->error);
	for (size_t i = 0; !err && i < line->nr_predicates; i++) {
		if (takes(tap, &line->predicates[i].value))
			err = test_compile(&tap->tests[i], &line->predicates[i], &tap->origin,
					   catalog, &line->error);
	}
	return err;
}

static bool is_within(const char *path, const char *top)
{
	size_t length = strlen(top);

	while (length && top[length - 1] == '/')
		length--;
	return !length || (!strncmp(path, top, length) && (!path[length] || path[length] == '/'));
}

static void find_cgroups(struct tap *tap, const char *top)
{
	const struct input *input = tap->origin.input;

	top += starts_with(top, "/sys/fs/cgroup") ? strlen("/sys/fs/cgroup") : 0;
	top += strspn(top, "/");
	for (size_t i = 0; i < input->recording.nr_streams; i++) {
		for (size_t j = 0; j < input->prescans[i].nr_cgroups; j++) {
			const struct prescan_cgroup *cgroup = &input->prescans[i].cgroups[j];

			if (!is_within(cgroup->path + strspn(cgroup->path, "/"), top))
				continue;
			tap->cgroups = must_grow(tap->cgroups, tap->nr_cgroups, sizeof(uint64_t));
			tap->cgroups[tap->nr_cgroups++] = cgroup->id;
		}
	}
}

static int require(const struct tap *tap, enum cpt_option option, uint64_t sampled,
		   const char *perf_option)
{
	struct cpt_span word = answer_request(tap->answer)->word[option];

	if (!word.text || tap->origin.event->sample_type & sampled)
		return 0;
	return cpt_refuse(&tap->answer->line->error, -EINVAL, word.text,
			  "the samples of %s in %s do not say that; record again with %s",
			  tap->origin.event->name, tap->origin.input->recording.name, perf_option);
}

static int compile_target(struct tap *tap)
{
	const struct cpt_request *request = answer_request(tap->answer);
	struct line *line = tap->answer->line;
	int err = require(tap, CPT_OPT_CPUS, PERF_SAMPLE_CPU, "--sample-cpu") ?:
		  require(tap, CPT_OPT_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups");
	char *path;

	if (request->cpus.text && tap->origin.event->off_cpu)
		print_warning("cpus= chooses nothing of %s, since a wait is on no CPU",
			      tap->origin.event->name);
	if (!err && request->cpus.text)
		err = cpu_bits_parse(&tap->cpus, request->cpus, &line->error);
	if (err || !request->cgroup.text)
		return err;
	if (tap->origin.subject_tid && !tap->origin.subject_runs)
		return cpt_refuse(&line->error, -EINVAL, request->cgroup.text,
				  "a recording knows the cgroup of the running task alone");
	path = line_unquoted(line, request->cgroup);
	find_cgroups(tap, path);
	free(path);
	return tap->nr_cgroups ? 0 : cpt_refuse(&line->error, -ENOENT, request->cgroup.text,
						"%s has no such cgroup",
						tap->origin.input->recording.name);
}

static int compile_subject(struct tap *tap)
{
	const struct origin *origin = &tap->origin;

	value_of_field(&tap->prev_state, origin, "prev_state");
	if (value_of_field(&tap->subject, origin, origin->subject_tid) &&
	    tap->subject.shape == SHAPE_NUMBER && tap->prev_state.shape == SHAPE_NUMBER)
		return 0;
	return cpt_refuse(&tap->answer->line->error, -EINVAL,
			  answer_request(tap->answer)->source[CPT_BEGIN].text,
			  "%s in %s lacks the field %s", origin->event->name,
			  origin->input->recording.name, origin->subject_tid);
}

int tap_compile(struct tap *tap, struct catalog *catalog)
{
	struct line *line = tap->answer->line;
	int err = 0;

	tap->tests = xcalloc(line->nr_predicates + 1, sizeof(*tap->tests));
	if (tap->origin.in_scope && !tap->origin.event->time_at)
		return cpt_refuse(&line->error, -EINVAL,
				  answer_request(tap->answer)->source[CPT_BEGIN].text,
				  "the samples of %s have no times; record again with -T",
				  tap->origin.event->name);
	if (!value_of_field(&tap->flags, &tap->origin, "common_flags") ||
	    tap->flags.shape != SHAPE_NUMBER)
		tap->flags.op = VALUE_NONE;
	if (tap->origin.subject_tid)
		err = compile_subject(tap);
	if (!err && tap->side == CPT_BEGIN)
		err = compile_target(tap);
	return err ?: compile_values(tap, catalog);
}

void tap_free(struct tap *tap)
{
	for (size_t i = 0; tap->tests && i < tap->answer->line->nr_predicates; i++)
		free(tap->tests[i].cpus);
	free(tap->tests);
	free(tap->cpus);
	free(tap->cgroups);
	free(tap);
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

static bool in_cgroups(const struct tap *tap, uint64_t id)
{
	for (size_t i = 0; i < tap->nr_cgroups; i++) {
		if (tap->cgroups[i] == id)
			return true;
	}
	return false;
}

/* A system call belongs to both modes. */
static bool in_mode(const struct tap *tap, const struct hit *hit, enum cpt_mode mode)
{
	return mode == CPT_MODE_ANY || starts_with(tap->origin.event->name, "syscalls:") ||
	       (mode == CPT_MODE_USER) == (hit->sample.mode == PERF_RECORD_MISC_USER);
}

bool tap_aims_at(const struct tap *tap, const struct hit *hit)
{
	const struct cpt_request *request = answer_request(tap->answer);

	return (!tap->cpus || cpu_bits_has(tap->cpus, hit->sample.cpu)) &&
	       (!request->tid || (int32_t)request->tid == hit->sample.tid) &&
	       (!request->pid || descends_from(hit, request->pid)) &&
	       (!tap->cgroups || in_cgroups(tap, hit->sample.cgroup)) &&
	       in_mode(tap, hit, request->mode);
}

bool occurrence_passes(const struct occurrence *occurrence)
{
	const struct tap *begin = occurrence->taps[CPT_BEGIN];
	const struct line *line = begin->answer->line;
	unsigned int next = line->nr_predicates ? 0 : CPT_FILTER_ACCEPT;

	while (next < CPT_FILTER_REJECT) {
		enum cpt_side side = begin->tests[next].predicate ? CPT_BEGIN : CPT_END;

		next = line->predicates[next].next[test_passes(&occurrence->taps[side]->tests[next],
							       occurrence->hits[side])];
	}
	return next == CPT_FILTER_ACCEPT;
}
