/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libcputrace: calls, time and CPU counters for named scopes in a program.
 * See libcputrace(3).
 *
 * Functions that return int give 0 or a negative errno value. Any thread may
 * call them; a signal handler may not. With CPUTRACE_DISABLE defined, all of
 * this compiles to nothing and the library need not be linked.
 */
#ifndef CPUTRACE_H
#define CPUTRACE_H

#include <errno.h>
#include <linux/types.h>
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CPUTRACE_VERSION_MAJOR 1
#define CPUTRACE_VERSION_MINOR 1

/* What to measure besides time. A library ignores the flags that it does not know. */
enum {
	CPUTRACE_CYCLES			= 0x01,
	CPUTRACE_INSTRUCTIONS		= 0x02,
	CPUTRACE_CACHE_MISSES		= 0x04,
	CPUTRACE_BRANCH_MISSES		= 0x08,
	CPUTRACE_CONTEXT_SWITCHES	= 0x10,
	CPUTRACE_PAGE_FAULTS		= 0x20,
	CPUTRACE_CPU_TIME		= 0x40
};

/* The format of a dump. With CPUTRACE_RESET or-ed in, it zeroes what it shows in one step. */
enum {
	CPUTRACE_TEXT	= 0,
	CPUTRACE_JSON	= 1,
	CPUTRACE_RESET	= 0x100
};

/**
 * struct cputrace_call - one pass through a scope, from its begin to its end
 * @state: NULL unless the call is being measured
 * @reserved: the library's own; its size is fixed, and leaves room for more counters
 *
 * The caller provides it, so any depth of recursion needs no allocation.
 */
struct cputrace_call {
	void *state;
	__u64 reserved[23];
};

/**
 * struct cputrace_sample - a reading of a set of counters, or the difference of two
 * @valid: the flags of the counters that hold a true figure; time always does
 * @multiplexed: in a difference, counters that missed part of it: too low, and not valid
 * @user_only: counters that leave out the kernel, because of perf_event_paranoid
 * @reserved: zero
 * @time_ns: CLOCK_MONOTONIC
 * @off_ns: how long the thread ran without its hardware counters, which were lent to
 *	others or belong to another kind of core
 * @cpu_cycles: CPUTRACE_CYCLES
 * @instructions: CPUTRACE_INSTRUCTIONS
 * @cache_misses: CPUTRACE_CACHE_MISSES
 * @branch_misses: CPUTRACE_BRANCH_MISSES
 * @context_switches: CPUTRACE_CONTEXT_SWITCHES
 * @page_faults: CPUTRACE_PAGE_FAULTS
 * @cpu_time_ns: CPUTRACE_CPU_TIME
 *
 * Later releases append members. The library is told the size that the caller
 * was compiled with, and zeroes any members that it does not know.
 */
struct cputrace_sample {
	__u32 valid;
	__u32 multiplexed;
	__u32 user_only;
	__u32 reserved;
	__u64 time_ns;
	__u64 off_ns;
	__u64 cpu_cycles;
	__u64 instructions;
	__u64 cache_misses;
	__u64 branch_misses;
	__u64 context_switches;
	__u64 page_faults;
	__u64 cpu_time_ns;
};

struct cputrace_counters;

#define CPUTRACE_INLINE_ __attribute__((__always_inline__))
#define CPUTRACE_EXPAND_(macro, ...) macro(__VA_ARGS__)

#ifndef CPUTRACE_DISABLE

int cputrace_start(void);
int cputrace_stop(void);
int cputrace_reset(void);
/* 1 between cputrace_start() and cputrace_stop(), else 0. */
int cputrace_running(void);

/* @scopes is a glob and @counter a name such as "cycles"; NULL means all. */
int cputrace_dump(FILE *stream, unsigned int format, const char *scopes, const char *counter);
/* Returns a string to free(), or NULL with errno set. */
char *cputrace_dump_string(unsigned int format, const char *scopes, const char *counter);

