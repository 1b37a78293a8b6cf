// SPDX-License-Identifier: GPL-2.0
#include "header.h"

#include <unistd.h>

#include "base/util.h"

#define OLD_HEADER_SIZE		72	/* without the bitmap of features */
#define BITMAP_SIZE		(PERFDATA_FEATURE_BITS / 8)

static const char cut_in_header[] =
	"is cut off inside its header, before any sample; copy or record it again";
static const char bad_header[] = "has a damaged header; copy or record it again";

struct section {
	uint64_t offset, size;
};

struct header_file {
	struct perf_header *header;
	struct perf_stream *stream;
	uint64_t size;
	/*
	 * The bytes that may still be loaded. Valid sections do not overlap, so they total at most
	 * the file's size; this stops a damaged file from loading one large section many times.
	 */
	uint64_t budget;
};

static struct section cursor_section(struct cursor *cursor)
{
	uint64_t offset = cursor_u64(cursor);

	return (struct section){ offset, cursor_u64(cursor) };
}

static bool in_file(const struct header_file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

/* Points @cursor at a copy of the section and returns it, to be freed; or NULL. */
static void *load_section(struct header_file *file, struct section section, struct cursor *cursor)
{
	auto_bytes bytes = NULL;

	if (!in_file(file, section) || section.size > file->budget)
		return NULL;
	file->budget -= section.size;
	bytes = xmalloc(section.size);
	for (size_t done = 0; done < section.size;) {
		ssize_t got = pread(file->stream->fd, bytes + done, section.size - done,
				    section.offset + done);

		if (got <= 0)
			return NULL;
		done += got;
	}
	*cursor = cursor_over(bytes, section.size, file->stream->swap);
	return no_free_ptr(bytes);
}

static void read_feature(struct header_file *file, uint64_t feature, struct section section)
{
	struct perf_header *header = file->header;
	struct cursor body;
	auto_bytes bytes = load_section(file, section, &body);

	if (!bytes || !perf_features_read(&header->features, &header->events, feature, body))
		header->features_damaged = true;
}

/* The file format */

static bool read_attr(struct header_file *file, struct cursor entry)
{
	struct cursor attr = cursor_split(&entry, entry.left - PERFDATA_SECTION_SIZE), ids;
	struct section section = cursor_section(&entry);
	auto_bytes bytes = NULL;

	if (!perf_events_add(&file->header->events, &attr))
		return false;
	if (!section.size)
		return true;
	bytes = load_section(file, section, &ids);
	if (!bytes)
		return false;
	perf_events_add_ids(&file->header->events, ids);
	return true;
}

static const char *read_attrs(struct header_file *file, struct section section,
			      uint64_t entry_size)
{
	struct cursor entries;
	auto_bytes bytes = NULL;

	if (entry_size < PERF_ATTR_SIZE_VER0 + PERFDATA_SECTION_SIZE)
		return bad_header;
	bytes = load_section(file, section, &entries);
	if (!bytes)
		return cut_in_header;
	while (entries.left >= entry_size)
		if (!read_attr(file, cursor_split(&entries, entry_size)))
			return bad_header;
	return NULL;
}

/*
 * The bitmap is an array of the writer's longs, whose size is recorded nowhere.
 * Every perf writes the host's name, so the right size is the one that shows it.
 */
static size_t list_features(const uint8_t *bitmap, bool swap, uint8_t *features)
{
	bool narrow = !(load_u64(bitmap, swap) >> FEATURE_HOSTNAME & 1) &&
		      load_u32(bitmap, swap) >> FEATURE_HOSTNAME & 1;
	size_t count = 0;

	for (size_t bit = 0; bit < PERFDATA_FEATURE_BITS; bit++) {
		if (narrow ? load_u32(bitmap + bit / 32 * 4, swap) >> bit % 32 & 1 :
			     load_u64(bitmap + bit / 64 * 8, swap) >> bit % 64 & 1)
			features[count++] = bit;
	}
	return count;
}

/* False if no table of features is to be found at @offset. */
static bool read_features(struct header_file *file, const uint8_t *bitmap, uint64_t offset)
{
	uint8_t features[PERFDATA_FEATURE_BITS];
	size_t count = list_features(bitmap, file->stream->swap, features);
	struct section section_table = { offset, count * PERFDATA_SECTION_SIZE };
	struct cursor table;
	auto_bytes bytes = load_section(file, section_table, &table);

	for (size_t i = 0; bytes && i < count; i++) {
		struct section section = cursor_section(&table);

		/* Without a table this is a record's header, which as an offset is too large. */
		if (!i && (section.offset < offset || section.offset > file->size))
			return false;
		if (perf_feature_is_known(features[i]))
			read_feature(file, features[i], section);
		else if (!in_file(file, section))
			file->header->features_damaged = true;
	}
	return bytes;
}

static void find_records(struct header_file *file, struct section data, const uint8_t *bitmap)
{
	static const uint8_t no_features[BITMAP_SIZE];
	struct perf_header *header = file->header;
	struct perf_stream *stream = file->stream;

	stream->start = MIN(data.offset, file->size);
	if (!in_file(file, data)) {
		header->truncated = true;
	} else if (data.size) {
		stream->end = data.offset + data.size;
		if (!read_features(file, bitmap, stream->end))
			header->features_damaged = true;
	} else if (memcmp(bitmap, no_features, BITMAP_SIZE) &&
		   read_features(file, bitmap, data.offset)) {
		stream->end = data.offset;
	} else {
		header->unfinished = true;
	}
}

static const char *read_file_format(struct header_file *file, struct cursor *fields)
{
	uint64_t entry_size = cursor_u64(fields);
	struct section attrs = cursor_section(fields);
	struct section data = cursor_section(fields);
	const char *fault = read_attrs(file, attrs, entry_size);

	if (fault)
		return fault;
	if (data.offset < OLD_HEADER_SIZE)
		return bad_header;
	cursor_section(fields);		/* event types, unused since Linux 3.11 */
	find_records(file, data, fields->at);
	return NULL;
}

/* The pipe format, where the same facts come as records */

static void read_event_update(struct perf_events *events, struct cursor *body)
{
	uint64_t kind = cursor_u64(body);
	uint64_t id = cursor_u64(body);

	if (kind != EVENT_UPDATE_NAME)
		return;
	/* The ids are not sorted yet. */
	for (size_t i = 0; i < events->nr_ids; i++) {
		if (events->ids[i].id == id) {
			perf_event_rename(&events->list[events->ids[i].event], cursor_string(body));
			return;
		}
	}
}

static bool read_pipe_record(struct header_file *file, const struct perf_record *record)
{
	struct perf_header *header = file->header;
	struct cursor body = perf_record_body(record);
	uint64_t feature;

	switch (record->type) {
	case RECORD_ATTR:
		if (!perf_events_add(&header->events, &body))
			return false;
		perf_events_add_ids(&header->events, body);
		break;
	case RECORD_TRACING_DATA:
		read_feature(file, FEATURE_TRACING_DATA,
			     (struct section){ record->offset + record->size, cursor_u32(&body) });
		break;
	case RECORD_BUILD_ID:
		header->features_damaged |= !perf_features_add_build_id(&header->features, record);
		break;
	case RECORD_EVENT_UPDATE:
		read_event_update(&header->events, &body);
		break;
	case RECORD_FEATURE:
		feature = cursor_u64(&body);
		if (!perf_features_read(&header->features, &header->events, feature, body))
			header->features_damaged = true;
		break;
	}
	return true;
}

/* The whole file is searched, because `perf inject` adds build ids as it goes. */
static const char *read_pipe_format(struct header_file *file)
{
	struct perf_reader reader;
	struct perf_record record;
	bool good = true;

	file->header->pipe = true;
	file->stream->start = PERFDATA_PIPE_HEADER_SIZE;
	perf_reader_init(&reader, file->stream);
	reader.expand = false;
	while (good && perf_reader_next(&reader, &record))
		good = record.type < RECORD_USER_START || read_pipe_record(file, &record);
	perf_reader_release(&reader);
	if (!good)
		return bad_header;
	return file->header->events.count ? NULL : cut_in_header;
}

static const char *check_magic(const uint8_t *bytes, size_t size, bool *swap)
{
	if (!size)
		return "is empty; did perf record fail?";
	if (size < sizeof(uint64_t))
		return "is too short to be a perf recording";
	*swap = load_u64(bytes, true) == PERFDATA_MAGIC;
	if (load_u64(bytes, *swap) == PERFDATA_MAGIC)
		return NULL;
	if (!memcmp(bytes, "PERFFILE", 8) || !memcmp(bytes, "ELIFFREP", 8))
		return "is in the format of perf 3.3 and older, which only perf itself reads";
	if (!memcmp(bytes, "\x1f\x8b", 2) || !memcmp(bytes, "\x28\xb5\x2f\xfd", 4) ||
	    !memcmp(bytes, "\3757zXZ", 5) || !memcmp(bytes, "BZh", 3))
		return "is a compressed archive; unpack it, or pipe it into `cputrace report -i -`";
	return "is not a perf recording; `perf record` makes one";
}

static const char *read_either_format(struct header_file *file)
{
	uint8_t bytes[PERFDATA_HEADER_SIZE] = { 0 };
	ssize_t got = pread(file->stream->fd, bytes, sizeof(bytes), 0);
	struct cursor fields;
	const char *fault;
	uint64_t size;

	if (got < 0)
		return "cannot be read";
	fault = check_magic(bytes, got, &file->stream->swap);
	if (fault)
		return fault;
	if (got < PERFDATA_PIPE_HEADER_SIZE)
		return cut_in_header;
	fields = cursor_over(bytes + 8, sizeof(bytes) - 8, file->stream->swap);
	size = cursor_u64(&fields);
	if (size == PERFDATA_PIPE_HEADER_SIZE)
		return read_pipe_format(file);
	if (size == OLD_HEADER_SIZE)
		memset(bytes + OLD_HEADER_SIZE, 0, BITMAP_SIZE);
	else if (size < PERFDATA_HEADER_SIZE)
		return bad_header;
	return got < PERFDATA_HEADER_SIZE ? cut_in_header : read_file_format(file, &fields);
}

/* Before perf 4.14, the pipe format did not name events. */
static void name_tracepoints(struct perf_header *header)
{
	for_each_item(event, header->events.list, header->events.count) {
		const struct perf_format *format = perf_features_format(&header->features, event);

		if (format && !event->named)
			perf_event_rename(event, format->name);
	}
}

const char *perf_header_read(struct perf_header *header, struct perf_stream *stream)
{
	struct header_file file = { header, stream, stream->end, stream->end };
	const char *fault;

	*header = (struct perf_header){ 0 };
	fault = read_either_format(&file);
	if (fault)
		return fault;
	if (!header->events.count)
		return "lists no events; perf record may have failed";
	if (!perf_events_seal(&header->events))
		return "has events whose samples cannot be told apart; record them one at a time";
	name_tracepoints(header);
	return NULL;
}

void perf_header_release(struct perf_header *header)
{
	perf_events_release(&header->events);
	perf_features_release(&header->features);
}
