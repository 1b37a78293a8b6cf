// SPDX-License-Identifier: GPL-2.0
#include "input.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/util.h"
#include "caveats.h"
#include "jobs.h"
#include "perfdata/splitter.h"

struct prescan_job {
	struct input *input;
	size_t stream;
	int64_t *cache_budget;
};

static bool is_taken(const struct input *input, size_t before, const char *name)
{
	for (size_t i = 0; i < before; i++) {
		if (!strcmp(input->events[i].name, name))
			return true;
	}
	return false;
}

static size_t name_index_of(struct inputs *inputs, const char *name)
{
	for (size_t i = 0; i < inputs->nr_names; i++) {
		if (!strcmp(inputs->names[i], name))
			return i;
	}
	inputs->names = must_grow(inputs->names, inputs->nr_names, sizeof(*inputs->names));
	inputs->names[inputs->nr_names] = name;
	return inputs->nr_names++;
}

static void name_events(struct inputs *inputs, struct input *input)
{
	const struct perf_events *events = input_events(input);

	input->events = xcalloc(events->count, sizeof(*input->events));
	for (size_t i = 0; i < events->count; i++) {
		char *name = xstrdup(events->list[i].name);

		for (int number = 2; is_taken(input, i, name); number++) {
			free(name);
			name = xasprintf("%s~%d", events->list[i].name, number);
		}
		input->events[i].name = name;
		input->events[i].name_index = name_index_of(inputs, name);
	}
}

int inputs_open(struct inputs *inputs, const struct strings *paths)
{
	inputs->list = xcalloc(paths->count, sizeof(*inputs->list));
	inputs->until = UINT64_MAX;
	while (inputs->count < paths->count) {
		struct input *input = &inputs->list[inputs->count];

		input->index = inputs->count++;
		history_init(&input->history);
		if (perf_recording_open(&input->recording, paths->items[input->index]))
			return -1;
		input->timed = perf_events_timed(input_events(input));
		name_events(inputs, input);
	}
	return 0;
}

void inputs_close(struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++) {
		struct input *input = &inputs->list[i];

		for (size_t j = 0; input->prescans && j < input->recording.nr_streams; j++) {
			prescan_release(&input->prescans[j]);
			sample_cache_release(&input->caches[j]);
		}
		for (size_t j = 0; input->events && j < input_events(input)->count; j++)
			free(input->events[j].name);
		free(input->prescans);
		free(input->caches);
		free(input->events);
		history_release(&input->history);
		perf_recording_close(&input->recording);
	}
	free(inputs->list);
	free(inputs->names);
}

static void prepare_history(struct input *input, const struct symbol_search *search,
			    enum symbol_alias kernel_alias)
{
	const struct perf_features *features = &input->recording.header.features;
	struct images *images = &input->history.images;
	struct utsname here;

	images->search = *search;
	if (!search->kallsyms)
		images->search.kallsyms = input->recording.kallsyms;
	images->kernel.release = features->os_release;
	images->kernel_alias = kernel_alias;
	if (!features->hostname || (!uname(&here) && !strcmp(here.nodename, features->hostname)))
		images->recorded = input->recording.modified;
	for (size_t i = 0; i < features->nr_build_ids; i++) {
		const struct perf_build_id *entry = &features->build_ids[i];

		if (entry->of_kernel)
			images_know_kernel_id(images, &entry->id);
		else
			images_know_id(images, entry->path, &entry->id);
	}
}

/*
 * False, with the cache emptied, if the second pass is to read the stream
 * itself: a plain one is as quick, and that pass tells of odd samples.
 */
static bool cache_record(struct sample_cache *cache, const struct prescan_job *job,
			 const struct prescan *prescan, const struct perf_record *record)
{
	struct perf_sample sample;

	if (prescan_compressed(prescan) &&
	    perf_sample_decode(&sample, input_events(job->input), record) &&
	    !sample.excess && !sample.unknown_abi &&
	    sample_cache_add(cache, &sample, job->cache_budget))
		return true;
	sample_cache_release(cache);
	return false;
}

static void prescan_stream(struct jobs *jobs, size_t index, unsigned int worker)
{
	const struct prescan_job *job = (const struct prescan_job *)jobs->context + index;
	const struct perf_events *events = input_events(job->input);
	bool caches = job->input->timed && !perf_events_need_splitter(events);
	struct sample_cache cache = {};
	struct perf_reader reader;
	struct perf_record record;
	struct prescan prescan;
	uint64_t reported;

	perf_reader_init(&reader, &job->input->recording.streams[job->stream]);
	reported = reader.position;
	prescan_begin(&prescan, events);
	while (perf_reader_next(&reader, &record)) {
		prescan_record(&prescan, events, &record, &job->input->history);
		if (caches && record.type == PERF_RECORD_SAMPLE)
			caches = cache_record(&cache, job, &prescan, &record);
		jobs_advance(jobs, &reader, &reported);
	}
	prescan_end(&prescan, &reader);
	perf_reader_release(&reader);
	job->input->prescans[job->stream] = prescan;
	job->input->caches[job->stream] = cache;
}

static bool only_dummies(const struct perf_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		if (!perf_event_is_dummy(&events->list[i]))
			return false;
	}
	return true;
}

