// SPDX-License-Identifier: GPL-2.0
/*
 * The perf tap. Perf drops hits without a word: when they nest, or when anyone's
 * BPF program says so. Each record therefore leaves a token, and the direct
 * tap, which runs after perf, takes it. A hit that finds none was dropped.
 */
#include <asm/syscall.h>

#include "../lib/call_in_worker.h"
#include "../lib/compat.h"
#include "../lib/memory.h"
#include "../lib/perf_set.h"
#include "perf.h"

struct tap {
	struct cpt_source source;
	struct cpt_perf_set set;
	enum cpt_record_kind kind;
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
		if (tap->kind == CPT_RECORD_SYSCALL_ENTER)
			syscall_get_arguments(current, regs, hit.args);
		else if (tap->kind == CPT_RECORD_SYSCALL_EXIT)
			hit.args[0] = syscall_get_return_value(current, regs);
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
		cpt_fanout_deliver_empty(tap->source.second);
}

/* An interrupt may take this hit's token, but then its own hit was the one dropped. */
static void take_token(struct cpt_listener *listener, struct cpt_hit *hit)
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

static int open_set(void *set)
{
	return cpt_perf_set_open(set);
}

static int close_set(void *set)
{
	cpt_perf_set_close(set);
	return 0;
}

/* A probe event has its breakpoints for as long as perf uses it. */
static int change_set(struct tap *tap, int (*change)(void *set))
{
	if (tap->kind == CPT_RECORD_PROBE)
		return cpt_call_in_worker(change, &tap->set);
	return change(&tap->set);
}

static int attach_tap(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	struct tap *tap = container_of(source, struct tap, source);
	const struct cpt_perf_tap_args *args = data;
	int err;

	/* With a period in the sample, a weighted event calls once for each hit, unthrottled. */
	tap->set.attr = (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.config = args->event_id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_PERIOD,
		.pinned = 1,
	};
	tap->kind = args->kind;
	tap->set.handler = args->kind == CPT_RECORD_TRACEPOINT ? on_tracepoint_record :
								 on_trap_record;
	tap->set.cpus = cpu_possible_mask;
	tap->checker.handler = take_token;
	tap->checker.ignores_hit = true;
	tap->tokens = cpt_alloc_percpu(unsigned long);
	if (!tap->tokens)
		return -ENOMEM;

	/* The checker comes first, or tokens from before its time would hide later drops. */
	if (args->direct) {
		err = cpt_listener_join(&tap->checker, &args->direct->fanout, NULL,
					cpu_possible_mask);
		if (err)
			return err;
		cpt_listener_run(&tap->checker, true);
	}
	err = change_set(tap, open_set);
	if (args->direct && err) {
		cpt_listener_run(&tap->checker, false);
	} else if (args->direct) {
		tap->direct = args->direct;
		cpt_source_hold(tap->direct);
	}
	if (err && err != -ENOMEM)
		cpt_error_set(error, NULL,
			      "perf refuses this event (%pe); without record fields, tap=direct can count it",
			      ERR_PTR(err));
	return err;
}

static void release_tap(struct cpt_source *source)
{
	struct tap *tap = container_of(source, struct tap, source);

	change_set(tap, close_set);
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

struct cpt_source *cpt_perf_tap_get(const struct cpt_perf_tap_args *args, struct cpt_error *error)
{
	char key[16];

	snprintf(key, sizeof(key), "%u", args->event_id);
	return cpt_source_get(&tap_ops, key, args, error);
}
