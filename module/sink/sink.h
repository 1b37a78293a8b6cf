/* SPDX-License-Identifier: GPL-2.0 */
/* Where the hits of an event go. Each kind of sink is a table of operations, listed in sink.c. */
#ifndef CPT_SINK_H
#define CPT_SINK_H

#include "../dispatch/fanout.h"
#include "log.h"
#include "table.h"

/* What a scope needs to know of its sources. */
enum cpt_scope_kind {
	CPT_SCOPE_PAIR,		/* any two */
	CPT_SCOPE_CALL,		/* a function: hit->call joins entry and return */
	CPT_SCOPE_USER_CALL,	/* the same, where other functions' calls pass the ends too */
	CPT_SCOPE_GO_CALL,	/* likewise, within hit->goroutine, which may change threads */
	CPT_SCOPE_ON_CPU,	/* task states: hit->subject is the task */
	CPT_SCOPE_OFF_CPU,
};

/**
 * struct cpt_sink_desc - what a sink is made from; lasts while its command runs
 * @request: the command
 * @both_caps: of the sources, which learn what the sink reads
 * @cpus: where the event counts; outlives the sink
 * @kind: of a scope
 * @log: of its session
 * @entry_values: for a scope that is to keep these for a return probe, and has no rows; or NULL
 * @nr_members: for a sink that the events of a set share, about how many they are; else 0
 */
struct cpt_sink_desc {
	const struct cpt_request *request;
	struct cpt_scope_caps both_caps;
	const struct cpumask *cpus;
	enum cpt_scope_kind kind;
	struct cpt_log *log;
	const struct cpt_entry_value *entry_values;
	unsigned int nr_members;
};

/**
 * struct cpt_sink - the first member of each kind's structure; its event or its set owns it
 * @ops: its kind
 * @table: its buffers, which a reset swaps; or NULL. If it has any, hits run its code
 * @member: its event's part of @table
 * @name: of its event, from before it first runs
 * @note: what a reader of its numbers must know, or NULL
 * @running: set before ops->run()
 * @users: its owner, and the sinks that share it
 */
struct cpt_sink {
	const struct cpt_sink_ops *ops;
	struct cpt_table *table;
	struct cpt_member *member;
	const char *name, *note;
	bool running;
	refcount_t users;
};

/**
 * struct cpt_sink_ops - a kind of sink. Its event serialises the calls, and all may sleep
 * @size: of its structure, which starts zeroed
 * @takes: whether a command is of this kind; the first kind in the list that takes it gets it
 * @init: optional; before the sources are attached
 * @join: listen to one side's source, the begin first
 * @run: start or stop. After stopping a sink with a table, a grace period follows
 * @read_totals: take on a result, and add what is in no table, at the moment of a reset's swap
 * @subtract: take off what a result got or, without one, everything
 * @read: with a table; add the rest to that result. For a reset it is what the swap has left
 * @leave: stop listening. It is stopped, and may have failed at any step before
 * @free: optional; a grace period after @leave
 */
struct cpt_sink_ops {
	size_t size;
	bool (*takes)(const struct cpt_request *request);
	int (*init)(struct cpt_sink *sink, const struct cpt_sink_desc *desc,
		    struct cpt_error *error);
	int (*join)(struct cpt_sink *sink, enum cpt_side side, struct cpt_fanout *fanout,
		    const struct cpt_target *target, const struct cpumask *cpus);
	void (*run)(struct cpt_sink *sink);
	void (*read_totals)(struct cpt_sink *sink, const struct cpt_snapshot *snapshot,
			    struct cpt_result *result);
	void (*subtract)(struct cpt_sink *sink, const struct cpt_result *result);
	int (*read)(struct cpt_sink *sink, struct cpt_snapshot *snapshot,
		    const struct cpt_query *query);
	void (*leave)(struct cpt_sink *sink);
	void (*free)(struct cpt_sink *sink);
};

extern const struct cpt_sink_ops cpt_plain_count_sink, cpt_scope_sink, cpt_count_sink;

int cpt_sink_create(struct cpt_sink **sink, const struct cpt_sink_desc *desc,
		    struct cpt_error *error);
int cpt_sink_share(struct cpt_sink **sink, struct cpt_sink *shared);
void cpt_sink_put(struct cpt_sink *sink);

/* The sink of a plain count has nothing that the events of a set could share. */
static inline bool cpt_is_plain_count(const struct cpt_request *request)
{
	return !request->is_scope && !request->nr_keys && !request->nr_sums &&
	       !request->hist.text.text && !request->filter.text;
}

#endif
