// SPDX-License-Identifier: GPL-2.0
/*
 * Known call paths. Each two bits of a path, lowest first, pick the next of
 * ctload_path_0() to ctload_path_3(), so a depth of four gives 256 stacks.
 */
#include "ctload.h"
#include "ctload_events.h"

static void ctload_path_0(u64 path, u64 rest, unsigned int depth);
static void ctload_path_1(u64 path, u64 rest, unsigned int depth);
static void ctload_path_2(u64 path, u64 rest, unsigned int depth);
static void ctload_path_3(u64 path, u64 rest, unsigned int depth);

static __always_inline void descend(u64 path, u64 rest, unsigned int depth)
{
	static void (*const steps[])(u64, u64, unsigned int) = {
		ctload_path_0, ctload_path_1, ctload_path_2, ctload_path_3,
	};

	if (depth)
		steps[rest & 3](path, rest >> 2, depth - 1);
	else
		trace_ctload_hit(path, 0);
}

/* The assembly rules out a tail call, and keeps the four from being merged. */
#define DEFINE_STEP(n)									\
	static noinline void ctload_path_##n(u64 path, u64 rest, unsigned int depth)	\
	{										\
		descend(path, rest, depth);						\
		asm volatile("/* " #n " */");						\
	}

DEFINE_STEP(0)
DEFINE_STEP(1)
DEFINE_STEP(2)
DEFINE_STEP(3)

void ctload_walk(u64 path, unsigned int depth)
{
	descend(path, path, depth);
}
