// SPDX-License-Identifier: GPL-2.0
#include "describe.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/escape.h"
#include "perfdata/sideband.h"

#define BYTES_PER_LINE 16

static const char *const sample_fields[] = {
	"IP", "TID", "TIME", "ADDR", "READ", "CALLCHAIN", "ID", "CPU", "PERIOD", "STREAM_ID", "RAW",
	"BRANCH_STACK", "REGS_USER", "STACK_USER", "WEIGHT", "DATA_SRC", "IDENTIFIER",
	"TRANSACTION", "REGS_INTR", "PHYS_ADDR", "AUX", "CGROUP", "DATA_PAGE_SIZE",
	"CODE_PAGE_SIZE", "WEIGHT_STRUCT",
};

static void begin_fact(FILE *stream, const char *label, const char *text)
{
	fprintf(stream, "# %-13s: ", label);
	put_text(stream, text);
}

static void print_fact(FILE *stream, const char *label, const char *text)
{
	if (!text || !*text)
		return;
	begin_fact(stream, label, text);
	fputc('\n', stream);
}

static void describe_event(const struct perf_event *event, FILE *stream)
{
	const char *separator = "";

	begin_fact(stream, "event", event->name);
	fprintf(stream, ", type %" PRIu32 ", config %#" PRIx64 ", %s %" PRIu64 ", samples ",
		event->type, event->config, event->freq ? "frequency" : "period", event->rate);
	for (unsigned int bit = 0; bit < 64; bit++) {
		if (!(event->layout >> bit & 1))
			continue;
		if (bit < ARRAY_SIZE(sample_fields))
			fprintf(stream, "%s%s", separator, sample_fields[bit]);
		else
			fprintf(stream, "%sBIT%u", separator, bit);
		separator = "|";
	}
	fputc('\n', stream);
}

void describe_header(const struct input *input, FILE *stream)
{
	const struct perf_recording *recording = &input->recording;
	const struct perf_features *features = &recording->header.features;
	char id[BUILD_ID_TEXT_SIZE];

	print_fact(stream, "recording", recording->name);
	begin_fact(stream, "format", features->directory ? "directory" :
				     recording->header.pipe ? "pipe" : "file");
	if (features->zstd_level)
		fprintf(stream, ", zstd level %" PRIu32, features->zstd_level);
	fputs(recording->streams[0].swap ? ", the other byte order\n" : "\n", stream);
	print_fact(stream, "hostname", features->hostname);
	print_fact(stream, "os release", features->os_release);
	print_fact(stream, "perf version", features->perf_version);
	print_fact(stream, "arch", features->arch);
	print_fact(stream, "cpudesc", features->cpu_description);
	print_fact(stream, "cpuid", features->cpu_id);
	if (features->cpus_available)
		fprintf(stream, "# %-13s: %" PRIu32 " online of %" PRIu32 "\n", "cpus",
			features->cpus_online, features->cpus_available);
	if (features->memory_kb)
		fprintf(stream, "# %-13s: %" PRIu64 " kB\n", "total memory", features->memory_kb);
	print_fact(stream, "cmdline", features->command);
	for (size_t i = 0; i < input_events(input)->count; i++)
		describe_event(&input_events(input)->list[i], stream);
	for (size_t i = 0; i < features->nr_build_ids; i++) {
		begin_fact(stream, "build id", build_id_text(&features->build_ids[i].id, id));
		fputc(' ', stream);
		put_text(stream, features->build_ids[i].path);
		fputc('\n', stream);
	}
}

void describe_stats(const struct input *input, FILE *stream)
{
	uint64_t records[RECORD_TYPES + 1] = { 0 }, total = 0;

	for (size_t i = 0; i < input->recording.nr_streams; i++) {
		for (uint32_t type = 0; type <= RECORD_TYPES; type++) {
			records[perf_record_name(type) ? type : RECORD_TYPES] +=
				input->prescans[i].records[type];
			total += input->prescans[i].records[type];
		}
	}
	print_fact(stream, "recording", input->recording.name);
	fprintf(stream, "%20s events: %10" PRIu64 "\n", "TOTAL", total);
	for (uint32_t type = 0; type <= RECORD_TYPES; type++) {
		if (records[type])
			fprintf(stream, "%20s events: %10" PRIu64 "  (%4.1f%%)\n",
				perf_record_name(type) ?: "UNKNOWN", records[type],
				100.0 * records[type] / total);
	}
	for (size_t i = 0; i < input_events(input)->count; i++) {
		const struct input_event *event = &input->events[i];

		put_text(stream, event->name);
		fprintf(stream, ": %" PRIu64 " samples, %" PRIu64 " lost\n", event->samples,
			event->lost);
	}
}

static void print_bytes(FILE *stream, const uint8_t *bytes, size_t size)
{
	for (size_t line = 0; line < size; line += BYTES_PER_LINE) {
		size_t count = size - line < BYTES_PER_LINE ? size - line : BYTES_PER_LINE;

		fprintf(stream, "    %04zx:", line);
		for (size_t i = 0; i < count; i++)
			fprintf(stream, " %02x", bytes[line + i]);
		fprintf(stream, "%*s", (int)(3 * (BYTES_PER_LINE - count) + 2), "");
		for (size_t i = 0; i < count; i++)
			fputc(isgraph(bytes[line + i]) && isascii(bytes[line + i]) ?
			      bytes[line + i] : '.', stream);
		fputc('\n', stream);
	}
}

