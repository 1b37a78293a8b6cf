// SPDX-License-Identifier: GPL-2.0
/*
 * Loads that outgrow the first size of a table or a pool.
 *
 *   crowd keys N SECONDS        closes N different descriptors, evenly over that time
 *   crowd sleepers N READS      N threads wait in read(), while this one reads READS times
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { KEYS_AT_ONCE = 100, FIRST_KEY = 1000, STACK_SIZE = 32768 };

static void bring_keys(long keys, long seconds)
{
	struct timespec due;

	clock_gettime(CLOCK_MONOTONIC, &due);
	for (long key = 0; key < keys; key++) {
		close(FIRST_KEY + key);
		if (key % KEYS_AT_ONCE)
			continue;
		due.tv_nsec += seconds * 1000000000 / (keys / KEYS_AT_ONCE);
		due.tv_sec += due.tv_nsec / 1000000000;
		due.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
	}
}

static void *read_once(void *fd)
{
	char byte;

	if (read(*(int *)fd, &byte, 1) < 0)
		err(1, "read");
	return NULL;
}

static void read_beside_sleepers(long sleepers, long reads)
{
	pthread_t *threads = calloc(sleepers, sizeof(*threads));
	int ends[2], zero = open("/dev/zero", O_RDONLY);
	pthread_attr_t attributes;

	if (!threads || pipe(ends))
		err(1, "cannot prepare");
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (long i = 0; i < sleepers; i++)
		if (pthread_create(&threads[i], &attributes, read_once, &ends[0]))
			errx(1, "cannot start thread %ld", i);
	while (reads--)
		read_once(&zero);
	close(ends[1]);
	for (long i = 0; i < sleepers; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "keys"))
		bring_keys(atol(argv[2]), atol(argv[3]));
	else if (argc == 4 && !strcmp(argv[1], "sleepers"))
		read_beside_sleepers(atol(argv[2]), atol(argv[3]));
	else
		errx(2, "usage: crowd keys N SECONDS | sleepers N READS");
	return 0;
}
