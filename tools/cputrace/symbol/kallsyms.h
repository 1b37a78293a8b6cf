/* SPDX-License-Identifier: GPL-2.0 */
/* The symbols of one kernel and its modules. */
#ifndef CPUTRACE_SYMBOL_KALLSYMS_H
#define CPUTRACE_SYMBOL_KALLSYMS_H

#include "search.h"

struct kallsyms_module {
	char *name;
	struct symbol_table table;
};

/* The tables are not sealed: whoever takes one over does that. All zeros is an empty set. */
struct kallsyms {
	struct symbol_table core;
	struct kallsyms_module *modules;
	size_t nr_modules;
};

/* What a recording says about its kernel. */
struct kernel_identity {
	struct build_id build_id;
	const char *release;	/* or NULL */
	const char *anchor;	/* the name of one symbol, and */
	uint64_t address;	/* where it was; 0 if that was hidden */
};

/*
 * Finds the symbols of that very kernel, and moves those of its core to where
 * it was loaded. False if there are none to be had.
 */
bool kallsyms_load(struct kallsyms *kallsyms, const struct symbol_search *search,
		   const struct kernel_identity *kernel);
struct symbol_table *kallsyms_module(struct kallsyms *kallsyms, const char *name);
void kallsyms_release(struct kallsyms *kallsyms);

#endif
