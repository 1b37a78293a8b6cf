// SPDX-License-Identifier: GPL-2.0
/* The events of syscalls:* are not tracepoints: they fan out from sys_enter and sys_exit. */
#include <linux/compat.h>
#include <linux/nospec.h>
#include <asm/syscall.h>
#include <trace/events/syscalls.h>

#include "../lib/hook.h"
#include "tap.h"

struct call {
	struct cpt_source source;
	int number;
	bool is_exit;
};

/* By is_exit and number. Written under the lock of sources, and read with preemption off. */
static struct cpt_fanout __rcu *fanouts[2][NR_syscalls];

/* Hits carry the call's arguments, or its result as the first. Tasks can pass any number. */
static __always_inline void emit(struct pt_regs *regs, bool is_exit, long result)
{
	unsigned int number = syscall_get_nr(current, regs);
	struct cpt_hit hit __uninitialized;
	struct cpt_fanout *fanout;

	/* The 32-bit calls have other numbers, and as in perf they are left out. */
	if (number >= NR_syscalls || in_compat_syscall())
		return;
	cpt_probe_enter();
	fanout = rcu_dereference_raw(fanouts[is_exit][array_index_nospec(number, NR_syscalls)]);
	if (fanout && cpt_fanout_count(fanout)) {
		unsigned long args[6] = { result };

		/* Only what is used of these is loaded. */
		if (!is_exit)
			syscall_get_arguments(current, regs, args);
		if (!cpt_fanout_deliver_args(fanout, args[0], args[1])) {
			hit.regs = regs;
			hit.trapped = false;
			memcpy(hit.args, args, is_exit ? sizeof(*args) : sizeof(args));
			cpt_fanout_deliver(fanout, &hit);
		}
	}
	cpt_probe_leave();
}

static void on_enter(void *data, struct pt_regs *regs, long id)
{
	emit(regs, false, 0);
}

static void on_exit(void *data, struct pt_regs *regs, long result)
{
	emit(regs, true, result);
}

static struct cpt_hook hooks[2] = {
	CPT_HOOK(sys_enter, on_enter, CPT_PRIORITY_SOURCE),
	CPT_HOOK(sys_exit, on_exit, CPT_PRIORITY_SOURCE),
};

static int attach_call(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	struct call *call = container_of(source, struct call, source);
	const struct cpt_trace_event *event = data;
	int err = cpt_hooks_get(&hooks[event->is_syscall_exit], 1, error);

	if (err)
		return err;
	call->number = event->syscall_number;
	call->is_exit = event->is_syscall_exit;
	rcu_assign_pointer(fanouts[call->is_exit][call->number], &source->fanout);
	return 0;
}

static void detach_call(struct cpt_source *source)
{
	const struct call *call = container_of(source, struct call, source);

	RCU_INIT_POINTER(fanouts[call->is_exit][call->number], NULL);
	cpt_hooks_put(&hooks[call->is_exit], 1);
}

static const struct cpt_source_ops call_ops = {
	.size = sizeof(struct call),
	.attach = attach_call,
	.detach = detach_call,
};

struct cpt_source *cpt_syscall_get(const struct cpt_trace_event *event, struct cpt_error *error)
{
	if (event->syscall_number < 0 || event->syscall_number >= NR_syscalls)
		return ERR_PTR(-ENOENT);
	return cpt_source_get(&call_ops, event, error, "%u", event->id);
}
