/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on functions: the kernel's in kprobe.c, and programs' in uprobe.c. */
#ifndef CPT_FUNCTION_H
#define CPT_FUNCTION_H

#include "source.h"

enum cpt_function_part {
	CPT_AT_ENTRY,
	CPT_AT_RETURN,
	CPT_WHOLE_CALL,		/* entries on the fanout, and their returns on the second */
};

struct cpt_function_args {
	const char *name;	/* a symbol, or a path */
	u64 offset;
	enum cpt_function_part part;
	unsigned int max_calls;	/* whose returns are awaited at once */
	bool uses_values;	/* the event reads its arguments or its result */

	/* For a user function. The lists of file offsets are as typed, or have a NULL text. */
	struct cpt_span entries, returns, jumps;
	bool is_go;
	const struct cpt_target *target;	/* whose processes get the breakpoints */
};

struct cpt_source *cpt_kprobe_get(const struct cpt_function_args *args, struct cpt_error *error);
struct cpt_source *cpt_uprobe_get(const struct cpt_function_args *args, struct cpt_error *error);

#endif
