/* SPDX-License-Identifier: GPL-2.0 */
/* A session's events, in the order that they were added, and their names. Under its lock. */
#ifndef CPT_EVENT_LIST_H
#define CPT_EVENT_LIST_H

#include <linux/hashtable.h>

#include "event.h"

struct cpt_roster {
	struct list_head events;
	struct list_head chosen;	/* by the command in progress, and stale after it */
	unsigned int count;
	DECLARE_HASHTABLE(by_name, 8);
};

void cpt_roster_init(struct cpt_roster *roster);
int cpt_roster_check(const struct cpt_roster *roster, const struct cpt_request *request,
		     unsigned int nr_events, struct cpt_error *error);
int cpt_roster_add(struct cpt_roster *roster, struct cpt_event *event, struct cpt_span name);
int cpt_roster_choose(struct cpt_roster *roster, struct cpt_span glob, struct cpt_error *error);
void cpt_roster_remove(struct cpt_roster *roster, struct cpt_event *event, struct list_head *list);

#endif
