/* SPDX-License-Identifier: GPL-2.0 */
/* Every value that one event takes from its hits. */
#ifndef CPT_PLAN_H
#define CPT_PLAN_H

#include "../lang/request.h"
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
	bool matches_task;		/* the first word of a match key is a thread id */
	const char *note;		/* a warning that holds text of the user's; or NULL */
};

int cpt_plan_compile(struct cpt_plan *plan, const struct cpt_request *request,
		     const struct cpt_scope_caps *both_caps, struct cpt_error *error);
void cpt_plan_free(struct cpt_plan *plan);

/* Read the sums of the begin, or those of the end. Gives a bit for each that was unreadable. */
static __always_inline unsigned int cpt_plan_fetch_sums(const struct cpt_plan *plan, bool at_end,
							const struct cpt_hit *hit,
							struct cpt_scratch *scratch, u64 *sums)
{
	unsigned int unreadable = 0;

	for (unsigned int i = 0; i < plan->sums.count; i++)
		if (plan->sums.values[i].at_end == at_end &&
		    !cpt_fetch_number(&plan->sums.values[i], hit, scratch, &sums[i]))
			unreadable |= BIT(i);
	return unreadable;
}

#endif
