// SPDX-License-Identifier: GPL-2.0
/* A session's events and their names. */
#include <linux/stringhash.h>

#include "../lib/memory.h"
#include "event_list.h"

void cpt_event_list_init(struct cpt_event_list *event_list)
{
	INIT_LIST_HEAD(&event_list->events);
	hash_init(event_list->by_name);
}

static u32 hash_of(struct cpt_span name)
{
	return full_name_hash(NULL, name.text, name.len);
}

struct cpt_event *cpt_event_list_find(const struct cpt_event_list *event_list, struct cpt_span name)
{
	struct cpt_event *event;

	hash_for_each_possible(event_list->by_name, event, name_node, hash_of(name))
		if (cpt_span_is(name, event->name))
			return event;
	return NULL;
}

/* Refuse now what would fail only after @nr_events have been attached. */
int cpt_event_list_check(const struct cpt_event_list *event_list, const struct cpt_request *request,
			 unsigned int nr_events, bool in_set, struct cpt_error *error)
{
	unsigned int alike = in_set ? event_list->nr_in_sets :
				      event_list->count - event_list->nr_in_sets;
	int limit = in_set ? CPT_SET_EVENTS_MAX : CPT_EVENTS_MAX;
	struct cpt_span name = request->name;

	if (alike + nr_events > limit)
		return cpt_refuse(error, -E2BIG, request->source[CPT_BEGIN].text,
				  "the session would pass its limit of %d events%s; remove some",
				  limit, in_set ? " in sets" : "");
	if (name.text && nr_events > 1)
		return cpt_refuse(error, -EINVAL, name.text,
				  "name= names one event, and the glob matches %u; leave it out",
				  nr_events);
	if (name.text && cpt_event_list_find(event_list, name))
		return cpt_refuse(error, -EEXIST, name.text,
				  "an event named '%.*s' exists already; remove it, or choose another name",
				  CPT_QUOTE(name));
	return 0;
}

/*
 * Events that share a name get ~2, ~3 and so on. @first, which has the bare name,
 * stores how many numbers are taken, so that adding thousands is not quadratic.
 */
static char *number_name(const struct cpt_event_list *event_list, struct cpt_event *first)
{
	for (;;) {
		char *name = cpt_printf("%s~%u", first->name, first->namesakes + 2);

		if (!name || !cpt_event_list_find(event_list, cpt_span_of(name)))
			return name;
		cpt_free(name);
		first->namesakes++;
	}
}

/* Moves @event off its list. Without a @name it gets its label, numbered if that is taken. */
int cpt_event_list_add(struct cpt_event_list *event_list, struct cpt_event *event,
		       struct cpt_span name)
{
	struct cpt_event *namesake;

	if (!name.text)
		name = cpt_span_of(event->label);
	namesake = cpt_event_list_find(event_list, name);
	event->name = namesake ? number_name(event_list, namesake) : cpt_copy_span(name);
	if (!event->name)
		return -ENOMEM;
	list_move_tail(&event->node, &event_list->events);
	hash_add(event_list->by_name, &event->name_node, hash_of(cpt_span_of(event->name)));
	event_list->count++;
	event_list->nr_in_sets += !!event->set;
	return 0;
}

/* The set of the latest event in one of that @name, or NULL. */
struct cpt_set *cpt_event_list_set(const struct cpt_event_list *event_list, struct cpt_span name)
{
	const struct cpt_event *event;

	list_for_each_entry_reverse(event, &event_list->events, node)
		if (event->set && cpt_span_is(name, event->set->name))
			return event->set;
	return NULL;
}

/* List the events that @glob stands for; without one, all. */
int cpt_event_list_choose(struct cpt_event_list *event_list, struct cpt_span glob,
			  struct cpt_error *error)
{
	bool all = !glob.text || cpt_span_is(glob, "*");
	/* A path in a name may look like a glob. */
	const struct cpt_event *exact = all ? NULL : cpt_event_list_find(event_list, glob);
	struct cpt_event *event;

	INIT_LIST_HEAD(&event_list->chosen);
	list_for_each_entry(event, &event_list->events, node) {
		if (all || (exact ? event == exact :
				    cpt_glob_matches(glob, cpt_span_of(event->name))))
			list_add_tail(&event->chosen_node, &event_list->chosen);
		cond_resched();
	}
	if (!all && list_empty(&event_list->chosen))
		return cpt_refuse(error, -ENOENT, glob.text,
				  "no event of this session matches '%.*s'; 'dump' shows their names",
				  CPT_QUOTE(glob));
	return 0;
}

/* Move @event to the end of @list. */
void cpt_event_list_remove(struct cpt_event_list *event_list, struct cpt_event *event,
			   struct list_head *list)
{
	list_move_tail(&event->node, list);
	hash_del(&event->name_node);
	event_list->count--;
	event_list->nr_in_sets -= !!event->set;
}
