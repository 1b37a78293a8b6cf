/* SPDX-License-Identifier: GPL-2.0 */
/* Everything that depends on the kernel's version. */
#ifndef CPT_COMPAT_H
#define CPT_COMPAT_H

#include <linux/cred.h>
#include <linux/preempt.h>
#include <linux/tracepoint.h>
#include <linux/uprobes.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "cputrace needs Linux 6.1 or later"
#endif
#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "cputrace supports x86-64 and arm64"
#endif
#ifndef CONFIG_EVENT_TRACING
#error "cputrace needs a kernel with trace events (CONFIG_EVENT_TRACING)"
#endif
#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#error "cputrace attaches one probe to tracepoints of every prototype, which kCFI forbids"
#endif

/* Zeroing a local that the hit path fills itself would cost more than the counting. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif

/* Probes start out preemptible from 6.13 (system calls), and later all of them do. */
#define CPT_PROBES_PREEMPTIBLE (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0))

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

/* Wait for probes, and for everything else that runs with preemption off. */
static inline void cpt_synchronize_probes(void)
{
	tracepoint_synchronize_unregister();
	if (CPT_PROBES_PREEMPTIBLE)
		synchronize_rcu();
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 16, 0)
#define CPT_PROCESS_EXIT_ARGS(...) __VA_ARGS__, bool group_dead
#else
#define CPT_PROCESS_EXIT_ARGS(...) __VA_ARGS__
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 18, 0)
#define CPT_CLONE_FLAGS u64
#else
#define CPT_CLONE_FLAGS unsigned long
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0)
#define CPT_UPROBE_ARGS(...) __VA_ARGS__, __u64 *data
#else
#define CPT_UPROBE_ARGS(...) __VA_ARGS__
#endif

#ifdef CONFIG_UPROBES

struct cpt_uprobe {
	struct uprobe_consumer consumer;
	struct inode *inode;
	loff_t offset;
	struct uprobe *handle;
};

static inline int cpt_uprobe_register(struct cpt_uprobe *probe)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	probe->handle = uprobe_register(probe->inode, probe->offset, 0, &probe->consumer);
	return PTR_ERR_OR_ZERO(probe->handle);
#else
	return uprobe_register(probe->inode, probe->offset, &probe->consumer);
#endif
}

/* No handler runs once this returns. */
static inline void cpt_uprobe_unregister(struct cpt_uprobe *probe)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
	uprobe_unregister_nosync(probe->handle, &probe->consumer);
	uprobe_unregister_sync();
#else
	uprobe_unregister(probe->inode, probe->offset, &probe->consumer);
#endif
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
