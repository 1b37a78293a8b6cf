/* SPDX-License-Identifier: GPL-2.0 */
/* Every value that one event takes from its hits. */
#ifndef CPT_PLAN_H
#define CPT_PLAN_H

#include "../request.h"
#include "condition.h"
#include "key.h"

#define CPT_PLAN_SUMS_MAX (CPT_SUMS_MAX + 1)

/* Constant once compiled. */
struct cpt_plan {
	struct cpt_condition filter;
	struct cpt_keys keys;
	struct cpt_keys sums;		/* of sum= and hist=, each once, and never time_ns */
	int hist;			/* its place among the sums, or -1 */
	struct cpt_keys match[2];	/* by side */
	int match_task;			/* the word of a match key that names a task, or -1 */
};

int cpt_plan_compile(struct cpt_plan *plan, const struct cpt_request *request,
		     const struct cpt_origins *origins, struct cpt_error *error);
void cpt_plan_free(struct cpt_plan *plan);

unsigned int cpt_plan_fetch_sums(const struct cpt_plan *plan, bool at_end,
				 const struct cpt_hit *hit, struct cpt_scratch *scratch, u64 *sums);

#endif
