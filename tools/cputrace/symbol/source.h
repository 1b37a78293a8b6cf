/* SPDX-License-Identifier: GPL-2.0 */
/* What DWARF adds to a frame: the functions that were inlined there, and lines of source. */
#ifndef CPUTRACE_SYMBOL_SOURCE_H
#define CPUTRACE_SYMBOL_SOURCE_H

#include "search.h"

#define SOURCE_FRAMES_MAX 32

enum { SOURCE_INLINE = 1, SOURCE_LINES = 2 };

/* What the command line asked for. It is set before any frame is named, and holds for all. */
extern unsigned int source_detail;

/**
 * struct source_frames - the frames that stand for one position in a file
 * @position: in that file
 * @count: at least 1
 * @symbols: leaf first, so that the last is for the function that holds the code
 */
struct source_frames {
	uint64_t position;
	size_t count;
	struct symbol symbols[];
};

/* One file's DWARF, and the frames that were found in it. One thread uses it at a time. */
struct source;

/* Takes over @file, which is installed at @path. NULL if there is no DWARF for it. */
struct source *source_open(const struct symbol_search *search, struct elf_file *file,
			   const char *path);
void source_close(struct source *source);	/* accepts NULL */
/* @function holds @position. The result lasts as long as @source. */
const struct source_frames *source_find(struct source *source, const struct symbol *function,
					uint64_t position);

#endif
