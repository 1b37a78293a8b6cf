// SPDX-License-Identifier: GPL-2.0
#include "scan.h"

#include <stdlib.h>

#include "base/util.h"
#include "jobs.h"
#include "perfdata/splitter.h"

#define BLOCKS_PER_JOB 8

/* A stretch of one stream, being read. */
struct source {
	const struct input *input;
	const struct sample_cache_block *cached;	/* if set, it stands in for all below */
	const struct prescan *prescan;
	struct perf_reader reader;
	struct perf_splitter splitter;
	uint64_t reported, nr_read;
};

struct queued {
	uint64_t time, order;
	struct hit *hit;
};

struct pass {
	const struct scan *scan;
	struct jobs jobs;
	struct source *sources;
	size_t nr_sources;
	struct hit_cache **caches;	/* by worker */
	uint64_t malformed;		/* atomic */

	/* For reading in order: a binary heap, earliest first. */
	struct queued *queue;
	size_t nr_queued, queue_room;
	uint64_t nr_ever_queued;
};

typedef void hit_handler(struct pass *pass, const struct hit *hit, unsigned int worker);

static struct source *new_source(struct pass *pass, const struct input *input)
{
	pass->sources = must_grow(pass->sources, pass->nr_sources, sizeof(*pass->sources));
	pass->sources[pass->nr_sources].input = input;
	return &pass->sources[pass->nr_sources++];
}

static void add_cache(struct pass *pass, const struct input *input,
		      const struct sample_cache *cache)
{
	for (const struct sample_cache_block *block = cache->blocks; block; block = block->next) {
		new_source(pass, input)->cached = block;
		pass->jobs.total_bytes += block->size;
	}
}

static void add_source(struct pass *pass, const struct input *input, size_t stream, uint64_t start,
		       uint64_t end)
{
	struct source *source = new_source(pass, input);

	source->prescan = &input->prescans[stream];
	source->splitter.events = input_events(input);
	source->splitter.history = &input->history;
	source->reported = start;
	perf_reader_init(&source->reader, &input->recording.streams[stream]);
	source->reader.position = start;
	source->reader.end = end;
	pass->jobs.total_bytes += end - start;
}

static void add_stream(struct pass *pass, const struct input *input, size_t index, bool divide)
{
	const struct perf_stream *stream = &input->recording.streams[index];
	const struct prescan *prescan = &input->prescans[index];

	if (!prescan->nr_blocks)
		return;
	if (divide && input->caches[index].blocks) {
		add_cache(pass, input, &input->caches[index]);
		return;
	}
	if (!divide || prescan_compressed(prescan) ||
	    perf_events_need_splitter(input_events(input))) {
		add_source(pass, input, index, stream->start, stream->end);
		return;
	}
	for (size_t i = 0, next; i < prescan->nr_blocks; i = next) {
		next = i + BLOCKS_PER_JOB;
		add_source(pass, input, index, prescan->blocks[i].offset,
			   next < prescan->nr_blocks ? prescan->blocks[next].offset : prescan->end);
	}
}

static void add_sources(struct pass *pass, bool divide)
{
	const struct inputs *inputs = pass->scan->inputs;

	for (size_t i = 0; i < inputs->count; i++) {
		for (size_t j = 0; j < inputs->list[i].recording.nr_streams; j++)
			add_stream(pass, &inputs->list[i], j, divide);
	}
}

static bool is_in_time(const struct pass *pass, const struct perf_sample *sample)
{
	const struct inputs *inputs = pass->scan->inputs;

	return sample->time >= inputs->from && sample->time <= inputs->until;
}

static void note_oddities(const struct hit *hit)
{
	const struct perf_sample *sample = &hit->sample;
	struct input_event *event = &hit->input->events[sample->event->index];

	if (sample->unknown_abi)
		__atomic_store_n(&event->unknown_abi, sample->unknown_abi, __ATOMIC_RELAXED);
	if (sample->excess)
		__atomic_store_n(&event->excess, sample->excess, __ATOMIC_RELAXED);
}

static bool is_thread_of(const struct hit *hit, int32_t tid, int32_t pid)
{
	const struct task_state *task = history_task(&hit->input->history, tid, hit->moment);

	return task && task->pid == pid;
}

