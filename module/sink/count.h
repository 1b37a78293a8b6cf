/* SPDX-License-Identifier: GPL-2.0 */
/* The sink of a "count" with keys, sums or a filter. */
#ifndef CPT_COUNT_H
#define CPT_COUNT_H

#include "sink.h"

/* *@sink is set as soon as there is one: free it even after a failure. */
int cpt_count_create(struct cpt_sink **sink, const struct cpt_plan *plan,
		     const struct cpt_request *request, const struct cpumask *cpus);

#endif
