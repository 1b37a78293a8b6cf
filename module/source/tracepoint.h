/* SPDX-License-Identifier: GPL-2.0 */
/* The direct tap: a raw probe on a tracepoint. */
#ifndef CPT_TRACEPOINT_H
#define CPT_TRACEPOINT_H

#include "source.h"

struct cpt_tracepoint_args {
	const char *system;		/* may be empty */
	const char *name;
	struct tracepoint *builtin;	/* NULL if it is a module's, loaded or not */
	unsigned int nr_args;		/* how many hits must carry */
};

int cpt_tracepoints_init(void);
void cpt_tracepoints_exit(void);
struct cpt_source *cpt_tracepoint_get(const struct cpt_tracepoint_args *args,
				      struct cpt_error *error);

#endif
