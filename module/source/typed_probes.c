// SPDX-License-Identifier: GPL-2.0
/*
 * A probe for each class of trace events, which builds the class's record just as perf's
 * would. The kernel describes a class once, in a header of include/trace/events/, and reads
 * that header several times with the macros of include/trace/stages/. So does this file.
 *
 * typed_probes.sh tries this file against the kernel at hand, and writes typed_probes.classes.
 * That includes the headers which compile, and defines CPT_SKIP_NAME for each class which
 * does not.
 */

/* The headers are to define no tracepoints and no events of their own. */
#define NOTRACE

#include "../lib/compat.h"
#include "typed_probes.h"

struct cpt_record_stack __percpu *cpt_record_stack __read_mostly;

/* Checkers would only report on the kernel's code. */
#if defined(__CHECKER__) || defined(__clang_analyzer__)
#define CLASSES "typed_probes.h"
#else
#define CLASSES "module/source/typed_probes.classes"
#endif

/* While it chooses, the script tells by these notes which class or header an error is in. */
#ifdef CPT_CHOOSING
#define MARK(...) _Pragma(__stringify(message __stringify(cputrace __VA_ARGS__)))
#else
#define MARK(...)
#endif

/* Some headers have helpers for their assignments only when they are read in this way. */
#define CREATE_TRACE_POINTS
#include CLASSES
#undef CREATE_TRACE_POINTS

#ifndef CPT_HAVE_CLASSES

const struct cpt_typed_class *cpt_typed_class_of(const char *event)
{
	return NULL;
}

#else

/* Larger records, and those of varying size, go in the per-CPU stack of records. */
#define SMALL_RECORD_MAX 256

static __always_inline void *push_record(unsigned long size)
{
	unsigned long top = this_cpu_add_return(cpt_record_stack->used, size);

	if (unlikely(top > CPT_RECORD_ROOM))
		return NULL;
	return raw_cpu_ptr(cpt_record_stack)->bytes + top - size;
}

static __always_inline void pop_record(unsigned long size)
{
	barrier();
	this_cpu_sub(cpt_record_stack->used, size);
}

/* Misses are only counted, so their fanout has no listeners. */
static noinline void count_miss(struct cpt_source *source)
{
	if (cpt_fanout_count(source->second))
		cpt_fanout_deliver_args(source->second, 0, 0);
}

/*
 * An assignment may leave fields out, which must not show what the memory held before.
 * Word by word, the compiler drops the stores that the assignment makes needless.
 */
static __always_inline void clear_fields(void *record, size_t size)
{
	size_t at = round_down(sizeof(struct trace_entry), sizeof(u64));

	_Pragma("GCC unroll 32")
	for (; at < size; at += sizeof(u64))
		*(u64 *)(record + at) = 0;
}

/* An argument may be a small structure, so copy its bytes. Both architectures are little-endian. */
#define STORE_ARG(hit, count, index, arg) do {					\
	__auto_type __arg = (arg);						\
	unsigned long __word = 0;						\
										\
	static_assert(sizeof(__arg) <= sizeof(__word));				\
	__builtin_memcpy(&__word, &__arg, sizeof(__arg));			\
	if ((index) < (count))							\
		(hit).args[index] = __word;					\
} while (0)

#define STORE_12_ARGS(hit, n, a, b, c, d, e, f, g, h, i, j, k, l, ...) do {		\
	STORE_ARG(hit, n, 0, a); STORE_ARG(hit, n, 1, b); STORE_ARG(hit, n, 2, c);	\
	STORE_ARG(hit, n, 3, d); STORE_ARG(hit, n, 4, e); STORE_ARG(hit, n, 5, f);	\
	STORE_ARG(hit, n, 6, g); STORE_ARG(hit, n, 7, h); STORE_ARG(hit, n, 8, i);	\
	STORE_ARG(hit, n, 9, j); STORE_ARG(hit, n, 10, k); STORE_ARG(hit, n, 11, l);	\
} while (0)

#define STORE_ARGS(hit, ...) \
	STORE_12_ARGS(hit, COUNT_ARGS(__VA_ARGS__), __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)

static_assert(CPT_ARGS_MAX == 12);

/* Gives @macro, or NOTHING for a class that is skipped: its CPT_SKIP_NAME is ", NOTHING". */
#define UNLESS_SKIPPED(class, macro) SECOND_OF(CPT_SKIP_##class, macro)
#define SECOND_OF(...) SECOND_ARG(__VA_ARGS__)
#define SECOND_ARG(first, second, ...) second
#define NOTHING(...)

/* All ways of declaring events come down to ON_CLASS() and ON_EVENT(), which each pass defines. */
#undef DECLARE_EVENT_CLASS
#define DECLARE_EVENT_CLASS(name, proto, args, tstruct, assign, ...)				\
	MARK(class name)									\
	UNLESS_SKIPPED(name, ON_CLASS)(name, PARAMS(proto), PARAMS(args), PARAMS(tstruct),	\
				       PARAMS(assign))						\
	MARK(class)
#undef DEFINE_EVENT
#define DEFINE_EVENT(class, name, ...) UNLESS_SKIPPED(class, ON_EVENT)(class, name)
#undef TRACE_EVENT
#define TRACE_EVENT(name, proto, args, tstruct, assign, ...)					\
	DECLARE_EVENT_CLASS(name, PARAMS(proto), PARAMS(args), PARAMS(tstruct), PARAMS(assign))	\
	DEFINE_EVENT(name, name)
