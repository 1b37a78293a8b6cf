// SPDX-License-Identifier: GPL-2.0
/*
 * The sink of a "count" with keys, sums or a filter, and of a "log" of single hits.
 * Its handlers differ in what they pass on.
 */
#include "member.h"

static __always_inline const struct cpt_table_sink *sink_of(const struct cpt_listener *listener)
{
	return container_of(listener, struct cpt_table_sink, listeners[CPT_BEGIN]);
}

static __always_inline struct cpt_buffer *count_hit(const struct cpt_member *member)
{
	struct cpt_buffer *buffer = cpt_member_buffer(member);

	local64_inc(&buffer->stats.hits);
	return buffer;
}

static __always_inline void handle_args(struct cpt_listener *listener, unsigned long first,
					unsigned long second)
{
	const struct cpt_table_sink *sink = sink_of(listener);

	local64_inc((local64_t *)sink->program.code(count_hit(&sink->table.own), first, second,
						    cpt_unused(), current));
}

static void handle_args_of_hit(struct cpt_listener *listener, struct cpt_hit *hit)
{
	handle_args(listener, hit->args[0], hit->args[1]);
}

static void handle_hit(struct cpt_listener *listener, struct cpt_hit *hit)
{
	handle_args(listener, (unsigned long)hit, 0);
}

static noinline local64_t *evaluate(const struct cpt_table_sink *sink, struct cpt_buffer *buffer,
				    const struct cpt_hit *hit, struct cpt_scratch *scratch)
{
	struct cpt_entry entry = { .key = scratch->words };

	return cpt_table_sink_evaluate(sink, buffer, hit, scratch, &entry);
}

static __always_inline void run_with_scratch(const struct cpt_table_sink *sink,
					     struct cpt_buffer *buffer, struct cpt_hit *hit)
{
	struct cpt_scratch *scratch = cpt_scratch_get();

	if (unlikely(!scratch)) {
		local64_inc(&buffer->stats.lost[cpt_scratch_loss()]);
		return;
	}
	if (likely(sink->program.code))
		local64_inc((local64_t *)sink->program.code(buffer, (unsigned long)hit,
							    (unsigned long)scratch, cpt_unused(),
							    current));
	else
		local64_inc(evaluate(sink, buffer, hit, scratch));
	cpt_scratch_put(scratch);
}

static void handle_with_scratch(struct cpt_listener *listener, struct cpt_hit *hit)
{
	const struct cpt_table_sink *sink = sink_of(listener);

	run_with_scratch(sink, count_hit(&sink->table.own), hit);
}

/* The program of a set reads hit->member, so it needs at least the hit. */
static void handle_member(struct cpt_listener *listener, struct cpt_hit *hit)
{
	const struct cpt_table_sink *sink = cpt_member_enter(listener, CPT_BEGIN, hit);
	struct cpt_buffer *buffer = count_hit(hit->member);

	if (sink->program.needs == CPT_NEEDS_SCRATCH)
		run_with_scratch(sink, buffer, hit);
	else
		local64_inc((local64_t *)sink->program.code(buffer, (unsigned long)hit, 0,
							    cpt_unused(), current));
}

static int init_count(struct cpt_sink *base, const struct cpt_sink_desc *desc,
		      struct cpt_error *error)
{
	static void (*const handlers[])(struct cpt_listener *listener, struct cpt_hit *hit) = {
		[CPT_NEEDS_ARGS] = handle_args_of_hit,
		[CPT_NEEDS_HIT] = handle_hit,
		[CPT_NEEDS_SCRATCH] = handle_with_scratch,
	};
	struct cpt_table_sink *sink = cpt_table_sink_of(base);
	int err = cpt_table_sink_init(sink, desc, error);

	if (err)
		return err;
	cpt_table_sink_add_sums(sink);
	err = cpt_table_sink_finish(sink, desc, desc->cpus);
	sink->listeners[CPT_BEGIN].handler = desc->nr_members ? handle_member :
								handlers[sink->program.needs];
	if (sink->program.needs == CPT_NEEDS_ARGS) {
		BUILD_BUG_ON(offsetof(struct cpt_buffer, stats.hits));
		sink->listeners[CPT_BEGIN].args_handler = handle_args;
		sink->listeners[CPT_BEGIN].code = (void *)sink->program.code;
		sink->listeners[CPT_BEGIN].state =
			(void __percpu **)&sink->table.own.banks[CPT_ACTIVE];
	}
	return err;
}

static void run_count(struct cpt_sink *base)
{
	cpt_listener_run(&cpt_table_sink_of(base)->listeners[CPT_BEGIN], base->running);
}

const struct cpt_sink_ops cpt_count_sink = {
	.size = sizeof(struct cpt_table_sink),
	.init = init_count,
	.join = cpt_table_sink_join,
	.run = run_count,
	.read_totals = cpt_table_sink_read_totals,
	.subtract = cpt_table_sink_subtract,
	.read = cpt_table_sink_read,
	.leave = cpt_table_sink_leave,
	.free = cpt_table_sink_free,
};
