/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Anchors: named stretches of a module's code that "scope anchor:NAME" measures.
 *
 *	CPUTRACE_DEFINE_ANCHOR(my_driver_rx);
 *
 *	static void receive(struct my_queue *queue)
 *	{
 *		CPUTRACE_ANCHOR_SCOPE(my_driver_rx);
 *		...
 *	}
 *
 * An anchor is a pair of tracepoints that belong to the module itself. So each
 * end is a no-op instruction while unused, any context will do, and the module
 * needs no symbol of cputrace. Define CPUTRACE_DISABLE to compile them away.
 */
#ifndef _LINUX_CPUTRACE_H
#define _LINUX_CPUTRACE_H

#include <linux/compiler.h>
#include <linux/tracepoint.h>

#if defined(CONFIG_TRACEPOINTS) && !defined(CPUTRACE_DISABLE)

/*
 * DECLARE_TRACE() will not do: it is undefined in a file that has created its
 * own trace events, and newer kernels let it change the name. A tracepoint
 * needs an argument, so these have one that nothing reads.
 */
#define __CPUTRACE_DECLARE(point)					\
	__DECLARE_TRACE(point, PARAMS(int unused), PARAMS(unused),	\
			cpu_online(raw_smp_processor_id()),		\
			PARAMS(void *__data, int unused))

#define __CPUTRACE_DEFINE(point) DEFINE_TRACE(point, PARAMS(int unused), PARAMS(unused))

/* At file scope, in each other file of the module that uses the anchor. */
#define CPUTRACE_DECLARE_ANCHOR(name)					\
	__CPUTRACE_DECLARE(cputrace_begin_##name)			\
	__CPUTRACE_DECLARE(cputrace_end_##name)				\
	static inline void __cputrace_leave_##name(const int *unused)	\
	{								\
		trace_cputrace_end_##name(0);				\
	}								\
	struct __cputrace_anchor_##name

/* At file scope, in one file of the module. */
#define CPUTRACE_DEFINE_ANCHOR(name)					\
	CPUTRACE_DECLARE_ANCHOR(name);					\
	__CPUTRACE_DEFINE(cputrace_begin_##name);			\
	__CPUTRACE_DEFINE(cputrace_end_##name)

/* Both must run in the same task, or in the same interrupt. */
#define cputrace_anchor_begin(name) trace_cputrace_begin_##name(0)
#define cputrace_anchor_end(name) trace_cputrace_end_##name(0)

/* A declaration that begins the anchor here, and ends it however the block is left. */
#define CPUTRACE_ANCHOR_SCOPE(name)						\
	const int __UNIQUE_ID(cputrace) __maybe_unused				\
	__attribute__((__cleanup__(__cputrace_leave_##name))) =			\
		(cputrace_anchor_begin(name), 0)

#else

#define CPUTRACE_DECLARE_ANCHOR(name) struct __cputrace_anchor_##name
#define CPUTRACE_DEFINE_ANCHOR(name) CPUTRACE_DECLARE_ANCHOR(name)
#define cputrace_anchor_begin(name) ((void)0)
#define cputrace_anchor_end(name) ((void)0)
#define CPUTRACE_ANCHOR_SCOPE(name) enum { __UNIQUE_ID(cputrace) }

#endif

#endif
