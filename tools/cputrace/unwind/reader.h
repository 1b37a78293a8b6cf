/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bounded reading of DWARF's little-endian numbers. Reading past the end gives zeros and sets
 * @failed, so a parser checks once, when it is done.
 */
#ifndef CPUTRACE_UNWIND_READER_H
#define CPUTRACE_UNWIND_READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
	const uint8_t *at, *end;
	bool failed;
};

static inline bool reader_has_more(const struct reader *reader)
{
	return reader->at < reader->end;
}

static inline void reader_fail(struct reader *reader)
{
	reader->at = reader->end;
	reader->failed = true;
}

/* A reader of the next @size bytes, which @reader steps over. */
static inline struct reader reader_split(struct reader *reader, uint64_t size)
{
	const uint8_t *start = reader->at;

	if (size > (size_t)(reader->end - start)) {
		reader_fail(reader);
		return *reader;
	}
	reader->at += size;
	return (struct reader){ start, reader->at, reader->failed };
}

/* @size is at most 8. */
static inline uint64_t read_fixed(struct reader *reader, size_t size)
{
	struct reader bytes = reader_split(reader, size);
	uint64_t value = 0;

	while (reader_has_more(&bytes))
		value = value << 8 | *--bytes.end;
	return value;
}

static inline uint8_t read_byte(struct reader *reader)
{
	if (reader_has_more(reader))
		return *reader->at++;
	reader_fail(reader);
	return 0;
}

static inline uint64_t read_leb128(struct reader *reader, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = read_byte(reader);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && byte & 0x40 && shift < 57)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	reader_fail(reader);
	return 0;
}

static inline uint64_t read_uleb(struct reader *reader)
{
	return read_leb128(reader, false);
}

/* As two's complement, so that arithmetic on any input wraps instead of overflowing. */
static inline uint64_t read_sleb(struct reader *reader)
{
	return read_leb128(reader, true);
}

/* Bytes whose number comes first. */
static inline struct reader read_block(struct reader *reader)
{
	return reader_split(reader, read_uleb(reader));
}

/* Steps over the next byte if it is @wanted. */
static inline bool reader_accept(struct reader *reader, uint8_t wanted)
{
	if (!reader_has_more(reader) || *reader->at != wanted)
		return false;
	reader->at++;
	return true;
}

#endif
