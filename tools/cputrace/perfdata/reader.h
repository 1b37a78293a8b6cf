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

/* A run of records. @end never lies beyond the end of the file. */
struct perf_stream {
	char *path;
	int fd;
	uint64_t start, end;
	bool swap;
};

/* Its bytes are valid until the reader's next call. */
struct perf_record {
	const uint8_t *bytes;	/* from the header on; not aligned */
	uint64_t offset;	/* in the file; of the compressed record for one inside it */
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

struct perf_reader {
	/* These may be changed between perf_reader_init() and the first read. */
	uint64_t position, end;
	size_t window_size;
	int zstd_window_log;	/* the longest history that a stream may demand */
	bool expand;		/* also yield the records inside compressed ones */

	const char *damage;	/* why reading stopped early, or NULL */

	/* private */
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