/* Some perfs give the thread and the process of a single wait the wrong way round. */
static void order_ids(struct hit *hit)
{
	int32_t pid = hit->sample.pid, tid = hit->sample.tid;

	if (hit->sample.event->off_cpu && !is_thread_of(hit, tid, pid) &&
	    is_thread_of(hit, pid, tid)) {
		hit->sample.pid = tid;
		hit->sample.tid = pid;
	}
}

/* Reads up to @limit samples. At the end of the source it releases it and returns false. */
static bool read_samples(struct pass *pass, struct source *source, uint64_t limit,
			 hit_handler *handle, unsigned int worker)
{
	struct hit hit = { .input = source->input, .cache = pass->caches[worker] };
	struct perf_record record;

	while (limit && perf_reader_next(&source->reader, &record)) {
		bool decoded;

		if (record.type != PERF_RECORD_SAMPLE)
			continue;
		limit--;
		source->nr_read++;
		jobs_advance(&pass->jobs, &source->reader, &source->reported);
		decoded = perf_sample_decode(&hit.sample, source->splitter.events, &record);
		if (hit.sample.unknown_abi || hit.sample.excess)
			note_oddities(&hit);
		if (!decoded) {
			__atomic_fetch_add(&pass->malformed, 1, __ATOMIC_RELAXED);
			continue;
		}
		hit.moment = source->input->timed ? hit.sample.time : record.offset;
		order_ids(&hit);
		while (perf_splitter_next(&source->splitter, &hit.sample, hit.moment)) {
			if (is_in_time(pass, &hit.sample))
				handle(pass, &hit, worker);
		}
	}
	if (!limit)
		return true;
	perf_reader_release(&source->reader);
	perf_splitter_release(&source->splitter);
	return false;
}

static void end_pass(struct pass *pass)
{
	if (pass->malformed)
		print_warning("left out %llu samples that are malformed, of an unknown layout or of no event",
			      (unsigned long long)pass->malformed);
	free(pass->sources);
}

/* In parallel */

static void deliver(struct pass *pass, const struct hit *hit, unsigned int worker)
{
	pass->scan->take(pass->scan->context, hit, worker);
}

static void read_cached(struct pass *pass, const struct source *source, unsigned int worker)
{
	struct hit hit = { .input = source->input, .cache = pass->caches[worker] };
	struct sample_cache_reader reader = {
		.block = source->cached, .events = input_events(source->input),
	};

	while (sample_cache_next(&reader, &hit.sample)) {
		hit.moment = hit.sample.time;
		order_ids(&hit);
		if (is_in_time(pass, &hit.sample))
			deliver(pass, &hit, worker);
	}
	jobs_add_progress(&pass->jobs, source->cached->size);
}

static void read_source(struct jobs *jobs, size_t job, unsigned int worker)
{
	struct pass *pass = jobs->context;
	/* A copy, since its neighbours in the array are written by other threads. */
	struct source source = pass->sources[job];

	if (!pass->caches[worker])
		pass->caches[worker] = hit_cache_new(pass->scan->inputs);
	hit_cache_narrow(pass->caches[worker], source.input);
	if (source.cached)
		read_cached(pass, &source, worker);
	else
		read_samples(pass, &source, UINT64_MAX, deliver, worker);
}

void scan_in_parallel(const struct scan *scan)
{
	unsigned int nr_threads = scan->inputs->nr_threads;
	struct pass pass = {
		.scan = scan,
		.jobs = { .title = "Counting", .run = read_source, .context = &pass },
		.caches = xcalloc(nr_threads, sizeof(struct hit_cache *)),
	};

	add_sources(&pass, true);
	pass.jobs.count = pass.nr_sources;
	jobs_run(&pass.jobs, nr_threads);
	for (unsigned int i = 0; i < nr_threads; i++)
		hit_cache_free(pass.caches[i]);
	free(pass.caches);
	end_pass(&pass);
}

/* In order */

struct hit *hit_copy(const struct hit *hit)
{
	size_t frames_size = hit->sample.nr_frames * sizeof(uint64_t);
	struct hit *copy = xmalloc(sizeof(*copy) + frames_size + hit->sample.raw_size);
	uint8_t *bytes = (uint8_t *)(copy + 1);

