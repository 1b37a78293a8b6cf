// SPDX-License-Identifier: GPL-2.0
/*
 * Asks the compiler which form each changing kernel interface has. A version
 * number cannot tell, since enterprise kernels backport interfaces.
 *
 * This file is not part of the module. Kbuild compiles it to assembly, and turns
 * each DEFINE() into a macro of cputrace-features.h, which compat.h includes.
 */
#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "cputrace supports x86-64 and arm64"
#endif
#ifndef CONFIG_EVENT_TRACING
#error "cputrace needs a kernel with trace events (CONFIG_EVENT_TRACING)"
#endif
#if defined(CONFIG_CFI_CLANG) || defined(CONFIG_CFI)
#error "cputrace attaches one probe to tracepoints of every prototype, which kCFI forbids"
#endif

#include <linux/fprobe.h>
#include <linux/kbuild.h>
#include <linux/sched.h>
#include <linux/tracepoint.h>
#include <linux/uprobes.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#define HAS_TYPE(function, type) __builtin_types_compatible_p(typeof(function), type)

/* Define @name as 1 if @function has type @with, and as 0 if @without. Any other is an error. */
#define FEATURE(name, function, with, without) do {					\
	static_assert(HAS_TYPE(function, with) || HAS_TYPE(function, without),		\
		      "cputrace does not know this kernel's form of " #function);	\
	DEFINE(name, HAS_TYPE(function, with));						\
} while (0)

/* A kernel without the function tracer may not declare it. */
struct ftrace_regs;

#define HAS_FPROBE(fprobe, regs)						\
	(IS_ENABLED(CONFIG_FPROBE) && IS_ENABLED(CONFIG_X86) &&			\
	 HAS_TYPE(*(fprobe)->entry_handler,					\
		  int (struct fprobe *, unsigned long, unsigned long, regs *, void *)))

/* The newest interface that the module cannot do without. */
static_assert(HAS_TYPE(__traceiter_sched_switch,
		       int (void *, bool, struct task_struct *, struct task_struct *,
			    unsigned int)),
	      "cputrace needs Linux 6.1 or later, or a kernel with its tracing backported");

/*
 * No type shows whether probes may be preempted. Only __DO_TRACE() is known to
 * turn preemption off, and only while system calls have no macro of their own.
 * Every other kernel gets the safe answer, which costs two instructions a hit.
 */
#if defined(__DO_TRACE) && !defined(__DECLARE_TRACE_SYSCALL) && !defined(TRACE_EVENT_SYSCALL)
#define PREEMPTIBLE 0
#else
#define PREEMPTIBLE 1
#endif

/* Older kernels trace their idle loop where RCU is not watching. RCUIDLE_COND came to forbid it. */
#if defined(__DECLARE_TRACE_RCU) && !defined(RCUIDLE_COND)
#define IDLE_WITHOUT_RCU 1
#else
#define IDLE_WITHOUT_RCU 0
#endif

static void __used features(const struct uprobe_consumer *consumer, const struct fprobe *fprobe)
{
	DEFINE(CPT_PROBES_PREEMPTIBLE, PREEMPTIBLE);
	DEFINE(CPT_IDLE_TRACED_WITHOUT_RCU, IDLE_WITHOUT_RCU);
	FEATURE(CPT_HAVE_EXIT_GROUP_DEAD, __traceiter_sched_process_exit,
		int (void *, struct task_struct *, bool),
		int (void *, struct task_struct *));
	FEATURE(CPT_HAVE_U64_CLONE_FLAGS, __traceiter_task_newtask,
		int (void *, struct task_struct *, u64),
		int (void *, struct task_struct *, unsigned long));
	FEATURE(CPT_HAVE_UPROBE_HANDLE, uprobe_register,
		struct uprobe *(struct inode *, loff_t, loff_t, struct uprobe_consumer *),
		int (struct inode *, loff_t, struct uprobe_consumer *));
	FEATURE(CPT_HAVE_UPROBE_DATA, *consumer->handler,
		int (struct uprobe_consumer *, struct pt_regs *, __u64 *),
		int (struct uprobe_consumer *, struct pt_regs *));
	/* The context is an enum, which is compatible with unsigned int. */
	FEATURE(CPT_HAVE_UPROBE_FILTER_CONTEXT, *consumer->filter,
		bool (struct uprobe_consumer *, unsigned int, struct mm_struct *),
		bool (struct uprobe_consumer *, struct mm_struct *));
	/* The first fprobes, whose entry handler cannot decline a call, have neither form. */
	DEFINE(CPT_HAVE_POOLED_FPROBE, HAS_FPROBE(fprobe, struct pt_regs));
	DEFINE(CPT_HAVE_GRAPH_FPROBE, HAS_FPROBE(fprobe, struct ftrace_regs));
}
