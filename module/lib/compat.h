/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that differs between kernels. features.c finds out what this one has. */
#ifndef CPT_COMPAT_H
#define CPT_COMPAT_H

#include <linux/cred.h>
#include <linux/fs.h>
#include <linux/ftrace.h>
#include <linux/maple_tree.h>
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

/* Wait for hits that are under way. Those from ftrace in an older kernel's idle loop use SRCU. */
static inline void cpt_synchronize_hits(void)
{
#if CPT_IDLE_TRACED_WITHOUT_RCU
	synchronize_srcu(&tracepoint_srcu);
#endif
	synchronize_rcu();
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

/*
 * Whether a hit may search an address space under RCU alone. Per-VMA locks bring that, but at first
 * the search could spin for ever on a change that the hit had interrupted. The flag is newer
 * than the fix.
 */
#if defined(CONFIG_PER_VMA_LOCK) && defined(MT_FLAGS_ALLOC_WRAPPED)
#define CPT_VMAS_NEED_NO_LOCK 1
#else
#define CPT_VMAS_NEED_NO_LOCK 0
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

/* Newer kernels hide the members of struct ftrace_regs behind this. */
#ifndef arch_ftrace_regs
#define arch_ftrace_regs(saved) (saved)
#endif

static inline struct timespec64 cpt_inode_mtime(const struct inode *inode)
{
#if CPT_HAVE_INODE_GET_MTIME
	return inode_get_mtime(inode);
#else
	return inode->i_mtime;
#endif
}

#ifdef CONFIG_UPROBES

/**
 * struct cpt_uprobe - one uprobe, in the same form on every kernel; its owner serialises all calls
 * @consumer: its handlers and filter. The owner sets this and the next three
 * @inode: of the file, which the owner pins while the probe is registered
 * @offset: in that file
 * @semaphore: the offset of a counter that the kernel raises along with the breakpoint, or 0
 * @handle: from registering, on the kernels that give one
 */
struct cpt_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset, semaphore;
	struct uprobe *handle;
};

static inline int cpt_uprobe_register(struct cpt_uprobe *probe)
{
#if CPT_HAVE_UPROBE_HANDLE
	probe->handle = uprobe_register(probe->inode, probe->offset, probe->semaphore,
					&probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
#else
	return uprobe_register_refctr(probe->inode, probe->offset, probe->semaphore,
				      &probe->consumer);
#endif
}

/* Handlers may run, so @probe must not be freed or reused, until cpt_synchronize_probes(). */
static inline void cpt_uprobe_unregister(struct cpt_uprobe *probe)
{
#if CPT_HAVE_UPROBE_HANDLE
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
#else
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
#endif
}

#endif

/**
 * struct cpt_kernel_field - the start of the kernel's private struct ftrace_event_field
 * @link: in the list of trace_get_fields(), which is constant while the event is pinned
 * @name: of the field
 * @type: its C type as text
 * @filter_type: unused here
 * @offset: in the record
 * @size: in bytes
 * @is_signed: an int in older kernels; on a little-endian machine both read alike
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
