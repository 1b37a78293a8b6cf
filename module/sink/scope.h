/* SPDX-License-Identifier: GPL-2.0 */
/* The sink of a "scope". */
#ifndef CPT_SCOPE_H
#define CPT_SCOPE_H

#include "sink.h"

/* *@sink is set as soon as there is one: free it even after a failure. */
int cpt_scope_create(struct cpt_sink **sink, const struct cpt_plan *plan,
		     const struct cpt_request *request, enum cpt_scope_kind kind, bool nests,
		     struct cpt_error *error);

#endif
