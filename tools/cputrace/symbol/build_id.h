/* SPDX-License-Identifier: GPL-2.0 */
/* The hash by which a linker marks one build of a binary. */
#ifndef CPUTRACE_SYMBOL_BUILD_ID_H
#define CPUTRACE_SYMBOL_BUILD_ID_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BUILD_ID_MAX		20
#define BUILD_ID_TEXT_SIZE	(2 * BUILD_ID_MAX + 1)

/**
 * struct build_id - a GNU build id
 * @bytes: zero past @size
 * @size: 0 if the id is not known
 */
struct build_id {
	uint8_t bytes[BUILD_ID_MAX];
	uint8_t size;
};

/* Longer ids are cut, as perf cuts them. */
void build_id_set(struct build_id *id, const void *bytes, size_t size);
bool build_id_equal(const struct build_id *a, const struct build_id *b);
char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
/* Looks through ELF notes in this machine's byte order. */
bool build_id_from_notes(struct build_id *id, const void *notes, size_t size);

#endif
