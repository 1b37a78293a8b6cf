// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's loads. Each prints "cost N", in nanoseconds, which are
 * instructions in a guest that counts them.
 *
 *   load LOOP [KEYS]            one firing of a loop of ctbench.ko
 *   load syscall                one cheap system call
 *   load switch                 one context switch between two yielding processes
 *   load dump                   a dump of the session on descriptor 3
 *
 * All but the last also print "fired N". The cheapest of several rounds is taken:
 * the first fills the tables, and interrupts or the other CPU add to some of the rest.
 */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define RUN_PARAMETER "/sys/module/ctbench/parameters/run"

enum {
	ROUNDS = 5,
	FIRINGS_PER_ROUND = 4096,
	DEFAULT_KEYS = 64,
	/* Short, so that some fit between two ticks: the difference of two figures is wanted. */
	SWITCH_ROUNDS = 100,
	YIELDS_PER_ROUND = 100,
	SESSION_FD = 3,
};

static double now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static double fire(const char *loop, long keys)
{
	long turns = (FIRINGS_PER_ROUND + keys - 1) / keys;
	int fd = open(RUN_PARAMETER, O_RDWR);
	double best = INFINITY;

	if (fd < 0)
		err(1, RUN_PARAMETER);
	for (int round = 0; round < ROUNDS; round++) {
		char elapsed[32] = "";

		if (dprintf(fd, "%s %ld %ld", loop, turns, keys) < 0 ||
		    pread(fd, elapsed, sizeof(elapsed) - 1, 0) <= 0)
			err(1, "cannot run the loop '%s'", loop);
		best = fmin(best, atof(elapsed) / (turns * keys));
	}
	close(fd);
	printf("fired %ld\n", ROUNDS * turns * keys);
	return best;
}

static long switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

static double switch_tasks(void)
{
	const struct sched_param priority = { .sched_priority = 1 };
	double best = INFINITY;
	pid_t partner;

	/* Under this policy every yield switches, and by the same path. */
	if (sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "sched_setscheduler");
	partner = fork();
	if (partner < 0)
		err(1, "fork");
	while (!partner)
		sched_yield();

	for (int round = 0; round < SWITCH_ROUNDS; round++) {
		long before = switches_so_far();
		double start = now_ns();

		for (int i = 0; i < YIELDS_PER_ROUND; i++)
			sched_yield();
		best = fmin(best, (now_ns() - start) / (2 * (switches_so_far() - before)));
	}
	kill(partner, SIGKILL);
	waitpid(partner, NULL, 0);
	printf("fired %d\n", 2 * SWITCH_ROUNDS * YIELDS_PER_ROUND);
	return best;
}

static double call_system(void)
{
	double best = INFINITY;

	for (int round = 0; round < SWITCH_ROUNDS; round++) {
		double start = now_ns();

		for (int i = 0; i < YIELDS_PER_ROUND; i++)
			getppid();
		best = fmin(best, (now_ns() - start) / YIELDS_PER_ROUND);
	}
	printf("fired %d\n", SWITCH_ROUNDS * YIELDS_PER_ROUND);
	return best;
}

static double read_session(void)
{
	static char reply[1 << 16];
	double best = INFINITY;

	for (int round = 0; round < 2; round++) {
		double start = now_ns();
		ssize_t length;

		if (dprintf(SESSION_FD, "dump json\n") < 0)
			err(1, "dump");
		do {
			length = read(SESSION_FD, reply, sizeof(reply));
		} while (length > 0);
		if (length < 0)
			err(1, "cannot read the dump");
		best = fmin(best, now_ns() - start);
	}
	return best;
}

int main(int argc, char **argv)
{
	long keys = argc > 2 ? atol(argv[2]) : DEFAULT_KEYS;
	cpu_set_t first_cpu;
	double cost;

	if (argc < 2 || keys <= 0)
		errx(2, "usage: load hit|pointer|pair|call [KEYS] | syscall | switch | dump");

	CPU_ZERO(&first_cpu);
	CPU_SET(0, &first_cpu);
	if (sched_setaffinity(0, sizeof(first_cpu), &first_cpu))
		err(1, "sched_setaffinity");

	if (!strcmp(argv[1], "switch"))
		cost = switch_tasks();
	else if (!strcmp(argv[1], "syscall"))
		cost = call_system();
	else if (!strcmp(argv[1], "dump"))
		cost = read_session();
	else
		cost = fire(argv[1], keys);
	printf("cost %.1f\n", cost);
	return 0;
}
