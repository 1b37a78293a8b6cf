/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between kernels. features.c finds out what this one has. */
#ifndef CPT_COMPAT_H
#define CPT_COMPAT_H

#include <linux/cred.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <linux/uprobes.h>

#include <cputrace-features.h>

/* Zeroing a local that the hit path fills itself would cost more than the counting. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

/* Newer kernels call a tracepoint's probes with preemption on. */
static __always_inline void cpt_probe_enter(void)
{
	if (CPT_PROBES_PREEMPTIBLE)
		preempt_disable_notrace();
}

static __always_inline void cpt_probe_leave(void)
{
	if (CPT_PROBES_PREEMPTIBLE)
		preempt_enable_notrace();
}

/* Wait for probes, uprobes among them, and for everything else that runs with preemption off. */
static inline void cpt_synchronize_probes(void)
{
	tracepoint_synchronize_unregister();
	if (CPT_PROBES_PREEMPTIBLE)
		synchronize_rcu();
#if CPT_HAVE_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}

/* Tasks that never run in user mode, though some have a process's memory and registers. */
#ifdef PF_USER_WORKER
#define CPT_PF_KERNEL_ONLY (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)
#else
#define CPT_PF_KERNEL_ONLY (PF_KTHREAD | PF_IO_WORKER)
#endif

#if CPT_HAVE_EXIT_GROUP_DEAD
#define CPT_PROCESS_EXIT_ARGS(...) __VA_ARGS__, bool group_dead
#else
#define CPT_PROCESS_EXIT_ARGS(...) __VA_ARGS__
#endif

#if CPT_HAVE_U64_CLONE_FLAGS
#define CPT_CLONE_FLAGS u64
#else
#define CPT_CLONE_FLAGS unsigned long
#endif

#if CPT_HAVE_UPROBE_DATA
#define CPT_UPROBE_ARGS(...) __VA_ARGS__, __u64 *data
#else
#define CPT_UPROBE_ARGS(...) __VA_ARGS__
#endif

#if CPT_HAVE_UPROBE_FILTER_CONTEXT
#define CPT_UPROBE_FILTER_ARGS(self, mm) \
	struct uprobe_consumer *self, enum uprobe_filter_ctx context, struct mm_struct *mm
#else
#define CPT_UPROBE_FILTER_ARGS(self, mm) struct uprobe_consumer *self, struct mm_struct *mm
#endif

#ifdef CONFIG_UPROBES

struct cpt_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
	/* Registered only during cpt_uprobe_apply(). */
	struct uprobe_consumer temporary;
};

static inline int __cpt_uprobe_register(struct cpt_uprobe *probe, struct uprobe_consumer *consumer)
{
#if CPT_HAVE_UPROBE_HANDLE
	struct uprobe *handle = uprobe_register(probe->inode, probe->offset, 0, consumer);

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	/* All consumers at one place get the same handle. */
	probe->handle = handle;
	return 0;
#else
	return uprobe_register(probe->inode, probe->offset, consumer);
#endif
}

static inline void __cpt_uprobe_unregister(struct cpt_uprobe *probe,
					   struct uprobe_consumer *consumer)
{
#if CPT_HAVE_UPROBE_HANDLE
	uprobe_unregister_nosync(probe->handle, consumer);
#else
	uprobe_unregister(probe->inode, probe->offset, consumer);
#endif
}

static inline int cpt_uprobe_register(struct cpt_uprobe *probe)
{
	return __cpt_uprobe_register(probe, &probe->consumer);
}

/* Handlers may run, so @probe must not be freed or reused, until cpt_synchronize_probes(). */
static inline void cpt_uprobe_unregister_nosync(struct cpt_uprobe *probe)
{
	__cpt_uprobe_unregister(probe, &probe->consumer);
}

/* No handler runs once this returns. */
static inline void cpt_uprobe_unregister(struct cpt_uprobe *probe)
{
	cpt_uprobe_unregister_nosync(probe);
#if CPT_HAVE_UPROBE_HANDLE
	uprobe_unregister_sync();
#endif
}

static inline int __cpt_uprobe_ignore(struct uprobe_consumer *self,
				      CPT_UPROBE_ARGS(struct pt_regs *regs))
{
	return 0;
}

static inline bool __cpt_uprobe_nowhere(CPT_UPROBE_FILTER_ARGS(self, mm))
{
	return false;
}

static inline bool __cpt_uprobe_same_filter(CPT_UPROBE_FILTER_ARGS(self, mm))
{
	struct uprobe_consumer *real = &container_of(self, struct cpt_uprobe, temporary)->consumer;

#if CPT_HAVE_UPROBE_FILTER_CONTEXT
	return !real->filter || real->filter(real, context, mm);
#else
	return !real->filter || real->filter(real, mm);
#endif
}

/*
 * Ask a registered probe's filter again: lift the breakpoints that no consumer
 * wants and, if @add, set those that this one now wants.
 *
 * The kernel does not export uprobe_apply(). Registering a second consumer sets
 * breakpoints as that would, and unregistering it lifts them.
 *
 * Call cpt_synchronize_probes() between two calls for one probe. A hit may still
 * be at the second consumer, and would otherwise run the real handler twice.
 */
static inline int cpt_uprobe_apply(struct cpt_uprobe *probe, bool add)
{
	int err;

	probe->temporary.handler = __cpt_uprobe_ignore;
	probe->temporary.filter = add ? __cpt_uprobe_same_filter : __cpt_uprobe_nowhere;
	err = __cpt_uprobe_register(probe, &probe->temporary);
	if (!err)
		__cpt_uprobe_unregister(probe, &probe->temporary);
	return err;
}

#endif

/*
 * The start of the kernel's private struct ftrace_event_field. Its is_signed
 * was an int and became one bit; on a little-endian machine both read alike.
 */
struct cpt_kernel_field {
	struct list_head link;
	const char *name;
	const char *type;
	int filter_type;
	int offset;
	int size;
	unsigned int is_signed : 1;
};

#endif
