/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the records of one file. A reader owns its position, its mapped window
 * and its decompressor and shares nothing, so any number of them can run at
 * once, even over the same file.
 */
#ifndef CPUTRACE_PERFDATA_READER_H
#define CPUTRACE_PERFDATA_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <zstd.h>

#include "cursor.h"
#include "layout.h"

/**
 * struct perf_stream - the records of one file
 * @path: for messages
 * @fd: of a file that can be mapped
 * @start: the offset of the first record
 * @end: never beyond the end of the file
 * @swap: the byte order is not this machine's
 *
 * Its recording owns it. It is read-only once that is open, so readers share it without a lock.
 */
struct perf_stream {
	char *path;
	int fd;
	uint64_t start, end;
	bool swap;
};

/**
 * struct perf_record - one undecoded record
 * @bytes: from the header on; not aligned
 * @offset: in the file; of the compressed record for one inside it
 * @type: PERF_RECORD_* or RECORD_*
 * @misc: from its header
 * @size: with the header
 * @swap: as in its stream
 *
 * Its bytes are valid until the reader's next call.
 */
struct perf_record {
	const uint8_t *bytes;
	uint64_t offset;
	uint32_t type;
	uint16_t misc, size;
	bool swap;
};

static inline struct cursor perf_record_body(const struct perf_record *record)
{
	return cursor_over(record->bytes + RECORD_HEADER_SIZE, record->size - RECORD_HEADER_SIZE,
			   record->swap);
}

/* Fills in all but @offset from the eight bytes at @bytes. */
static inline void perf_record_at(struct perf_record *record, const uint8_t *bytes, bool swap)
{
	record->bytes = bytes;
	record->type = load_u32(bytes, swap);
	record->misc = load_u16(bytes + 4, swap);
	record->size = load_u16(bytes + 6, swap);
	record->swap = swap;
}

/**
 * struct perf_reader - a position in a stream
 * @position: of the next record
 * @end: where to stop
 * @window_size: how much to map at a time
 * @zstd_window_log: the longest history that a stream may demand
 * @expand: also yield the records inside compressed ones
 * @damage: why reading stopped early, or NULL
 *
 * It belongs to one thread, from perf_reader_init() to perf_reader_release(). The members up to
 * @expand may be changed before the first read.
 */
struct perf_reader {
	uint64_t position, end;
	size_t window_size;
	int zstd_window_log;
	bool expand;

	const char *damage;

	/* private: */
	const struct perf_stream *stream;
	const uint8_t *window;
	uint64_t window_start, window_end;
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	uint64_t packed_offset;
	bool draining;		/* the decompressor may have more to give */
	uint8_t *unpacked;
	size_t unpacked_start, unpacked_end;
};

/* @stream must outlive the reader. */
void perf_reader_init(struct perf_reader *reader, const struct perf_stream *stream);
void perf_reader_release(struct perf_reader *reader);

/*
 * False at the end, or at damage, where @position is left at the bad record.
 * A compressed record is followed by the records inside it. Payloads that trail
 * a record (tracing and AUX data) are stepped over.
 */
bool perf_reader_next(struct perf_reader *reader, struct perf_record *record);

#endif
