/* SPDX-License-Identifier: GPL-2.0 */
/* Finding the name that a mistyped one was meant to be. Builds in user space too. */
#ifndef CPT_NEAREST_H
#define CPT_NEAREST_H

#include "lex.h"

/**
 * struct cpt_nearest - a search among names; it starts with only @typed set
 * @typed: what was not found
 * @name: the best so far, borrowed; or NULL
 * @distance: from @typed to @name
 */
struct cpt_nearest {
	struct cpt_span typed;
	const char *name;
	unsigned int distance;
};

/* A name counts only if a slip or two would give it: one in a short word, and two in any other. */
static inline void cpt_nearest_consider(struct cpt_nearest *nearest, const char *name)
{
	unsigned int limit = nearest->name ? nearest->distance : nearest->typed.len < 4 ? 2 : 3;
	struct cpt_span candidate = cpt_span_of(name);
	unsigned int distance;

	if (!candidate.len || candidate.len >= nearest->typed.len + limit ||
	    nearest->typed.len >= candidate.len + limit)
		return;
	distance = cpt_edit_distance(nearest->typed, candidate);
	if (distance && distance < limit) {
		nearest->name = name;
		nearest->distance = distance;
	}
}

/* Add the name to a refusal, after @prefix, if one was found. */
static inline void cpt_nearest_suggest(const struct cpt_nearest *nearest, const char *prefix,
				       struct cpt_error *error)
{
	if (nearest->name)
		cpt_error_add(error, " (did you mean %s%s?)", prefix, nearest->name);
}

#endif