/* Newer perfs tell of each loss twice, and the later account knows the event better. */
static void sum_up(struct input *input)
{
	const struct perf_events *events = input_events(input);
	uint64_t lost_records = 0, lost_samples = 0;

	input->first_time = UINT64_MAX;
	for (size_t i = 0; i < input->recording.nr_streams; i++) {
		const struct prescan *prescan = &input->prescans[i];

		if (prescan->first_time < input->first_time)
			input->first_time = prescan->first_time;
		if (prescan->last_time > input->last_time)
			input->last_time = prescan->last_time;
		for (size_t j = 0; j < events->count; j++) {
			lost_records += prescan->events[j].lost_records;
			lost_samples += prescan->events[j].lost_samples;
		}
	}
	for (size_t j = 0; j < events->count; j++) {
		struct input_event *event = &input->events[j];

		for (size_t i = 0; i < input->recording.nr_streams; i++) {
			const struct prescan_event *part = &input->prescans[i].events[j];

			event->samples += part->samples;
			event->sums += part->sums;
			event->throttled += part->throttled;
			event->lost += lost_samples >= lost_records ? part->lost_samples :
								      part->lost_records;
		}
		event->hidden = perf_event_is_dummy(&events->list[j]) && !event->samples &&
				!only_dummies(events);
	}
}

static void warn_of_damage(const struct input *input)
{
	const struct perf_recording *recording = &input->recording;
	const struct perf_header *header = &recording->header;
	bool cut = header->unfinished || header->truncated;

	if (header->unfinished)
		print_warning("%s is unfinished, as when perf is killed; using the records it has",
			      recording->name);
	else if (header->truncated)
		print_warning("%s is truncated; using the records before the cut", recording->name);
	else if (header->features_damaged)
		print_warning("%s is truncated or damaged in its notes on events and binaries",
			      recording->name);
	for (size_t i = cut; i < recording->nr_streams; i++) {
		const struct prescan *prescan = &input->prescans[i];

		if (prescan->damage)
			print_warning("%s is truncated or damaged: %s; using its first %llu bytes",
				      recording->streams[i].path, prescan->damage,
				      (unsigned long long)prescan->end);
	}
}

static void warn_of_gaps(const struct input *input)
{
	uint64_t samples = 0, lost = 0;

	for (size_t i = 0; i < input_events(input)->count; i++) {
		samples += input->events[i].samples;
		lost += input->events[i].lost;
	}
	if (lost)
		print_warning("%s lost %llu samples or other records (%.1f%%) while recording; try a larger `perf record -m`",
			      input->recording.name, (unsigned long long)lost,
			      100.0 * lost / ((double)lost + samples));
}

static bool same_boot(const struct input *a, const struct input *b)
{
	const char *host_a = a->recording.header.features.hostname;
	const char *host_b = b->recording.header.features.hostname;
	uint64_t text_a = a->history.images.kernel.address;
	uint64_t text_b = b->history.images.kernel.address;

	return (!host_a || !host_b || !strcmp(host_a, host_b)) &&
	       (!text_a || !text_b || text_a == text_b);
}

void inputs_prescan(struct inputs *inputs, const struct symbol_search *search,
		    enum symbol_alias kernel_alias)
{
	struct jobs jobs = { .title = "Scanning", .run = prescan_stream };
	struct prescan_job *list = NULL;

	for (size_t i = 0; i < inputs->count; i++) {
		struct input *input = &inputs->list[i];

		prepare_history(input, search, kernel_alias);
		input->prescans = xcalloc(input->recording.nr_streams, sizeof(*input->prescans));
		input->caches = xcalloc(input->recording.nr_streams, sizeof(*input->caches));
		for (size_t j = 0; j < input->recording.nr_streams; j++) {
			list = must_grow(list, jobs.count, sizeof(*list));
			list[jobs.count++] =
				(struct prescan_job){ input, j, &inputs->cache_budget };
			jobs.total_bytes += input->recording.streams[j].end;
		}
	}
	jobs.context = list;
	jobs_run(&jobs, inputs->nr_threads);
	free(list);

	for (size_t i = 0; i < inputs->count; i++) {
		struct input *input = &inputs->list[i];

		history_replay(&input->history);
		sum_up(input);
		warn_of_damage(input);
		warn_of_gaps(input);
		caveats_of_recording(input);
		while (!same_boot(&inputs->list[input->boot], input))
			input->boot++;
	}
}

const char *input_cgroup_path(const struct input *input, uint64_t id)
{
	for (size_t i = 0; i < input->recording.nr_streams; i++) {
		for (size_t j = 0; j < input->prescans[i].nr_cgroups; j++) {
			if (input->prescans[i].cgroups[j].id == id)
				return input->prescans[i].cgroups[j].path;
		}
	}
	return NULL;
}

uint64_t inputs_elapsed_ns(const struct inputs *inputs)
{
	uint64_t longest = 0;

	for (size_t i = 0; i < inputs->count; i++) {
		const struct input *input = &inputs->list[i];
		uint64_t from = MAX(input->first_time, inputs->from);
		uint64_t until = MIN(input->last_time, inputs->until);

		if (until > from && until - from > longest)
			longest = until - from;
	}
	return longest;
}

void input_describe_event(const struct input *input, size_t event, struct snap_event *to)
{
	const struct perf_event *recorded = &input_events(input)->list[event];

	to->missed += input->events[event].lost;
	to->throttled += input->events[event].throttled;
	if (recorded->off_cpu)
		return;
	if (recorded->freq)
		to->hz = recorded->rate;
	else if (recorded->type != PERF_TYPE_TRACEPOINT || recorded->rate > 1)
		to->period = recorded->rate;
}

void inputs_warn_at_end(const struct inputs *inputs)
{
	for (size_t i = 0; i < inputs->count; i++) {
		const struct images *images = &inputs->list[i].history.images;

		caveats_of_samples(&inputs->list[i]);
		if (images->nr_unverified && !images->recorded && !images->search.symfs)
			print_warning("%s is from another machine and lacks build ids, so local binaries are taken on trust; record with --buildid-mmap",
				      inputs->list[i].recording.name);
	}
}
