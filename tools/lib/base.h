/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of the library needs. */
#ifndef LIBCPUTRACE_BASE_H
#define LIBCPUTRACE_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* All else is hidden, and libcputrace.map gives these their versions. */
#pragma GCC visibility push(default)
#include <cputrace.h>
#pragma GCC visibility pop

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define HOT __attribute__((always_inline))
#define HIDDEN __attribute__((visibility("hidden")))
#define COLD __attribute__((cold, noinline))
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

#define load_relaxed(place) __atomic_load_n(place, __ATOMIC_RELAXED)
#define load_acquire(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define store_relaxed(place, value) __atomic_store_n(place, value, __ATOMIC_RELAXED)
#define store_release(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)

/*
 * Saves a call on each access, and the malloc() that a first one may hide.
 * Only glibc keeps room for this model in a library that dlopen() loads.
 */
#ifdef __GLIBC__
#define FAST_TLS __attribute__((tls_model("initial-exec")))
#else
#define FAST_TLS
#endif

#define CACHE_LINE 64

#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

/* For what a thread writes on every call: no other allocation shares its cache lines. */
static inline void *allocate_lines(size_t size)
{
	return aligned_alloc(CACHE_LINE, (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE);
}

static inline HOT uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline HOT uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

#endif
