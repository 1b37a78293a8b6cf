// SPDX-License-Identifier: GPL-2.0
/*
 * The perf tap, whose hits carry the record that perf builds. Perf silently drops hits
 * when they nest, or when anyone's BPF program says so. To count those, each record
 * leaves a token, and the direct tap, which runs after perf, takes it. A hit that finds
 * no token was dropped, and is counted on the second fanout.
 */
#include <asm/syscall.h>

#include "../lib/call_in_worker.h"
#include "../lib/compat.h"
#include "../lib/memory.h"
#include "../lib/perf_set.h"
#include "tap.h"

#ifdef CONFIG_PERF_EVENTS

struct tap {
	struct cpt_source source;
	struct cpt_perf_set set;
	bool is_probe, is_syscall, is_syscall_exit;
	unsigned long __percpu *tokens;
	struct cpt_source *direct;
	struct cpt_listener checker;
};

static __always_inline void on_record(struct perf_event *event, struct perf_sample_data *data,
				      struct pt_regs *regs, bool is_tracepoint)
{
	struct tap *tap = container_of(event->overflow_handler_context, struct tap, set);
	struct cpt_hit hit __uninitialized;

	this_cpu_inc(*tap->tokens);
	if (!cpt_fanout_count(&tap->source.fanout))
		return;
	if (is_tracepoint) {
		cpt_hit_from_perf_caller(&hit, regs);
	} else {
		hit.regs = regs;
		hit.trapped = IS_ENABLED(CONFIG_X86) && in_nmi();
		if (tap->is_syscall_exit)
			hit.args[0] = syscall_get_return_value(current, regs);
		else if (tap->is_syscall)
			syscall_get_arguments(current, regs, hit.args);
	}
	hit.record = data->raw->frag.data;
	hit.record_size = data->raw->frag.size;
	hit.period = data->period;
	cpt_fanout_deliver(&tap->source.fanout, &hit);
}

static void on_tracepoint_record(struct perf_event *event, struct perf_sample_data *data,
				 struct pt_regs *regs)
{
	on_record(event, data, regs, true);
}

static void on_trap_record(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	on_record(event, data, regs, false);
}

/* Drops are only counted, so their fanout has no listeners. */
static noinline void count_drop(const struct tap *tap)
{
	if (cpt_fanout_count(tap->source.second))
		cpt_fanout_deliver_args(tap->source.second, 0, 0);
}

/* If a nested hit took this hit's token, perf dropped the nested one, and the total is the same. */
static void take_token(struct cpt_listener *listener, unsigned long first, unsigned long second)
{
	struct tap *tap = container_of(listener, struct tap, checker);
	unsigned long tokens;

	do {
		tokens = this_cpu_read(*tap->tokens);
		if (unlikely(!tokens)) {
			count_drop(tap);
			return;
		}
	} while (this_cpu_cmpxchg(*tap->tokens, tokens, tokens - 1) != tokens);
}

static void take_token_for_hit(struct cpt_listener *listener, struct cpt_hit *hit)
{
	take_token(listener, 0, 0);
}

/* Opens the set if it has no events yet, and else closes it. */
static int toggle_set(void *data)
{
	struct cpt_perf_set *set = data;

	if (!set->events)
		return cpt_perf_set_open(set);
	cpt_perf_set_close(set);
	return 0;
}

/* Opening or closing a kprobe or uprobe event sets or removes breakpoints, which needs a worker. */
static int change_set(struct tap *tap)
{
	return tap->is_probe ? cpt_call_in_worker(toggle_set, &tap->set) : toggle_set(&tap->set);
}

struct tap_args {
	const struct cpt_trace_event *event;
	struct cpt_source *direct;	/* on the same event; NULL for a probe event */
};