#undef TRACE_EVENT_CONDITION
#define TRACE_EVENT_CONDITION(name, proto, args, condition, tstruct, assign, ...)		\
	TRACE_EVENT(name, PARAMS(proto), PARAMS(args), PARAMS(tstruct), PARAMS(assign))
#undef TRACE_EVENT_FN
#define TRACE_EVENT_FN TRACE_EVENT
#undef TRACE_EVENT_FN_COND
#define TRACE_EVENT_FN_COND TRACE_EVENT_CONDITION
#undef DEFINE_EVENT_CONDITION
#define DEFINE_EVENT_CONDITION DEFINE_EVENT
#undef DEFINE_EVENT_FN
#define DEFINE_EVENT_FN DEFINE_EVENT
#undef DEFINE_EVENT_PRINT
#define DEFINE_EVENT_PRINT DEFINE_EVENT

/* These declare tracepoints that have no event. */
#undef DECLARE_TRACE
#define DECLARE_TRACE NOTHING
#undef DECLARE_TRACE_CONDITION
#define DECLARE_TRACE_CONDITION NOTHING
#undef TRACE_EVENT_NOP
#define TRACE_EVENT_NOP NOTHING
#undef DEFINE_EVENT_NOP
#define DEFINE_EVENT_NOP NOTHING

#define TRACE_HEADER_MULTI_READ
#define ON_EVENT(class, name)

/* Each class's record. */
#include <trace/stages/stage1_struct_define.h>
#define ON_CLASS(name, proto, args, tstruct, assign)	\
	struct trace_event_raw_##name {			\
		struct trace_entry ent;			\
		tstruct					\
		char __data[];				\
	};
#include CLASSES

/* Where its fields of varying size lie. This structure is empty if it has none. */
#include <trace/stages/stage2_data_offsets.h>
#undef ON_CLASS
#define ON_CLASS(name, proto, args, tstruct, assign) struct offsets_##name { tstruct };
#include CLASSES

/* Its fields, for comparing with the running kernel's. */
#include <trace/stages/stage3_trace_output.h>
#include <trace/stages/stage4_event_fields.h>
#undef ON_CLASS
#define ON_CLASS(name, proto, args, tstruct, assign) \
	static const struct trace_event_fields fields_##name[] = { tstruct {} };
#include CLASSES

/* A function that places the fields of varying size, and gives their total. */
#include <trace/stages/stage5_get_offsets.h>
#undef ON_CLASS
#define ON_CLASS(name, proto, args, tstruct, assign)						\
	static __always_inline int place_##name(struct offsets_##name *__data_offsets, proto)	\
	{											\
		struct trace_event_raw_##name __maybe_unused *entry;				\
		int __maybe_unused __item_length;						\
		int __data_size = 0;								\
												\
		tstruct;									\
		return __data_size;								\
	}
#include CLASSES

/*
 * Its probe. The kernel's macros expect the names entry and __data_offsets, and the
 * underscores keep the rest apart from the events' arguments. The arguments are stored
 * before the assignment, which may change them. A record that finds no room is a miss.
 *
 * Perf also hands a __perf_task() event to that task's own perf events, but the perf tap's
 * belong to CPUs. So on both taps a hit is the running task's.
 */
#include <trace/stages/stage6_event_callback.h>
#undef __perf_count
#define __perf_count(count) (__period = (count))
#undef ON_CLASS
#define ON_CLASS(name, proto, args, tstruct, assign)						\
	static __attribute__((__flatten__)) void typed_probe_##name(void *__data, proto)	\
	{											\
		struct offsets_##name __data_offsets __uninitialized;				\
		struct trace_event_raw_##name *entry;						\
		const bool __is_small = !sizeof(__data_offsets) &&				\
					sizeof(*entry) <= SMALL_RECORD_MAX;			\
		u64 __small[DIV_ROUND_UP(sizeof(*entry), sizeof(u64))] __uninitialized;		\
		struct cpt_source *__source = __data;						\
		struct cpt_hit __hit __uninitialized;						\
		u64 __period = 1;								\
		unsigned long __size = sizeof(*entry);						\
												\
		cpt_probe_enter();								\
		__size += (unsigned int)place_##name(&__data_offsets, args);			\
		entry = __is_small ? __small : push_record(ALIGN(__size, sizeof(u64)));		\
		if (!entry) {									\
			count_miss(__source);							\
		} else if (cpt_fanout_count(&__source->fanout)) {				\
			cpt_hit_from_caller(&__hit);						\
			STORE_ARGS(__hit, args);						\
			__hit.record = entry;							\
			__hit.record_size = __size;						\
			__hit.period = __period;						\
			clear_fields(entry, sizeof(*entry));					\
			tstruct									\
			{ assign; }								\
			cpt_fanout_deliver(&__source->fanout, &__hit);				\
		}										\
		if (!__is_small)								\
			pop_record(ALIGN(__size, sizeof(u64)));					\
		cpt_probe_leave();								\
	}											\
	static const struct cpt_typed_class __maybe_unused class_##name = {			\
		typed_probe_##name, fields_##name, COUNT_ARGS(args)				\
	};
#include CLASSES

#undef ON_CLASS
#define ON_CLASS NOTHING
#undef ON_EVENT
#define ON_EVENT(class, name) if (!strcmp(event, #name)) return &class_##class;

/* The headers declare structures between their events. */
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"

/* Gives the class of the built-in tracepoint called @event, or NULL if it has no typed probe. */
const struct cpt_typed_class *cpt_typed_class_of(const char *event)
{
#include CLASSES
	return NULL;
}

#endif