static void print_sample_fields(FILE *stream, const struct perf_sample *sample)
{
	const struct {
		uint64_t bit;
		const char *name;
		bool hex;
		uint64_t value;
	} fields[] = {
		{ PERF_SAMPLE_TIME, "time", false, sample->time },
		{ PERF_SAMPLE_CPU, "cpu", false, sample->cpu },
		{ PERF_SAMPLE_IP, "ip", true, sample->ip },
		{ PERF_SAMPLE_PERIOD, "period", false, sample->period },
		{ PERF_SAMPLE_ADDR, "addr", true, sample->addr },
		{ PERF_SAMPLE_READ, "counters", false, sample->nr_counters },
		{ PERF_SAMPLE_BRANCH_STACK, "branches", false, sample->nr_branches },
		{ PERF_SAMPLE_STACK_USER, "user_stack_size", false, sample->user_stack_size },
		{ PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "weight", false, sample->weight },
		{ PERF_SAMPLE_DATA_SRC, "data_src", true, sample->data_src },
		{ PERF_SAMPLE_TRANSACTION, "transaction", true, sample->transaction },
		{ PERF_SAMPLE_PHYS_ADDR, "phys_addr", true, sample->phys_addr },
		{ PERF_SAMPLE_CGROUP, "cgroup", false, sample->cgroup },
		{ PERF_SAMPLE_DATA_PAGE_SIZE, "data_page_size", false, sample->data_page_size },
		{ PERF_SAMPLE_CODE_PAGE_SIZE, "code_page_size", false, sample->code_page_size },
		{ PERF_SAMPLE_AUX, "aux_size", false, sample->aux_size },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (sample->event->sample_type & fields[i].bit)
			fprintf(stream, fields[i].hex ? " %s=0x%" PRIx64 : " %s=%" PRIu64,
				fields[i].name, fields[i].value);
	}
}

static void print_sample(FILE *stream, const struct perf_sample *sample)
{
	fputc(' ', stream);
	put_text(stream, sample->event->name);
	fprintf(stream, " pid=%" PRId32 " tid=%" PRId32, sample->pid, sample->tid);
	print_sample_fields(stream, sample);
	fputc('\n', stream);
	for (size_t i = 0; i < sample->nr_frames; i++)
		fprintf(stream, "    %4zu: %016" PRIx64 "\n", i, perf_sample_frame(sample, i));
	print_bytes(stream, sample->raw, sample->raw_size);
}

static void print_change(FILE *stream, const struct change *change)
{
	char id[BUILD_ID_TEXT_SIZE];

	fprintf(stream, " pid=%" PRId32 " tid=%" PRId32 " time=%" PRIu64, change->pid, change->tid,
		change->time);
	if (change->kind == CHANGE_FORK || change->kind == CHANGE_EXIT)
		fprintf(stream, " ppid=%" PRId32 " ptid=%" PRId32, change->parent_pid,
			change->parent_tid);
	if (change->size)
		fprintf(stream, " start=0x%" PRIx64 " size=0x%" PRIx64 " offset=0x%" PRIx64,
			change->start, change->size, change->offset);
	if (change->build_id.size)
		fprintf(stream, " build_id=%s", build_id_text(&change->build_id, id));
	if (*change->name)
		fputs(change->kind == CHANGE_EXEC ? " exec name=" : " name=", stream);
	put_text(stream, change->name);
	fputc('\n', stream);
}

static void print_record(FILE *stream, const struct perf_events *events,
			 const struct perf_record *record)
{
	bool packed = record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2;
	const char *name = perf_record_name(record->type);
	struct perf_sample sample;
	struct change change;

	fprintf(stream, "0x%" PRIx64 " [0x%x]: ", record->offset, record->size);
	if (name)
		fprintf(stream, "PERF_RECORD_%s misc=0x%x", name, record->misc);
	else
		fprintf(stream, "unknown type=%" PRIu32 " misc=0x%x", record->type, record->misc);

	if (record->type == PERF_RECORD_SAMPLE && perf_sample_decode(&sample, events, record)) {
		print_sample(stream, &sample);
	} else if (perf_record_change(&change, events, record)) {
		print_change(stream, &change);
	} else if (perf_record_lost(record)) {
		fprintf(stream, " lost=%" PRIu64 "\n", perf_record_lost(record));
	} else {
		fputc('\n', stream);
		print_bytes(stream, record->bytes + RECORD_HEADER_SIZE,
			    packed ? 0 : record->size - RECORD_HEADER_SIZE);
	}
}

void describe_records(const struct input *input, FILE *stream)
{
	struct perf_reader reader;
	struct perf_record record;

	for (size_t i = 0; i < input->recording.nr_streams; i++) {
		print_fact(stream, "file", input->recording.streams[i].path);
		perf_reader_init(&reader, &input->recording.streams[i]);
		while (!ferror(stream) && perf_reader_next(&reader, &record))
			print_record(stream, input_events(input), &record);
		perf_reader_release(&reader);
	}
}
