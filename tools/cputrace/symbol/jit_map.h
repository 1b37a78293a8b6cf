/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions that a JIT compiler lists in perf-PID.map. It appends a line for each, and a line
 * that overlaps earlier ones means that their code has been replaced.
 */
#ifndef CPUTRACE_SYMBOL_JIT_MAP_H
#define CPUTRACE_SYMBOL_JIT_MAP_H

#include <sys/types.h>

#include "table.h"

/**
 * struct jit_map - all zeros is an empty one. The caller serializes changes against look-ups
 * @nr_waiting: lines that have been read, but wait for jit_map_replace()
 */
struct jit_map {
	size_t nr_waiting;

	/* private: */
	struct symbol **waiting;
	void *tree;		/* of symbols that do not overlap, for tsearch() */
	uint32_t nr_lines;
	bool has_marks;
	off_t read_until;
	char tail[64];		/* what came before that, which shows a file that was rewritten */
	size_t tail_size;
};

/* Takes the lines that @fd has gained. Unless @is_final, one without its newline has to wait. */
void jit_map_read(struct jit_map *map, int fd, struct image *image, bool is_final);
/* Lets the waiting lines take effect, and frees what they replace. @marks them SYMBOL_REPLACES. */
void jit_map_replace(struct jit_map *map, bool marks);
void jit_map_clear_marks(struct jit_map *map);
const struct symbol *jit_map_find(const struct jit_map *map, uint64_t address);
void jit_map_release(struct jit_map *map);

#endif
