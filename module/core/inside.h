/* SPDX-License-Identifier: GPL-2.0 */
/* The scopes that a command names in inside(): events of its session, or hidden ones of its own. */
#ifndef CPT_INSIDE_H
#define CPT_INSIDE_H

#include <linux/mutex.h>

#include "../lib/strbuf.h"
#include "event_list.h"

/**
 * struct cpt_inside_finder - belongs to the task that runs the command
 * @base: for binding values
 * @event_list: of the session
 * @lock: the session's, if that task does not hold it; else NULL
 * @request: the command
 * @target: its tasks, or NULL
 * @found: held; NULL until the command names a scope
 */
struct cpt_inside_finder {
	struct cpt_scope_finder base;
	const struct cpt_event_list *event_list;
	struct mutex *lock;	/* covers @event_list */
	const struct cpt_request *request;
	struct cpt_target *target;
	struct cpt_insides *found;
};

const struct cpt_inside *cpt_inside_find(struct cpt_scope_finder *base, struct cpt_span name,
					 struct cpt_error *error);
void cpt_insides_note(const struct cpt_insides *insides, bool runs, struct cpt_strbuf *notes);

#endif
