/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the kernel's functions by name, with the compiler's copies of them. May sleep. */
#ifndef CPT_KALLSYMS_H
#define CPT_KALLSYMS_H

#include <linux/module.h>

#include "../lang/clone.h"
#include "../lang/lex.h"

/**
 * struct cpt_symbol - a function, or a copy or part of one
 * @name: lasts as long as @module is pinned
 * @address: likewise
 * @call: left 0, for the address of its call to ftrace
 * @module: that holds it, or NULL
 * @kind: what the name's suffix says
 * @base_len: of the name without that suffix
 * @matches_whole: the pattern matches the name with its suffix too
 * @is_served: left false, for a set: the event of the function's name counts it
 */
struct cpt_symbol {
	const char *name;
	unsigned long address, call;
	struct module *module;
	enum cpt_clone kind;
	u16 base_len;
	bool matches_whole, is_served;
};

/**
 * struct cpt_symbols - what searches have found; belongs to one task, and starts zeroed
 * @items: each pins its module until cpt_symbols_put()
 * @count: how many there are
 * @room: how many fit
 */
struct cpt_symbols {
	struct cpt_symbol *items;
	unsigned int count, room;
};

int cpt_symbols_find(struct cpt_symbols *found, struct cpt_span pattern);
void cpt_suggest_function(struct cpt_span typed, struct cpt_error *error);
void cpt_symbols_put(struct cpt_symbols *found);

#endif
