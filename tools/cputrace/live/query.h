/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user's commands in a private session: names turned into numbers on the
 * way in, the target added, and numbers turned into names on the way out.
 * Failures give -1 or NULL after a message.
 */
#ifndef CPUTRACE_LIVE_QUERY_H
#define CPUTRACE_LIVE_QUERY_H

#include "device.h"
#include "measure.h"
#include "model/totals.h"
#include "script.h"

/**
 * struct query - commands, and the private sessions that run them
 * @commands: as script_add() gives them
 * @hints: what their files ask for
 * @numeric: leave the numbers in snapshots unnamed
 * @widens_func: the key func names user functions too
 * @streams: after attaching: an event is keyed by timestamp
 * @has_user_stacks: the same, by ustack
 * @sessions: the same: one for each -p or -t id, as an event takes one
 * @nr_sessions: the length of @sessions
 * @names: the same: what the numbers in the results mean
 *
 * All zeros is an empty one. One thread uses it, until query_release().
 */
struct query {
	struct strings commands;
	struct script_hints hints;
	bool numeric, widens_func;
	bool streams;
	bool has_user_stacks;
	struct device *sessions;
	size_t nr_sessions;
	struct names *names;
	struct tracker *tracker;	/* of query_drain() */
};

static inline int query_add(struct query *query, const char *text)
{
	return script_add(&query->commands, &query->hints, text);
}

static inline int query_add_file(struct query *query, const char *path)
{
	return script_add_file(&query->commands, &query->hints, path);
}

/* Whether a command adds a log. It needs no module, and reports no fault of syntax. */
bool query_has_logs(const struct query *query);
/*
 * Between measure_begin() and measure_start(): adds the events, stopped and
 * aimed at the measurement's target, and sets measure->ops. @query must not move.
 */
int query_attach(struct query *query, struct measure *measure);
/*
 * @words as for device_dump(). User stacks stay addresses. The events that hints.open names have
 * their open scopes as rows.
 */
struct snapshot *query_dump(struct query *query, const char *words);
/* Before measure_start(), this makes the first user stacks of query_drain() whole too. */
void query_prepare_drains(struct query *query);
/* Moves what was counted since the last call into @totals, with its user stacks named. */
int query_drain(struct query *query, struct totals *totals);
void query_release(struct query *query);

#endif
