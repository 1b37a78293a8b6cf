/* SPDX-License-Identifier: GPL-2.0 */
/* One open ELF file: its build id, its segments and its symbols. */
#ifndef CPUTRACE_SYMBOL_ELF_FILE_H
#define CPUTRACE_SYMBOL_ELF_FILE_H

#include <gelf.h>
#include <time.h>

#include "base/util.h"
#include "build_id.h"
#include "table.h"

/**
 * struct elf_file - an open ELF file
 * @elf: libelf's handle
 * @fd: or -1
 * @copy: of a file that was in memory
 * @build_id: from its notes
 * @modified: its mtime
 *
 * libelf reads lazily and does not lock, so one thread uses it at a time, until elf_file_close().
 */
struct elf_file {
	Elf *elf;
	int fd;
	void *copy;
	struct build_id build_id;
	time_t modified;
};

/* Opens regular files only, so that a path from elsewhere cannot name a device or a FIFO. */
int open_regular(const char *path);

/* All three return false, with nothing to close, for what is missing or is not ELF. */
bool elf_file_open(struct elf_file *file, const char *path);
bool elf_file_adopt(struct elf_file *file, int fd);
bool elf_file_open_vdso(struct elf_file *file);
/* Does nothing to a file that is all zeros, closed, or failed to open. */
void elf_file_close(struct elf_file *file);
#define auto_elf_file CLEANUP(elf_file_close) struct elf_file

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header);
/* Whether the file's code is what a loader would map from @start to @end of it. */
bool elf_file_code_spans(const struct elf_file *file, uint64_t start, uint64_t end);

/* Adds the code symbols of .symtab and .dynsym, at their virtual addresses. */
void elf_file_read_symbols(const struct elf_file *file, struct symbol_table *table);
/* plt.c: adds NAME@plt for each stub; on x86-64 only. */
void elf_file_read_stubs(const struct elf_file *file, struct symbol_table *table);
/* Moves every symbol to its offset in the file, and drops those that are not in it. */
void elf_file_to_offsets(const struct elf_file *file, struct symbol_table *table);

#endif
