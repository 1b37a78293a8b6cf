/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's variables, from its symbols. */
#ifndef CPUTRACE_NAMES_VARIABLES_H
#define CPUTRACE_NAMES_VARIABLES_H

#include "base/util.h"

/**
 * struct kernel_variables - symbols, read when they are first needed; all zeros is ready for use
 *
 * It is for one thread, and ends with kernel_variables_release().
 */
struct kernel_variables {
	/* private: */
	struct kernel_symbol *symbols;
	size_t count;
	bool tried, has_addresses, is_past_text;
};

/**
 * struct kernel_variable - where one variable lies; plain data
 * @address: for a per-CPU one, what each CPU adds its own offset to
 * @room: the distance to the next symbol, which its size cannot exceed
 * @is_per_cpu: each CPU has a copy
 */
struct kernel_variable {
	uint64_t address, room;
	bool is_per_cpu;
};

/* Returns 0, or a negative errno with @error, which points at @name. */
int kernel_variable_find(struct kernel_variables *variables, struct cpt_span name,
			 struct kernel_variable *found, struct cpt_error *error);
void kernel_variables_release(struct kernel_variables *variables);

#endif
