// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: warm-cost time|memory COMMAND...
 *
 * Runs a command once to fill the caches and then several times more. Prints the
 * median of its user and system time in milliseconds, its children's included,
 * or of its peak resident memory in MB. What the command prints goes to
 * standard error.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define RUNS 5

static struct rusage run(char **command)
{
	struct rusage usage;
	pid_t pid = fork();
	int status;

	if (!pid) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		execvp(command[0], command);
		err(1, "%s", command[0]);
	}
	if (pid < 0 || wait4(pid, &status, 0, &usage) != pid || status)
		errx(1, "%s failed", command[0]);
	return usage;
}

static double milliseconds(struct timeval time)
{
	return time.tv_sec * 1e3 + time.tv_usec / 1e3;
}

static int compare(const void *a, const void *b)
{
	double difference = *(const double *)a - *(const double *)b;

	return (difference > 0) - (difference < 0);
}

int main(int argc, char **argv)
{
	double costs[RUNS];

	if (argc < 3)
		errx(2, "usage: warm-cost time|memory COMMAND...");
	run(argv + 2);
	for (int i = 0; i < RUNS; i++) {
		struct rusage usage = run(argv + 2);

		if (strcmp(argv[1], "memory"))
			costs[i] = milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
		else
			costs[i] = usage.ru_maxrss * 1024 / 1e6;
	}
	qsort(costs, RUNS, sizeof(*costs), compare);
	printf("%.1f\n", costs[RUNS / 2]);
	return 0;
}