/* Lets `cputrace tell` reach this process, through a thread of the library's own. */
int cputrace_listen(void);
int cputrace_unlisten(void);

/* These drive `perf stat --control` and `cputrace stat --control`. */
int cputrace_perf_enable(void);
int cputrace_perf_disable(void);

/* Counters of the calling thread, which alone may read them. NULL with errno set on failure. */
struct cputrace_counters *cputrace_counters_open(unsigned int flags);
void cputrace_counters_close(struct cputrace_counters *counters);

/* What the macros and inline functions below are made of, and other languages bind to. */
extern int cputrace_active;
int cputrace_enter(struct cputrace_call *call, const char *name, unsigned int flags);
struct cputrace_call *cputrace_enter_cached(struct cputrace_call *call, const char *name,
					    unsigned int flags, void **cache);
void cputrace_leave(struct cputrace_call *call);
int cputrace_counters_read_sized(struct cputrace_counters *counters, struct cputrace_sample *sample,
				 size_t size);
int cputrace_sample_subtract_sized(struct cputrace_sample *difference,
				   const struct cputrace_sample *later,
				   const struct cputrace_sample *earlier, size_t size);

static inline CPUTRACE_INLINE_
long cputrace_is_active_(void)
{
	return __builtin_expect(__atomic_load_n(&cputrace_active, __ATOMIC_RELAXED), 0);
}

/* @name is copied. Whatever this returns, cputrace_end() is safe on @call. */
static inline CPUTRACE_INLINE_
int cputrace_begin(struct cputrace_call *call, const char *name, unsigned int flags)
{
	if (cputrace_is_active_())
		return cputrace_enter(call, name, flags);
	call->state = NULL;
	return 0;
}

static inline CPUTRACE_INLINE_
void cputrace_end(struct cputrace_call *call)
{
	if (__builtin_expect(!!call->state, 0))
		cputrace_leave(call);
}

static inline CPUTRACE_INLINE_
int cputrace_counters_read(struct cputrace_counters *counters, struct cputrace_sample *sample)
{
	return cputrace_counters_read_sized(counters, sample, sizeof(*sample));
}

/* @difference may be either of the other two. */
static inline CPUTRACE_INLINE_
int cputrace_sample_subtract(struct cputrace_sample *difference,
			     const struct cputrace_sample *later,
			     const struct cputrace_sample *earlier)
{
	return cputrace_sample_subtract_sized(difference, later, earlier, sizeof(*difference));
}

static inline CPUTRACE_INLINE_
struct cputrace_call *cputrace_enter_block_(struct cputrace_call *call, const char *name,
					    unsigned int flags)
{
	cputrace_enter(call, name, flags);
	return call;
}

static inline CPUTRACE_INLINE_
void cputrace_leave_block_(struct cputrace_call *const *guard)
{
	if (__builtin_expect(!!*guard, 0))
		cputrace_leave(*guard);
}

#if defined(__cplusplus) && __cplusplus >= 201103L
#define CPUTRACE_CONSTANT_ constexpr
#else
#define CPUTRACE_CONSTANT_
#endif

/* Under -ftrivial-auto-var-init, a stopped scope would otherwise pay for filling its call. */
#define CPUTRACE_UNFILLED_
#ifdef __has_attribute
#if __has_attribute(__uninitialized__)
#undef CPUTRACE_UNFILLED_
#define CPUTRACE_UNFILLED_ __attribute__((__uninitialized__))
#endif
#endif

#define CPUTRACE_GUARD_ __attribute__((__cleanup__(cputrace_leave_block_), __unused__))