	*copy = *hit;
	if (frames_size)
		copy->sample.frames = memcpy(bytes, hit->sample.frames, frames_size);
	if (hit->sample.raw_size)
		copy->sample.raw = memcpy(bytes + frames_size, hit->sample.raw,
					  hit->sample.raw_size);
	copy->sample.counters = NULL;
	copy->sample.nr_counters = 0;
	return copy;
}

static bool earlier(const struct queued *a, const struct queued *b)
{
	return a->time != b->time ? a->time < b->time : a->order < b->order;
}

static void enqueue(struct pass *pass, const struct hit *hit, unsigned int worker)
{
	struct queued item = { hit->sample.time, pass->nr_ever_queued++, NULL };
	size_t at;

	if (!pass->scan->wants(pass->scan->context, hit))
		return;
	item.hit = hit_copy(hit);
	if (pass->nr_queued == pass->queue_room) {
		pass->queue_room = 2 * pass->queue_room + PRESCAN_BLOCK_SAMPLES;
		pass->queue = xreallocarray(pass->queue, pass->queue_room, sizeof(item));
	}
	for (at = pass->nr_queued++; at && earlier(&item, &pass->queue[(at - 1) / 2]);
	     at = (at - 1) / 2)
		pass->queue[at] = pass->queue[(at - 1) / 2];
	pass->queue[at] = item;
}

static struct hit *dequeue(struct pass *pass)
{
	struct queued *queue = pass->queue, last = queue[--pass->nr_queued];
	struct hit *first = queue[0].hit;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < pass->nr_queued; at = child) {
		child += child + 1 < pass->nr_queued && earlier(&queue[child + 1], &queue[child]);
		if (!earlier(&queue[child], &last))
			break;
		queue[at] = queue[child];
	}
	queue[at] = last;
	queue[pass->nr_queued].hit = NULL;
	return first;
}

/* No sample that the source has yet to give is earlier than this. */
static uint64_t horizon(const struct source *source)
{
	size_t block = source->nr_read / PRESCAN_BLOCK_SAMPLES;

	if (block >= source->prescan->nr_blocks)
		return UINT64_MAX;
	return source->prescan->blocks[block].earliest;
}

/*
 * Reads a block at a time from whichever source lags. What is queued and older
 * than that source's horizon is final, so the queue holds only the disorder that
 * the files have, and needs no help from perf's FINISHED_ROUND marks.
 */
static void merge_sources(struct jobs *jobs, size_t job, unsigned int worker)
{
	struct pass *pass = jobs->context;
	const bool *gives_up = pass->scan->gives_up;

	while ((pass->nr_sources || pass->nr_queued) && !(gives_up && *gives_up)) {
		struct source *lagging = pass->nr_sources ? pass->sources : NULL;

		for (size_t i = 1; i < pass->nr_sources; i++) {
			if (horizon(&pass->sources[i]) < horizon(lagging))
				lagging = &pass->sources[i];
		}
		while (pass->nr_queued && (!lagging || pass->queue[0].time <= horizon(lagging))) {
			struct hit *hit = dequeue(pass);

			deliver(pass, hit, worker);
			free(hit);
		}
		if (lagging && !read_samples(pass, lagging, PRESCAN_BLOCK_SAMPLES, enqueue, worker))
			*lagging = pass->sources[--pass->nr_sources];
	}
}

void scan_in_order(const struct scan *scan, struct hit_cache *cache)
{
	struct pass pass = {
		.scan = scan,
		.jobs = { .title = scan->is_silent ? NULL : "Ordering", .run = merge_sources,
			  .context = &pass, .count = 1 },
		.caches = &cache,
	};

	add_sources(&pass, false);
	jobs_run(&pass.jobs, 1);
	for_each_item(item, pass.queue, pass.nr_queued)
		free(item->hit);
	for_each_item(source, pass.sources, pass.nr_sources) {
		perf_reader_release(&source->reader);
		perf_splitter_release(&source->splitter);
	}
	free(pass.queue);
	end_pass(&pass);
}
