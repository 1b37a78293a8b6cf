/* SPDX-License-Identifier: GPL-2.0 */
/* A session's events, in the order that they were added, and their names. Under its lock. */
#ifndef CPT_EVENT_LIST_H
#define CPT_EVENT_LIST_H

#include <linux/hashtable.h>

#include "event.h"

struct cpt_event_list {
	struct list_head events;
	struct list_head chosen;	/* by the command in progress, and stale after it */
	unsigned int count, nr_in_sets;
	DECLARE_HASHTABLE(by_name, 11);
};

void cpt_event_list_init(struct cpt_event_list *event_list);
int cpt_event_list_check(const struct cpt_event_list *event_list, const struct cpt_request *request,
			 unsigned int nr_events, bool in_set, struct cpt_error *error);
int cpt_event_list_add(struct cpt_event_list *event_list, struct cpt_event *event,
		       struct cpt_span name);
struct cpt_event *cpt_event_list_find(const struct cpt_event_list *event_list,
				      struct cpt_span name);
struct cpt_set *cpt_event_list_set(const struct cpt_event_list *event_list, struct cpt_span name);
int cpt_event_list_choose(struct cpt_event_list *event_list, struct cpt_span glob,
			  struct cpt_error *error);
void cpt_event_list_remove(struct cpt_event_list *event_list, struct cpt_event *event,
			   struct list_head *list);

#endif
