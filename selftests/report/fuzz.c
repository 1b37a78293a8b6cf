// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for the perf.data reader: the header, both passes over the
 * records, and the history of tasks and mappings that names the samples.
 *
 * Run it with -malloc_limit_mb, so that an allocation which a small input
 * cannot justify counts as a crash.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "perfdata/header.h"
#include "perfdata/prescan.h"
#include "perfdata/splitter.h"
#include "perfdata/symbolizer.h"

/* A few compressed bytes can hold very many records; that is slow, but no fault. */
#define RECORDS_MAX	10000
/* Small, so that inputs cross windows and the limit on allocations can be tight. */
#define WINDOW_SIZE	4096
#define ZSTD_WINDOW_LOG	21

struct run {
	struct perf_stream stream;
	struct perf_header header;
	struct history history;
	struct prescan prescan;
	struct perf_splitter splitter;
	struct symbolizer *symbolizer;
	uint64_t nr_samples;
};

static void prescan_one(struct run *run, const struct perf_record *record)
{
	prescan_record(&run->prescan, &run->header.events, record, &run->history);
}

static void name_one(struct run *run, const struct perf_record *record)
{
	static const struct symbol *frames[SYMBOLIZER_FRAMES_MAX];
	static uint8_t raw[RECORD_SIZE_MAX];
	struct perf_sample sample;
	uint64_t block;

	if (record->type != PERF_RECORD_SAMPLE)
		return;
	block = run->nr_samples++ / PRESCAN_BLOCK_SAMPLES;
	if (!perf_sample_decode(&sample, &run->header.events, record))
		return;
	assert(sample.time >= run->prescan.blocks[block].earliest);
	if (sample.raw_size)
		memcpy(raw, sample.raw, sample.raw_size);
	while (perf_splitter_next(&run->splitter, &sample, sample.time)) {
		size_t count =
			symbolizer_stack(run->symbolizer, &sample, sample.time, FRAMES_ALL, frames);

		assert(count && frames[count - 1]->name);
		symbolizer_task(run->symbolizer, sample.tid, sample.time);
	}
}

/* Each record is copied to a block of its exact size, where ASan sees any overrun. */
static void read_records(struct run *run, struct perf_reader *reader,
			 void (*take)(struct run *run, const struct perf_record *record))
{
	struct perf_record record;

	perf_reader_init(reader, &run->stream);
	reader->window_size = WINDOW_SIZE;
	reader->zstd_window_log = ZSTD_WINDOW_LOG;
	for (int i = 0; i < RECORDS_MAX && perf_reader_next(reader, &record); i++) {
		uint8_t *copy = memcpy(malloc(record.size), record.bytes, record.size);

		assert(reader->position <= run->stream.end);
		record.bytes = copy;
		take(run, &record);
		free(copy);
	}
	perf_reader_release(reader);
}

static void read_twice(struct run *run)
{
	const struct perf_features *features = &run->header.features;
	struct perf_reader reader;

	history_init(&run->history);
	/* Paths in an input must not lead to files of this machine. */
	run->history.images.search.symfs = "/dev/null/";
	run->history.images.search.kallsyms = "/dev/null";
	for (size_t i = 0; i < features->nr_build_ids; i++)
		images_know_id(&run->history.images, features->build_ids[i].path,
			       &features->build_ids[i].id);

	prescan_begin(&run->prescan, &run->header.events);
	read_records(run, &reader, prescan_one);
	prescan_end(&run->prescan, &reader);
	history_replay(&run->history);

	if (run->prescan.nr_blocks) {
		run->symbolizer = symbolizer_new(&run->history);
		run->splitter.events = &run->header.events;
		run->splitter.history = &run->history;
		read_records(run, &reader, name_one);
		assert(run->nr_samples == run->prescan.records[PERF_RECORD_SAMPLE]);
		perf_splitter_release(&run->splitter);
		symbolizer_free(run->symbolizer);
	}
	prescan_release(&run->prescan);
	history_release(&run->history);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct run run = { .stream = { .fd = memfd_create("input", 0), .end = size } };

	if (write(run.stream.fd, bytes, size) != (ssize_t)size)
		abort();
	if (!perf_header_read(&run.header, &run.stream))
		read_twice(&run);
	perf_header_release(&run.header);
	close(run.stream.fd);
	return 0;
}
