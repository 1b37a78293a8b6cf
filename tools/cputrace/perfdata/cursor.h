/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bounded reading of bytes in either order and at any alignment. Reading past
 * the end yields zeros and sets @overrun, so a parser checks once, at its end.
 */
#ifndef CPUTRACE_PERFDATA_CURSOR_H
#define CPUTRACE_PERFDATA_CURSOR_H

#include <byteswap.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	size_t left;
	bool swap;
	bool overrun;
};

static inline uint16_t load_u16(const uint8_t *at, bool swap)
{
	uint16_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? bswap_16(value) : value;
}

static inline uint32_t load_u32(const uint8_t *at, bool swap)
{
	uint32_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? bswap_32(value) : value;
}

static inline uint64_t load_u64(const uint8_t *at, bool swap)
{
	uint64_t value;

	memcpy(&value, at, sizeof(value));
	return swap ? bswap_64(value) : value;
}

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ .at = bytes, .left = size, .swap = swap };
}

/* Steps over @count items and returns the first, or NULL if they are not all there. */
static inline const uint8_t *cursor_take(struct cursor *cursor, uint64_t count, size_t item_size)
{
	const uint8_t *first = cursor->at;

	if (cursor->overrun || count > cursor->left / item_size) {
		cursor->overrun = true;
		cursor->left = 0;
		return NULL;
	}
	cursor->at += count * item_size;
	cursor->left -= count * item_size;
	return first;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	const uint8_t *at = cursor_take(cursor, 1, sizeof(uint32_t));

	return at ? load_u32(at, cursor->swap) : 0;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	const uint8_t *at = cursor_take(cursor, 1, sizeof(uint64_t));

	return at ? load_u64(at, cursor->swap) : 0;
}

/* A cursor over the next @size bytes, which @cursor steps over. */
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
	const uint8_t *at = cursor_take(cursor, size, 1);

	return (struct cursor){
		.at = at, .left = at ? size : 0, .swap = cursor->swap, .overrun = !at,
	};
}

/* Steps over a string and its NUL. One without a NUL reads as "". */
static inline const char *cursor_string(struct cursor *cursor)
{
	size_t length = cursor->left ? strnlen((const char *)cursor->at, cursor->left) : 0;
	const uint8_t *text = cursor_take(cursor, length + 1, 1);

	return text ? (const char *)text : "";
}

/* A string in a field whose size comes first, as in perf's feature sections. */
static inline const char *cursor_sized_string(struct cursor *cursor)
{
	struct cursor field = cursor_split(cursor, cursor_u32(cursor));

	return cursor_string(&field);
}

#endif
