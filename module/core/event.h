/* SPDX-License-Identifier: GPL-2.0 */
/* An event: sources, wired to a sink. */
#ifndef CPT_EVENT_H
#define CPT_EVENT_H

#include "../lib/stopwatch.h"
#include "../sink/plain_count.h"
#include "../sink/sink.h"
#include "../source/attach.h"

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
	bool is_scope, is_sampled, has_own_name, running;
	u64 hz, period;
	struct cpumask *own_cpus;	/* NULL without cpus= */
	struct cpt_target *target;
	struct cpt_attachment attachment;
	struct cpt_sink *sink;
	struct cpt_plain_count misses[2];
	struct cpt_stopwatch gauges[CPT_NR_GAUGES];
	struct cpt_deferred deferred;
};

struct cpt_event *cpt_event_create(const struct cpt_request *request, struct cpt_span source,
				   struct cpt_target *target, struct cpt_error *error);
void cpt_event_destroy(struct cpt_event *event);
bool cpt_event_run(struct cpt_event *event, bool run);

/* The CPUs whose hits it counts. */
static inline const struct cpumask *cpt_event_cpus(const struct cpt_event *event)
{
	return event->own_cpus ?: cpu_possible_mask;
}

u64 cpt_event_gauge_total(const struct cpt_event *event, enum cpt_gauge gauge);

#endif
