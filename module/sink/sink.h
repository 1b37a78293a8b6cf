/* SPDX-License-Identifier: GPL-2.0 */
/* Where the hits of an event go when a shared counter will not do: into a table. */
#ifndef CPT_SINK_H
#define CPT_SINK_H

#include "../dispatch/fanout.h"
#include "table.h"

struct cpt_collator;
/* What a scope needs to know of its sources. */
enum cpt_scope_kind {
	CPT_SCOPE_TRACEPOINTS,	/* two sources whose hits have no registers */
	CPT_SCOPE_PAIR,		/* any other two */
	CPT_SCOPE_CALL,		/* a function: hit->call joins entry and return */
	CPT_SCOPE_USER_CALL,	/* the same, where other functions' calls pass the ends too */
	CPT_SCOPE_GO_CALL,	/* likewise, within hit->goroutine, which may change threads */
	CPT_SCOPE_ON_CPU,	/* task states: hit->subject is the task */
	CPT_SCOPE_OFF_CPU,
};

struct cpt_sink;

/* What a scope adds. All may sleep. */
struct cpt_sink_ops {
	/* Before the listeners start, and after they stop. */
	void (*run)(struct cpt_sink *sink, bool run);
	/* Ends the scopes that may never end by themselves, and begins them anew if running. */
	void (*split)(struct cpt_sink *sink);
	/* Adds the rows too if result->has_open_rows. @exact: the books' count of them stands. */
	int (*read_open)(struct cpt_sink *sink, struct cpt_collator *collator,
			 struct cpt_result *result, bool exact);
	void (*forget)(struct cpt_sink *sink, const struct cpt_leaving *leaving);
	void (*free)(struct cpt_sink *sink);
};

/* Its event serialises the calls below. */
struct cpt_sink {
	struct cpt_listener listeners[2];	/* by side; a count has only a begin */
	struct cpt_table table;
	const struct cpt_plan *plan;
	const struct cpt_sink_ops *ops;		/* NULL for a count */
	struct cpt_measure *measures;		/* one for each stat */
	bool sorts_by_sum;
	bool running;
	struct cpt_address_holder holder;
};

/* For the makers of sinks. The sink is the first member of @size zeroed bytes. */
struct cpt_sink *cpt_sink_new(size_t size, const struct cpt_plan *plan, unsigned int nr_stats);
void cpt_sink_add_measure(struct cpt_sink *sink, struct cpt_measure measure);
void cpt_sink_add_sums(struct cpt_sink *sink);
int cpt_sink_finish(struct cpt_sink *sink, unsigned int rows, const struct cpumask *cpus);

void cpt_sink_run(struct cpt_sink *sink, bool run);
bool cpt_sink_measures(const struct cpt_sink *sink, struct cpt_span name);
int cpt_sink_read(struct cpt_sink *sink, struct cpt_snapshot *snapshot, struct cpt_result *result,
		  const struct cpt_query *query, bool running);
void cpt_sink_leave(struct cpt_sink *sink);
void cpt_sink_free(struct cpt_sink *sink);

#endif