static int attach_tap(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	struct tap *tap = container_of(source, struct tap, source);
	const struct tap_args *args = data;
	int err;

	/* With a period in the sample, a weighted event calls once for each hit, unthrottled. */
	tap->set.attr = (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = args->event->id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
		.pinned = 1,
	};
	tap->is_probe = !args->direct;
	tap->is_syscall = args->event->is_syscall;
	tap->is_syscall_exit = args->event->is_syscall_exit;
	source->counts_misses = args->direct;
	tap->set.handler = args->event->is_tracepoint ? on_tracepoint_record : on_trap_record;
	tap->set.cpus = cpu_possible_mask;
	tap->checker.handler = take_token_for_hit;
	tap->checker.args_handler = take_token;
	tap->tokens = cpt_alloc_percpu(unsigned long);
	if (!tap->tokens)
		return -ENOMEM;

	/* Start the checker before perf, or tokens that nobody took would hide later drops. */
	if (args->direct) {
		err = cpt_listener_join(&tap->checker, &args->direct->fanout, NULL,
					cpu_possible_mask);
		if (err)
			return err;
		cpt_listener_run(&tap->checker, true);
	}
	err = change_set(tap);
	if (args->direct && err)
		cpt_listener_run(&tap->checker, false);
	else if (args->direct)
		tap->direct = cpt_source_hold(args->direct);
	if (err && err != -ENOMEM)
		cpt_error_set(error, NULL,
			      "perf refuses this event (%pe); without record fields, tap=direct can count it",
			      ERR_PTR(err));
	return err;
}

static void release_tap(struct cpt_source *source)
{
	struct tap *tap = container_of(source, struct tap, source);

	change_set(tap);
	if (tap->direct)
		cpt_listener_run(&tap->checker, false);
	cpt_source_put(tap->direct);
}

static void free_tap(struct cpt_source *source)
{
	struct tap *tap = container_of(source, struct tap, source);

	cpt_perf_set_free(&tap->set);
	cpt_listener_free(&tap->checker);
	cpt_free_percpu(tap->tokens);
}

static const char *tap_failure(const struct cpt_source *source)
{
	return cpt_perf_set_failure(&container_of(source, const struct tap, source)->set);
}

static const struct cpt_source_ops tap_ops = {
	.size = sizeof(struct tap),
	.has_second_fanout = true,
	.attach = attach_tap,
	.release = release_tap,
	.free = free_tap,
	.failure = tap_failure,
};

static struct cpt_source *get_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	struct tap_args args = { &desc->event };
	struct cpt_source *source;

	if (desc->event.is_tracepoint || desc->event.is_syscall)
		args.direct = cpt_direct_tap.get(desc, error);
	if (IS_ERR(args.direct))
		return args.direct;
	source = cpt_source_get(&tap_ops, &args, error, "%u", desc->event.id);
	cpt_source_put(args.direct);
	return source;
}

#else
#define get_tap NULL
#endif

static int check_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	const struct cpt_request *request = desc->request;
	const char *at = request->tap == CPT_TAP_PERF ? request->word[CPT_OPT_TAP].text : desc->at;

	at = desc->caps.record_used_at ?: at;
	if (!IS_ENABLED(CONFIG_PERF_EVENTS))
		return cpt_refuse(error, -EOPNOTSUPP, at,
				  "this needs the perf tap, and so a kernel with CONFIG_PERF_EVENTS; $argN and task values work without");
	if (cpt_request_has(request, CPT_OPT_WAIT))
		return cpt_refuse(error, -EINVAL, at,
				  "this needs the perf tap, and wait works with the direct tap only; use $argN, or drop wait");
	if (desc->caps.args_used_at && !desc->event.is_syscall)
		return cpt_refuse(error, -EINVAL, desc->caps.args_used_at,
				  "one event cannot mix $argN with record fields on the perf tap; drop one of them, or see with tap=typed why the typed tap is not used");
	if (!desc->event.file || !desc->event.has_perf)
		return cpt_refuse(error, -EOPNOTSUPP, at, "%s has no record that perf can deliver",
				  desc->label);
	return 0;
}

const struct cpt_tap_ops cpt_perf_tap = { check_tap, get_tap };
