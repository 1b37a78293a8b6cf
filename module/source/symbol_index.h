/* SPDX-License-Identifier: GPL-2.0 */
/* The names of the functions in the kernel's own image. */
#ifndef CPT_SYMBOL_INDEX_H
#define CPT_SYMBOL_INDEX_H

#include <linux/kallsyms.h>
#include <linux/stringhash.h>

#include "../lang/lex.h"

/* The index stores offsets from this address, which is somewhere in the kernel's code. */
#define CPT_INDEX_ANCHOR ((unsigned long)sprint_symbol)

struct cpt_index_entry {
	u32 hash, name;		/* the latter is an offset in the index's names */
	s32 offset;
};

/* Made at its first use, and constant from then until unloading. */
struct cpt_symbol_index {
	const struct cpt_index_entry *entries;
	const char *names;
	size_t count;
};

const struct cpt_symbol_index *cpt_symbol_index_get(void);
void cpt_symbol_index_exit(void);

/* A function and its copies hash alike. */
static inline u32 cpt_index_hash(struct cpt_span name)
{
	const char *dot = memchr(name.text, '.', name.len);

	return full_name_hash(NULL, name.text, dot ? dot - name.text : name.len);
}

#endif
