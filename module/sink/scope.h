/* SPDX-License-Identifier: GPL-2.0 */
/* The sink of a "scope". */
#ifndef CPT_SCOPE_H
#define CPT_SCOPE_H

#include "sink.h"

/* What a scope needs to know of its sources. */
enum cpt_scope_kind {
	CPT_SCOPE_TRACEPOINTS,	/* two sources whose hits have no registers */
	CPT_SCOPE_PAIR,		/* any other two */
	CPT_SCOPE_CALL,		/* a function: hit->call joins entry and return */
	CPT_SCOPE_USER_CALL,	/* the same, where other functions' calls pass the ends too */
	CPT_SCOPE_GO_CALL,	/* likewise, within hit->goroutine, which may change threads */
	CPT_SCOPE_ON_CPU,	/* task states: hit->subject is the task */
	CPT_SCOPE_OFF_CPU,
};

/* *@sink is set as soon as there is one: free it even after a failure. */
int cpt_scope_create(struct cpt_sink **sink, const struct cpt_plan *plan,
		     const struct cpt_request *request, enum cpt_scope_kind kind, bool nests,
		     struct cpt_error *error);

#endif
