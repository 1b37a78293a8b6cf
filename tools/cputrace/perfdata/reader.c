// SPDX-License-Identifier: GPL-2.0
#include "reader.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd_errors.h>

#include "base/util.h"

#define WINDOW_SIZE		(4 << 20)
#define ZSTD_WINDOW_LOG		27	/* what `perf record -z 22` needs */
#define UNPACKED_SIZE		(256 << 10)
#define CACHE_LINE_SIZE		64
#define PREFETCH_DISTANCE	2048

static const char cut_short[] = "it ends inside a record";
static const char bad_size[] = "a record has an impossible size";

void perf_reader_init(struct perf_reader *reader, const struct perf_stream *stream)
{
	*reader = (struct perf_reader){
		.position = stream->start,
		.end = stream->end,
		.window_size = WINDOW_SIZE,
		.zstd_window_log = ZSTD_WINDOW_LOG,
		.expand = true,
		.stream = stream,
	};
}

static void start_decompressor(struct perf_reader *reader)
{
	reader->zstd = must_have(ZSTD_createDStream());
	ZSTD_DCtx_setParameter(reader->zstd, ZSTD_d_windowLogMax, reader->zstd_window_log);
	reader->unpacked = xmalloc(UNPACKED_SIZE);
}

static void unmap_window(struct perf_reader *reader)
{
	if (reader->window)
		munmap((void *)reader->window, reader->window_end - reader->window_start);
	reader->window = NULL;
	reader->window_start = 0;
	reader->window_end = 0;
}

void perf_reader_release(struct perf_reader *reader)
{
	unmap_window(reader);
	ZSTD_freeDStream(reader->zstd);
	free(reader->unpacked);
	reader->zstd = NULL;
	reader->unpacked = NULL;
}

static bool map_window(struct perf_reader *reader, size_t needed)
{
	uint64_t start = reader->position & ~((uint64_t)sysconf(_SC_PAGESIZE) - 1);
	uint64_t end = reader->position + needed + reader->window_size;
	void *window;

	unmap_window(reader);
	end = MIN(end, reader->end);
	window = mmap(NULL, end - start, PROT_READ, MAP_PRIVATE | MAP_POPULATE,
		      reader->stream->fd, start);
	if (window == MAP_FAILED)
		return false;
	reader->window = window;
	reader->window_start = start;
	reader->window_end = end;
	return true;
}

/* The @size bytes at the reader's position, or NULL with the damage noted. */
static inline const uint8_t *peek(struct perf_reader *reader, size_t size)
{
	if (reader->position + size > reader->window_end) {
		if (size > reader->end - reader->position) {
			reader->damage = cut_short;
			return NULL;
		}
		if (!map_window(reader, size)) {
			reader->damage = "it cannot be mapped into memory";
			return NULL;
		}
	}
	return reader->window + (reader->position - reader->window_start);
}

static const char *explain_zstd(size_t error)
{
	if (ZSTD_getErrorCode(error) == ZSTD_error_frameParameter_windowTooLarge)
		return "its compression needs a window above the limit of 128 MB";
	return "its compressed data is corrupt";
}

/*
 * Perf flushes one zstd stream per file into as many records as it takes, and
 * cuts it wherever it likes. What is left of an inner record therefore stays in
 * the buffer until a later compressed record brings the rest.
 */
static void unpack_more(struct perf_reader *reader)
{
	size_t kept = reader->unpacked_end - reader->unpacked_start;
	ZSTD_outBuffer out = { reader->unpacked, UNPACKED_SIZE, kept };
	size_t result;

	memmove(reader->unpacked, reader->unpacked + reader->unpacked_start, kept);
	result = ZSTD_decompressStream(reader->zstd, &out, &reader->packed);
	if (ZSTD_isError(result)) {
		reader->damage = explain_zstd(result);
		reader->position = reader->packed_offset;
	}
	reader->unpacked_start = 0;
	reader->unpacked_end = out.pos;
	reader->draining = reader->packed.pos < reader->packed.size || out.pos == out.size;
}

static bool next_unpacked(struct perf_reader *reader, struct perf_record *record)
{
	while (!reader->damage) {
		size_t available = reader->unpacked_end - reader->unpacked_start;

		if (available >= RECORD_HEADER_SIZE) {
			perf_record_at(record, reader->unpacked + reader->unpacked_start,
				       reader->stream->swap);
			if (record->size < RECORD_HEADER_SIZE) {
				reader->damage = bad_size;
				reader->position = reader->packed_offset;
				break;
			}
			if (record->size <= available) {
				record->offset = reader->packed_offset;
				reader->unpacked_start += record->size;
				return true;
			}
		}
		if (!reader->draining)
			break;
		unpack_more(reader);
	}
	return false;
}

/* The compressed bytes are not copied: the window stays mapped until all of them are used. */
static bool begin_unpacking(struct perf_reader *reader, const struct perf_record *record)
{
	struct cursor body = perf_record_body(record);

	if (record->type == RECORD_COMPRESSED2)
		body = cursor_split(&body, cursor_u64(&body));
	if (body.overrun) {
		reader->damage = bad_size;
		return false;
	}
	if (!reader->zstd)
		start_decompressor(reader);
	reader->packed = (ZSTD_inBuffer) { body.at, body.left, 0 };
	reader->packed_offset = record->offset;
	reader->draining = body.left;
	return true;
}

/* Deals with the records that are more than their own bytes. */
static bool enter_container(struct perf_reader *reader, const struct perf_record *record)
{
	struct cursor body = perf_record_body(record);
	uint64_t payload;

	switch (record->type) {
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return !reader->expand || begin_unpacking(reader, record);
	case RECORD_TRACING_DATA:
		payload = cursor_u32(&body);
		break;
	case RECORD_AUXTRACE:
		payload = cursor_u64(&body);
		break;
	default:
		return true;
	}
	if (payload > reader->end - reader->position - record->size) {
		reader->damage = cut_short;
		return false;
	}
	reader->position += payload;
	return true;
}

static bool next_in_file(struct perf_reader *reader, struct perf_record *record)
{
	const uint8_t *bytes;

	if (reader->position >= reader->end) {
		if (reader->unpacked_start != reader->unpacked_end)
			reader->damage = cut_short;
		return false;
	}
	bytes = peek(reader, RECORD_HEADER_SIZE);
	if (!bytes)
		return false;
	perf_record_at(record, bytes, reader->stream->swap);
	if (record->size < RECORD_HEADER_SIZE) {
		reader->damage = bad_size;
		return false;
	}
	record->bytes = peek(reader, record->size);
	record->offset = reader->position;
	if (!record->bytes)
		return false;
	if (record->type >= RECORD_USER_START && !enter_container(reader, record))
		return false;
	reader->position += record->size;
	/* Each record's position depends on the one before, which defeats hardware prefetch. */
	for (size_t at = 0; at < record->size && at < PREFETCH_DISTANCE; at += CACHE_LINE_SIZE)
		__builtin_prefetch(record->bytes + PREFETCH_DISTANCE + at);
	return true;
}

bool perf_reader_next(struct perf_reader *reader, struct perf_record *record)
{
	if (reader->zstd && next_unpacked(reader, record))
		return true;
	return !reader->damage && next_in_file(reader, record);
}
