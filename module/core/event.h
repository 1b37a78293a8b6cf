/* SPDX-License-Identifier: GPL-2.0 */
/* An event: sources, wired to a sink. */
#ifndef CPT_EVENT_H
#define CPT_EVENT_H

#include "../lib/stopwatch.h"
#include "../sink/plain_count.h"
#include "../sink/sink.h"
#include "../source/attach.h"
#include "set.h"

/* The scopes that its command names in inside(). inside.c, which makes events, has the rest. */
struct cpt_insides {
	refcount_t users;
	void (*release)(struct cpt_insides *insides);	/* may sleep */
};

/* Ignores NULL. Whoever read the scopes must have stopped. */
static inline void cpt_insides_put(struct cpt_insides *insides)
{
	if (insides && refcount_dec_and_test(&insides->users))
		insides->release(insides);
}

/* Totals that others keep, of which an event shows what came while it ran. */
enum cpt_gauge {
	CPT_GAUGE_TIME,
	CPT_GAUGE_SKIPPED,
	CPT_GAUGE_THROTTLED,
	CPT_GAUGE_UNFOLLOWED,
	CPT_NR_GAUGES
};

/* All of it is under its session's lock. */
struct cpt_event {
	/* The session's own: */
	struct list_head node, chosen_node;
	struct hlist_node name_node;
	const char *name;
	unsigned int namesakes;

	const char *label;		/* its sources, as output spells them */
	const char *options;		/* the rest of its command, as typed */
	bool is_scope, is_log, is_sampled, has_own_name, has_own_set, running;
	struct cpt_set *set;		/* held; or NULL */
	u64 hz, period;
	struct cpumask *own_cpus;	/* NULL without cpus= */
	struct cpt_target *target;
	struct cpt_attachment attachment;
	struct cpt_sink *sink;
	struct cpt_sink *entries[2];	/* by side: the scope that keeps entry values, or NULL */
	struct cpt_insides *insides;	/* held; or NULL */
	struct cpt_plain_count misses[2];
	struct cpt_stopwatch gauges[CPT_NR_GAUGES];
	struct cpt_deferred deferred;
};

/**
 * struct cpt_event_desc - what an event is made from; lasts while its command runs
 * @request: the command
 * @source: its first source, or one match of that
 * @target: or NULL
 * @log: of the session
 * @finder: for inside(), or NULL
 * @insides: with @finder, where that puts what it finds
 * @functions: if @source is the present one of those; else NULL
 * @set: with @functions, the event's. Else NULL, or the session's latest of the name in set=
 */
struct cpt_event_desc {
	const struct cpt_request *request;
	struct cpt_span source;
	struct cpt_target *target;
	struct cpt_log *log;
	struct cpt_scope_finder *finder;
	struct cpt_insides *const *insides;
	struct cpt_function_set *functions;
	struct cpt_set *set;
};

struct cpt_event *cpt_event_create(const struct cpt_event_desc *desc, struct cpt_error *error);
void cpt_events_leave(struct list_head *events);
void cpt_events_destroy(struct list_head *events);
bool cpt_event_run(struct cpt_event *event, bool run);

/* The CPUs whose hits it counts. */
static inline const struct cpumask *cpt_event_cpus(const struct cpt_event *event)
{
	return event->own_cpus ?: cpu_possible_mask;
}

const char *cpt_event_failure(const struct cpt_event *event);
u64 cpt_event_gauge_total(const struct cpt_event *event, enum cpt_gauge gauge);

#endif
