/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Functions and texts, each kept once for all threads and all recordings, so
 * that equal names are equal pointers and a key is a few words to compare.
 */
#ifndef CPUTRACE_REPORT_FUNCTION_H
#define CPUTRACE_REPORT_FUNCTION_H

#include "symbol/image.h"

struct function {
	const char *name;	/* demangled; or an address */
	const char *frame;	/* as in a stack: see symbol_frame_name() */
	const char *dso;
	bool kernel;
	size_t number;		/* from 0 up, to index tables by */
};

/* Texts and functions last until functions_release(). */
const char *shared_text(const char *text);
const struct function *function_named(const char *name, const char *frame, const char *dso,
				      bool kernel);
const struct function *function_from_symbol(const struct symbol *symbol);

static inline const struct function *function_of(const struct symbol *symbol)
{
	return __atomic_load_n(&symbol->memo, __ATOMIC_ACQUIRE) ?: function_from_symbol(symbol);
}

/* Count and release only while no other thread runs. */
size_t functions_count(void);
void functions_release(void);

#endif
