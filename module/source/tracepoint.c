// SPDX-License-Identifier: GPL-2.0
/*
 * The direct tap. One probe serves tracepoints of every prototype: on both
 * architectures the caller owns the arguments, so taking more than were passed
 * only gives values that mean nothing.
 */
#include "../lib/hook.h"
#include "../lib/memory.h"
#include "modules.h"
#include "tap.h"

/* The arguments that come in registers on x86-64, after the probe's data pointer. */
#define FEW_ARGS 5

struct tap {
	struct cpt_source source;
	void *probe;
	const char *system, *name;

	/* Under cpt_modules_lock: */
	struct list_head node;
	struct tracepoint *tracepoint;	/* NULL while waiting */
	const struct module *module;
	bool failed;
};

static LIST_HEAD(taps);

/* A function of its own, so that a plain count pays for no stack frame. */
static noinline void deliver_few(struct cpt_fanout *fanout, ulong a1, ulong a2, ulong a3, ulong a4,
				 ulong a5)
{
	struct cpt_hit hit __uninitialized;

	cpt_hit_from_caller(&hit);
	hit.args[0] = a1;
	hit.args[1] = a2;
	hit.args[2] = a3;
	hit.args[3] = a4;
	hit.args[4] = a5;
	cpt_probe_enter();
	cpt_fanout_deliver(fanout, &hit);
	cpt_probe_leave();
}

/* Unless the call of deliver_few() is a tail call, this adds a frame, which value/stack.c drops. */
static void probe_few(void *fanout, ulong a1, ulong a2, ulong a3, ulong a4, ulong a5)
{
	struct cpt_listener *entry = cpt_fanout_count(fanout);
	bool delivered;

	if (!entry)
		return;
	cpt_probe_enter();
	delivered = CPT_PROBES_PREEMPTIBLE ? cpt_fanout_deliver_args(fanout, a1, a2) :
					     cpt_deliver_args(entry, a1, a2);
	cpt_probe_leave();
	if (!delivered)
		deliver_few(fanout, a1, a2, a3, a4, a5);
}

static void probe_many(void *fanout, ulong a1, ulong a2, ulong a3, ulong a4, ulong a5, ulong a6,
		       ulong a7, ulong a8, ulong a9, ulong a10, ulong a11, ulong a12)
{
	struct cpt_hit hit = { .args = { a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12 } };

	cpt_hit_from_caller(&hit);
	cpt_probe_enter();
	cpt_fanout_emit(fanout, &hit);
	cpt_probe_leave();
}

static int connect(struct tap *tap, struct tracepoint *tracepoint, const struct module *module)
{
	int err = tracepoint_probe_register_prio(tracepoint, tap->probe, &tap->source.fanout,
						 CPT_PRIORITY_SOURCE);

	lockdep_assert_held(&cpt_modules_lock);
	WRITE_ONCE(tap->failed, err);
	if (!err) {
		tap->tracepoint = tracepoint;
		tap->module = module;
		WRITE_ONCE(tap->source.waiting, false);
	}
	return err;
}

static void disconnect(struct tap *tap)
{
	lockdep_assert_held(&cpt_modules_lock);
	if (tap->tracepoint)
		tracepoint_probe_unregister(tap->tracepoint, tap->probe, &tap->source.fanout);
	tap->tracepoint = NULL;
	tap->module = NULL;
	WRITE_ONCE(tap->source.waiting, true);
}

/* A probe does not pin its tracepoint's module, so it must be gone before that is freed. */
static void on_module(struct module *module, bool comes)
{
	struct tap *tap;

	list_for_each_entry(tap, &taps, node) {
		struct tracepoint *tracepoint = NULL;

		if (comes && !tap->tracepoint)
			tracepoint = cpt_module_tracepoint(module, tap->system, tap->name);
		if (tracepoint)
			connect(tap, tracepoint, module);
		else if (!comes && tap->module == module)
			disconnect(tap);
	}
}

static int attach_tap(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	struct tap *tap = container_of(source, struct tap, source);
	const struct cpt_source_desc *desc = data;
	struct tracepoint *builtin = desc->event.builtin;
	const struct module *module;
	int err = 0;

	tap->probe = desc->caps.args_used > FEW_ARGS ? (void *)probe_many : (void *)probe_few;
	tap->system = cpt_printf("%s", desc->system);
	tap->name = strchr(source->key, ':') + 1;
	if (!tap->system)
		return -ENOMEM;

	mutex_lock(&cpt_modules_lock);
	source->waiting = true;
	module = builtin ? NULL : cpt_module_with_tracepoint(desc->system, desc->name);
	if (builtin || module)
		err = connect(tap, builtin ?: cpt_module_tracepoint(module, tap->system, tap->name),
			      module);
	if (!err)
		list_add(&tap->node, &taps);
	mutex_unlock(&cpt_modules_lock);
	return err;
}

static void detach_tap(struct cpt_source *source)
{
	struct tap *tap = container_of(source, struct tap, source);

	mutex_lock(&cpt_modules_lock);
	disconnect(tap);
	list_del(&tap->node);
	mutex_unlock(&cpt_modules_lock);
}

static void free_tap(struct cpt_source *source)
{
	cpt_free(container_of(source, struct tap, source)->system);
}

static const char *tap_failure(const struct cpt_source *source)
{
	if (READ_ONCE(container_of(source, const struct tap, source)->failed))
		return "the probe could not be attached when its module was loaded";
	return NULL;
}

static const struct cpt_source_ops tap_ops = {
	.size = sizeof(struct tap),
	.attach = attach_tap,
	.detach = detach_tap,
	.free = free_tap,
	.failure = tap_failure,
};

static int check_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (desc->caps.record_used_at || !(desc->event.is_tracepoint || desc->event.is_syscall))
		return cpt_refuse(error, -EINVAL, desc->caps.record_used_at ?: desc->at,
				  "this needs the record, which only the typed tap and the perf tap have; drop tap=direct");
	return 0;
}

/* Events that read past FEW_ARGS have a source of their own, so that only they pay for it. */
static struct cpt_source *get_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (IS_ENABLED(CONFIG_FTRACE_SYSCALLS) && desc->event.is_syscall)
		return cpt_syscall_get(&desc->event, error);
	return cpt_source_get(&tap_ops, desc, error, "%s%s:%s",
			      desc->caps.args_used > FEW_ARGS ? "+" : "", desc->system, desc->name);
}

const struct cpt_tap_ops cpt_direct_tap = { check_tap, get_tap };

int cpt_direct_tap_init(void)
{
	return cpt_modules_init(on_module);
}
