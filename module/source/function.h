/* SPDX-License-Identifier: GPL-2.0 */
/* What probes on the kernel's functions and on those of programs have in common. */
#ifndef CPT_FUNCTION_H
#define CPT_FUNCTION_H

#include "kind.h"

enum cpt_function_part {
	CPT_AT_ENTRY,
	CPT_AT_RETURN,
	CPT_WHOLE_CALL,		/* entries on the first fanout, and their returns on the second */
};

/* Both kinds list the prefix for a return second. One that reads its entry needs that too. */
static inline enum cpt_function_part cpt_function_part(const struct cpt_source_desc *desc)
{
	if (desc->prefix == desc->kind->prefixes[1])
		return desc->caps.entry_values ? CPT_WHOLE_CALL : CPT_AT_RETURN;
	return desc->is_whole_scope ? CPT_WHOLE_CALL : CPT_AT_ENTRY;
}

/* Cuts any offset after the last @separator from the name, and makes it the variant. */
static inline bool cpt_function_take_offset(struct cpt_source_desc *desc, char separator)
{
	char *offset = strrchr(desc->name, separator);

	if (offset)
		*offset++ = '\0';
	return *desc->name && (!offset || cpt_parse_number(cpt_span_of(offset), 0, &desc->variant));
}

/* Describes the hits at one end of a function. The entry has @nr_args arguments. */
static inline int cpt_function_describe(struct cpt_source_desc *desc, enum cpt_mode mode,
					unsigned int nr_args, struct cpt_error *error)
{
	bool at_return = !desc->name || cpt_function_part(desc) == CPT_AT_RETURN;

	if (desc->is_whole_scope && at_return)
		return cpt_refuse(error, -EINVAL, desc->at,
				  "a scope has its function's return anyway; write kprobe: or uprobe:");
	desc->mode = mode;
	desc->knows_missed = true;
	desc->caps.args = CPT_ARGS_IN_REGS;
	desc->caps.nr_args = at_return ? 0 : nr_args;
	desc->caps.nr_entry_args = at_return ? nr_args : 0;
	desc->caps.retval = at_return ? CPT_ARGS_IN_REGS : CPT_ARGS_NONE;
	desc->caps.user_pointers = mode == CPT_MODE_USER;
	desc->caps.at_entry = !at_return && (mode == CPT_MODE_USER || !desc->variant);
	return 0;
}

/* The kinds' find_end(): the return of a whole call, which has no name of its own. */
static inline int cpt_function_find_end(struct cpt_source_desc *end,
					const struct cpt_source_desc *begin,
					struct cpt_error *error)
{
	return cpt_function_describe(end, begin->mode, 0, error);
}

#endif
