// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: open-loop FILE COUNT
 *
 * Opens and closes a file in a tight loop, and prints the CPU time that took, in nanoseconds.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static long long cpu_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

int main(int argc, char **argv)
{
	long long start = cpu_time_ns();

	if (argc != 3)
		errx(2, "usage: open-loop FILE COUNT");
	for (long left = atol(argv[2]); left > 0; left--)
		if (close(open(argv[1], O_RDONLY)))
			err(1, "%s", argv[1]);
	printf("%lld\n", cpu_time_ns() - start);
	return 0;
}
