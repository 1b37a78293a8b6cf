// SPDX-License-Identifier: GPL-2.0
/* C functions that are called a known number of times, and end in every way that there is. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute((noipa))
#define NOT_INLINED __attribute((noinline))

static jmp_buf escape;
long total;

/* The compiler makes a copy of this for the constant arguments. */
NOT_INLINED long cloned(int turns, int kind)
{
	for (int i = 0; i < turns; i++)
		__atomic_fetch_add(&total, kind ? i : 2 * i, __ATOMIC_RELAXED);
	return total;
}

/* Of its two calls, the one by pointer alone enters it. */
static inline long inlined(long value)
{
	return __atomic_fetch_add(&total, value, __ATOMIC_RELAXED);
}

APART long callee(long value)
{
	return value % 2 ? -value : 7;
}

APART long jumps_to_callee(long value)
{
	return callee(value + 1);
}

APART int jumps_to_library(int ms)
{
	return usleep(1000 * ms);
}

APART long jumps_by_pointer(long (*function)(long), long value)
{
	return function(value);
}

APART long escapes(int depth, int leave)
{
	long below = 0;

	if (depth)
		below = escapes(depth - 1, leave);
	else if (leave)
		longjmp(escape, 1);
	total += below;
	return total;
}

APART void escape_once(int leave)
{
	if (!setjmp(escape))
		escapes(2, leave);
}

APART long nests(int depth)
{
	long below = depth ? nests(depth - 1) : 0;

	total += below;
	return depth;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < 100; i++) {
		cloned(8, 1);
		total += callee(i) + jumps_to_callee(1) + jumps_by_pointer(callee, 3);
		escape_once(i % 10 == 0);
	}
	cloned(argc, argc);
	nests(99);
	inlined(argc);
	jumps_by_pointer(inlined, 1);
	for (int i = 0; i < 3; i++)
		jumps_to_library(20);
	printf("%d %ld\n", argc, total);
	return 3;
}
