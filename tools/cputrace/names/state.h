/* SPDX-License-Identifier: GPL-2.0 */
/* What the rewriting of commands leaves for the naming of their results. */
#ifndef CPUTRACE_NAMES_STATE_H
#define CPUTRACE_NAMES_STATE_H

#include "meaning.h"

/* A value that the module knows by another text than the user does. */
struct alias {
	char *probe;		/* the function or tracepoint, without kind or system */
	char *sent, *typed;
	struct meaning meaning;
};

struct names {
	struct catalog catalog;
	struct kernel_types types;
	struct alias *aliases;
	size_t nr_aliases;
};

/* "sched_switch" for "sched:sched_switch", and "vfs_read" for "kprobe:vfs_read". */
const char *probe_name(const char *source);

#endif
