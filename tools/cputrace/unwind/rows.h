/* SPDX-License-Identifier: GPL-2.0 */
/* An unwind table in the making: rows in the order of their positions, and each rule once. */
#ifndef CPUTRACE_UNWIND_ROWS_H
#define CPUTRACE_UNWIND_ROWS_H

#include "base/index.h"
#include "lang/unwind_table.h"

/**
 * struct unwind_rows - all zeros is an empty one
 * @list: each row holds from its position until the next
 * @count: the length of @list
 * @rules: of struct numbered_rule, which it owns
 */
struct unwind_rows {
	struct unwind_row {
		uint32_t position, rule;
	} *list;
	size_t count;
	struct hash_index rules;
};

/* @position is not below the last row's. If it is the same, the new row replaces that one. */
void unwind_rows_add(struct unwind_rows *rows, uint32_t position,
		     const struct cpt_unwind_rule *rule);
/* Gives the table's bytes, to be freed, and releases @rows. The last row must have no rule. */
void *unwind_rows_finish(struct unwind_rows *rows, enum cpt_machine machine, size_t *size);

#endif
