// SPDX-License-Identifier: GPL-2.0
/* The sink of one event of a set. */
#include "../lib/memory.h"
#include "member.h"

static struct cpt_member_sink *sink_of(struct cpt_sink *base)
{
	return container_of(base, struct cpt_member_sink, base);
}

static int join_member(struct cpt_sink *base, enum cpt_side side, struct cpt_fanout *fanout,
		       const struct cpt_target *target, const struct cpumask *cpus)
{
	struct cpt_member_sink *sink = sink_of(base);

	sink->listeners[side].handler = sink->shared->listeners[side].handler;
	return cpt_listener_join(&sink->listeners[side], fanout, target, cpus) ?:
	       side == CPT_BEGIN ? cpt_table_sink_enter(sink->shared, base, fanout) : 0;
}

/* The shared sink runs while any of its events does. */
static void run_shared(struct cpt_table_sink *shared, bool run)
{
	shared->nr_running += run ? 1 : -1;
	if (shared->base.running == !!shared->nr_running)
		return;
	shared->base.running = run;
	shared->base.ops->run(&shared->base);
}

/* No begin is heard while ends are not. */
static void run_member(struct cpt_sink *base)
{
	struct cpt_member_sink *sink = sink_of(base);
	struct cpt_table_sink *shared = sink->shared;

	if (base->running) {
		run_shared(shared, true);
		if (shared->scope_ops)
			shared->scope_ops->drop_open(shared, base->member);
		cpt_listener_run(&sink->listeners[CPT_END], true);
	}
	cpt_listener_run(&sink->listeners[CPT_BEGIN], base->running);
	if (!base->running) {
		cpt_listener_run(&sink->listeners[CPT_END], false);
		run_shared(shared, false);
	}
}

static int read_member(struct cpt_sink *base, struct cpt_snapshot *snapshot,
		       const struct cpt_query *query)
{
	struct cpt_sink *shared = &sink_of(base)->shared->base;

	/* An earlier event of the set may have had this one served too. */
	return base->member->result ? shared->ops->read(shared, snapshot, query) : 0;
}

static void leave_member(struct cpt_sink *base)
{
	struct cpt_member_sink *sink = sink_of(base);
	struct cpt_table_sink *shared = sink->shared;

	if (!base->member)
		return;
	cpt_table_sink_exit(shared, base);
	if (shared->scope_ops && shared->base.running)
		shared->scope_ops->drop_open(shared, base->member);
	base->member->is_removed = true;
	cpt_listener_leave(&sink->listeners[CPT_BEGIN]);
	cpt_listener_leave(&sink->listeners[CPT_END]);
}

static void free_member(struct cpt_sink *base)
{
	struct cpt_member_sink *sink = sink_of(base);

	cpt_listener_free(&sink->listeners[CPT_BEGIN]);
	cpt_listener_free(&sink->listeners[CPT_END]);
	cpt_sink_put(&sink->shared->base);
}

static const struct cpt_sink_ops member_sink = {
	.join = join_member,
	.run = run_member,
	.read_totals = cpt_table_sink_read_totals,
	.subtract = cpt_table_sink_subtract,
	.read = read_member,
	.leave = leave_member,
	.free = free_member,
};

/* As cpt_sink_create(), for an event of a set. @shared was made with desc->nr_members. */
int cpt_sink_share(struct cpt_sink **base, struct cpt_sink *shared)
{
	struct cpt_member_sink *sink = cpt_alloc(sizeof(*sink));

	if (!sink)
		return -ENOMEM;
	*base = &sink->base;
	refcount_set(&sink->base.users, 1);
	refcount_inc(&shared->users);
	sink->shared = cpt_table_sink_of(shared);
	sink->base.ops = &member_sink;
	sink->base.table = shared->table;
	sink->base.note = shared->note;
	sink->base.member = cpt_table_add_member(shared->table);
	return sink->base.member ? 0 : -ENOMEM;
}
