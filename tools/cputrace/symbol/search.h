/* SPDX-License-Identifier: GPL-2.0 */
/* Where binaries and their separate debug files are looked for. */
#ifndef CPUTRACE_SYMBOL_SEARCH_H
#define CPUTRACE_SYMBOL_SEARCH_H

#include "elf_file.h"

/**
 * struct symbol_search - where to look for files
 * @symfs: stands for the root directory
 * @cache: perf's build-id cache
 * @kallsyms: taken on trust
 *
 * The strings are borrowed. All zeros: this machine's own files and no others.
 */
struct symbol_search {
	const char *symfs;
	const char *cache;
	const char *kallsyms;
};

/* All of these return a path to be freed, or NULL if there is no such place. */
char *search_rooted(const struct symbol_search *search, const char *path);
/* @leaf is "elf", "debug", "vdso" or "kallsyms"; or NULL for the layout before perf 4.7. */
char *search_cached(const struct symbol_search *search, const struct build_id *id,
		    const char *leaf);
char *search_debug_by_id(const struct symbol_search *search, const struct build_id *id);

/* Opens @path, which it frees and which may be NULL, if that file has the build id @id. */
bool search_try(struct elf_file *file, char *path, const struct build_id *id);

/* Opens the separate file with the symbols and DWARF of @file, which is installed at @path. */
bool search_open_debug_file(const struct symbol_search *search, const struct elf_file *file,
			    const char *path, struct elf_file *debug);

/*
 * Fills @table with all that is known of @file, at file offsets and with every
 * alias: its own symbols, its PLT stubs, and those of its debug file. @path is
 * where @file is installed.
 */
void search_read_symbols(const struct symbol_search *search, const struct elf_file *file,
			 const char *path, struct symbol_table *table);

#endif
