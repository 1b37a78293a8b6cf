/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The sink of one event of a set. It listens to that event's source, with the handlers of
 * the sink that the set shares, and has only a member of that sink's table for itself.
 */
#ifndef CPT_MEMBER_H
#define CPT_MEMBER_H

#include "table_sink.h"

struct cpt_member_sink {
	struct cpt_sink base;
	struct cpt_listener listeners[2];	/* by side */
	struct cpt_table_sink *shared;		/* held until this is freed */
};

/* For those handlers: marks @hit as this member's, and gives the shared sink. */
static __always_inline struct cpt_table_sink *cpt_member_enter(struct cpt_listener *listener,
							       enum cpt_side side,
							       struct cpt_hit *hit)
{
	const struct cpt_member_sink *sink = container_of(listener - side, struct cpt_member_sink,
							  listeners[CPT_BEGIN]);

	hit->member = sink->base.member;
	return sink->shared;
}

#endif
