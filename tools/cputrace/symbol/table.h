/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols in the order of their addresses. */
#ifndef CPUTRACE_SYMBOL_TABLE_H
#define CPUTRACE_SYMBOL_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct image;

enum symbol_flags {
	SYMBOL_GLOBAL	= 1 << 0,
	SYMBOL_WEAK	= 1 << 1,
	SYMBOL_UNSIZED	= 1 << 2,	/* @end is a limit; the next symbol may come sooner */
	SYMBOL_INDIRECT	= 1 << 3,	/* an IFUNC: code that picks the real function */
	SYMBOL_STUB	= 1 << 4,	/* a PLT entry or a label, not a function */
	SYMBOL_UNNAMED	= 1 << 5,	/* stands for a function or an address without a name */
	SYMBOL_REPLACES	= 1 << 6,	/* generated code where other code lay until lately */
};

struct symbol {
	uint64_t start, end;
	char *name;		/* as in the file, so perhaps mangled */
	struct image *image;
	void *memo;		/* for whoever looks symbols up; starts as NULL */
	uint32_t order;		/* in which it was added */
	uint32_t flags;
};

/* All zeros is an empty one. */
struct symbol_table {
	struct symbol *symbols;
	size_t count;

	/* Once sealed: for each equal slice of the addresses, how many symbols start before it. */
	uint32_t *before_slice;
	uint64_t base;
	size_t nr_slices;
	unsigned int slice_shift;
};

/* Which of several names for one address is kept. */
enum symbol_alias {
	ALIAS_PUBLIC,	/* the one that callers most likely use, as perf picks it */
	ALIAS_FIRST,
	ALIAS_LAST,
};

/* Takes over @name. */
void symbol_table_add(struct symbol_table *table, char *name, uint64_t start, uint64_t end,
		      uint32_t flags);
/* Sorts, and drops aliases. Nothing may be added afterwards. */
void symbol_table_seal(struct symbol_table *table, enum symbol_alias keep, struct image *image);
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
void symbol_table_release(struct symbol_table *table);

/* A C++ or Rust name without its parameters, or else a copy of @name; to be freed. */
char *symbol_demangle(const char *name);

#endif
