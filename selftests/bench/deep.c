// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: deep FRAMES
 *
 * As "load syscall", below so many frames of four functions that keep no frame pointer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 50, CALLS_PER_ROUND = 20 };

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void call_system(void)
{
	double best = 1e18;

	for (int round = 0; round < ROUNDS; round++) {
		double start = now_ns(), cost;

		for (int i = 0; i < CALLS_PER_ROUND; i++)
			getppid();
		cost = (now_ns() - start) / CALLS_PER_ROUND;
		best = cost < best ? cost : best;
	}
	printf("fired %d\ncost %.1f\n", ROUNDS * CALLS_PER_ROUND, best);
}

/* Each saves registers, as most functions that make calls do. */
#define FRAME(name, next)						\
static __attribute__((noipa)) void name(int frames)			\
{									\
	asm("" : : : "rbx", "rbp", "r12");				\
	frames ? next(frames - 1) : call_system();			\
}

static void first(int frames);
FRAME(fourth, first)
FRAME(third, fourth)
FRAME(second, third)
FRAME(first, second)

int main(int argc, char **argv)
{
	first(argc > 1 ? atoi(argv[1]) : 0);
	return 0;
}
