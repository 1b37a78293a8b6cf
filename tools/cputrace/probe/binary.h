/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library that is to be probed: where its functions lie, and what it links with. */
#ifndef CPUTRACE_PROBE_BINARY_H
#define CPUTRACE_PROBE_BINARY_H

#include "base/util.h"
#include "instruction.h"
#include "symbol/elf_file.h"

/* All positions are offsets in the file. */
struct binary {
	struct elf_file file;
	int machine;
	struct symbol_table names;	/* every alias; not sealed */
	struct symbol_table symbols;
	struct symbol_table frames;	/* from .eh_frame, which covers stripped functions too */
	bool is_go;
	bool has_goroutine_register;
	bool cancels_threads;
	/* A C program that can neither throw nor switch stacks, nor load code that could. */
	bool is_plain_program;
};

/* One function's instructions, in order. Free @items. */
struct instructions {
	struct instruction *items;
	size_t count;
	uint64_t start, end;
};

/* False, with nothing to close, for what is missing or is not ELF. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

bool binary_in_plt(const struct binary *binary, uint64_t offset);
/* The function around @offset, whose name may be NULL; or NULL. */
const struct symbol *binary_function_at(const struct binary *binary, uint64_t offset);
/* Decodes the function around @offset. False, with nothing to free, if there is any doubt. */
bool binary_decode(const struct binary *binary, uint64_t offset, struct instructions *code);

/* Adds the strings of the dynamic section that have @tag, such as DT_NEEDED. */
void elf_file_dynamic_strings(const struct elf_file *file, int64_t tag, struct strings *found);

#endif