/* The guard is a variable of its own so that it can live in a register, or in a jump. */
#define CPUTRACE_BLOCK_(id, enter, ...)							\
	struct cputrace_call cputrace_call_##id CPUTRACE_UNFILLED_;			\
	struct cputrace_call *const cputrace_guard_##id CPUTRACE_GUARD_ =		\
		cputrace_is_active_() ? enter(&cputrace_call_##id, __VA_ARGS__) : NULL

#define CPUTRACE_CONSTANT_BLOCK_(id, name, flags)					\
	static CPUTRACE_CONSTANT_ const char *const cputrace_name_##id = (name);	\
	static void *cputrace_cache_##id;						\
	CPUTRACE_BLOCK_(id, cputrace_enter_cached, cputrace_name_##id, (flags),		\
			&cputrace_cache_##id)

/* Measures from here to the end of the block. @name is a constant: a literal, or __func__. */
#define CPUTRACE_SCOPE(name, flags) \
	CPUTRACE_EXPAND_(CPUTRACE_CONSTANT_BLOCK_, __COUNTER__, name, flags)

/* The same for any string. While stopped, the arguments are not evaluated. */
#define CPUTRACE_SCOPE_DYNAMIC(name, flags) \
	CPUTRACE_EXPAND_(CPUTRACE_BLOCK_, __COUNTER__, cputrace_enter_block_, (name), (flags))

#else /* CPUTRACE_DISABLE */

#define CPUTRACE_UNUSED_ __attribute__((__unused__))

/* A declaration still, which mentions its arguments but does not evaluate them. */
#define CPUTRACE_NOTHING_(id, name, flags) \
	extern char cputrace_nothing_##id[sizeof(*(name)) + sizeof(flags)] CPUTRACE_UNUSED_

#define CPUTRACE_SCOPE(name, flags) CPUTRACE_EXPAND_(CPUTRACE_NOTHING_, __COUNTER__, name, flags)
#define CPUTRACE_SCOPE_DYNAMIC(name, flags) CPUTRACE_SCOPE(name, flags)

static inline int cputrace_start(void) { return 0; }
static inline int cputrace_stop(void) { return 0; }
static inline int cputrace_reset(void) { return 0; }
static inline int cputrace_running(void) { return 0; }
static inline int cputrace_listen(void) { return 0; }
static inline int cputrace_unlisten(void) { return 0; }
static inline int cputrace_perf_enable(void) { return 0; }
static inline int cputrace_perf_disable(void) { return 0; }

static inline int cputrace_begin(struct cputrace_call *call CPUTRACE_UNUSED_,
				 const char *name CPUTRACE_UNUSED_,
				 unsigned int flags CPUTRACE_UNUSED_)
{
	return 0;
}

static inline void cputrace_end(struct cputrace_call *call CPUTRACE_UNUSED_)
{
}

/* What would have to return figures fails, rather than make them up. */
static inline int cputrace_dump(FILE *stream CPUTRACE_UNUSED_, unsigned int format CPUTRACE_UNUSED_,
				const char *scopes CPUTRACE_UNUSED_,
				const char *counter CPUTRACE_UNUSED_)
{
	return -ENOTSUP;
}

static inline char *cputrace_dump_string(unsigned int format CPUTRACE_UNUSED_,
					 const char *scopes CPUTRACE_UNUSED_,
					 const char *counter CPUTRACE_UNUSED_)
{
	errno = ENOTSUP;
	return NULL;
}

static inline struct cputrace_counters *
cputrace_counters_open(unsigned int flags CPUTRACE_UNUSED_)
{
	errno = ENOTSUP;
	return NULL;
}

static inline void cputrace_counters_close(struct cputrace_counters *counters CPUTRACE_UNUSED_)
{
}

static inline int cputrace_counters_read(struct cputrace_counters *counters CPUTRACE_UNUSED_,
					 struct cputrace_sample *sample)
{
	__builtin_memset(sample, 0, sizeof(*sample));
	return -ENOTSUP;
}

static inline int
cputrace_sample_subtract(struct cputrace_sample *difference,
			 const struct cputrace_sample *later CPUTRACE_UNUSED_,
			 const struct cputrace_sample *earlier CPUTRACE_UNUSED_)
{
	return cputrace_counters_read(NULL, difference);
}

#endif /* CPUTRACE_DISABLE */

#ifdef __cplusplus
}
#endif

#endif
