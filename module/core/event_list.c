// SPDX-License-Identifier: GPL-2.0
/* A session's events and their names. */
#include <linux/stringhash.h>

#include "../lib/memory.h"
#include "event_list.h"

void cpt_roster_init(struct cpt_roster *roster)
{
	INIT_LIST_HEAD(&roster->events);
	hash_init(roster->by_name);
}

static u32 hash_of(struct cpt_span name)
{
	return full_name_hash(NULL, name.text, name.len);
}

static struct cpt_event *find(const struct cpt_roster *roster, struct cpt_span name)
{
	struct cpt_event *event;

	hash_for_each_possible(roster->by_name, event, name_node, hash_of(name))
		if (cpt_span_is(name, event->name))
			return event;
	return NULL;
}

/* Refuse now what would fail only after @nr_events have been attached. */
int cpt_roster_check(const struct cpt_roster *roster, const struct cpt_request *request,
		     unsigned int nr_events, struct cpt_error *error)
{
	struct cpt_span name = request->name;

	if (roster->count + nr_events > CPT_EVENTS_MAX)
		return cpt_refuse(error, -E2BIG, request->source[CPT_BEGIN].text,
				  "the session would pass its limit of %d events; remove some",
				  CPT_EVENTS_MAX);
	if (name.text && nr_events > 1)
		return cpt_refuse(error, -EINVAL, name.text,
				  "name= names one event, and the glob matches %u; leave it out",
				  nr_events);
	if (name.text && find(roster, name))
		return cpt_refuse(error, -EEXIST, name.text,
				  "an event named '%.*s' exists already; remove it, or choose another name",
				  CPT_QUOTE(name));
	return 0;
}

/* The first of its name remembers how far the numbering has come. */
static char *number_name(const struct cpt_roster *roster, struct cpt_event *first)
{
	for (;;) {
		char *name = cpt_printf("%s~%u", first->name, first->namesakes + 2);

		if (!name || !find(roster, cpt_span_of(name)))
			return name;
		cpt_free(name);
		first->namesakes++;
	}
}

/* Without a @name the event gets its label, numbered if that is taken. */
int cpt_roster_add(struct cpt_roster *roster, struct cpt_event *event, struct cpt_span name)
{
	struct cpt_event *namesake;

	if (!name.text)
		name = cpt_span_of(event->label);
	namesake = find(roster, name);
	event->name = namesake ? number_name(roster, namesake) : cpt_copy_span(name);
	if (!event->name)
		return -ENOMEM;
	list_add_tail(&event->node, &roster->events);
	hash_add(roster->by_name, &event->name_node, hash_of(cpt_span_of(event->name)));
	roster->count++;
	return 0;
}

/* List the events that @glob stands for; without one, all. */
int cpt_roster_choose(struct cpt_roster *roster, struct cpt_span glob, struct cpt_error *error)
{
	bool all = !glob.text || cpt_span_is(glob, "*");
	/* A path in a name may look like a glob. */
	const struct cpt_event *exact = all ? NULL : find(roster, glob);
	struct cpt_event *event;

	INIT_LIST_HEAD(&roster->chosen);
	list_for_each_entry(event, &roster->events, node) {
		if (all || (exact ? event == exact :
				    cpt_glob_matches(glob, cpt_span_of(event->name))))
			list_add_tail(&event->chosen_node, &roster->chosen);
		cond_resched();
	}
	if (!all && list_empty(&roster->chosen))
		return cpt_refuse(error, -ENOENT, glob.text,
				  "no event of this session matches '%.*s'; 'dump' shows their names",
				  CPT_QUOTE(glob));
	return 0;
}

/* Move @event to the end of @list. */
void cpt_roster_remove(struct cpt_roster *roster, struct cpt_event *event, struct list_head *list)
{
	list_move_tail(&event->node, list);
	hash_del(&event->name_node);
	roster->count--;
}
