/* SPDX-License-Identifier: GPL-2.0 */
/* What the resolving of commands leaves for the naming of their results. */
#ifndef CPUTRACE_NAMES_STATE_H
#define CPUTRACE_NAMES_STATE_H

#include "meaning.h"
#include "user_values.h"
#include "variables.h"

/* A key whose meaning its plain form no longer shows, such as a member that is an enum. */
struct learnt_key {
	char *probe;		/* as probe_name() gives it; or "" for any source */
	char *value;		/* as the module got it */
	struct meaning meaning;
};

struct names {
	struct catalog catalog;
	struct kernel_types types;
	struct user_types user_types;
	struct kernel_variables variables;
	struct learnt_key *keys;
	size_t nr_keys;
	bool func_means_sym, has_user_symbols;
	struct tracker *tracker;	/* for those; or NULL */
};

void names_learn_key(struct names *names, const char *source, const char *value,
		     struct meaning meaning);
/* "sched_switch" for "sched:sched_switch", and "vfs_read" for "kprobe:vfs_read". */
const char *probe_name(const char *source);

#endif
