// SPDX-License-Identifier: GPL-2.0
/*
 * Calls its library's work() 100 times. Given a FIFO, it first makes FIFO.ready
 * and waits for a writer, and afterwards makes FIFO.done and waits to be killed.
 */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int work(int value);

static void touch(const char *name, const char *suffix)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s.%s", name, suffix);
	close(creat(path, 0644));
}

int main(int argc, char **argv)
{
	int sum = 0;

	if (argc > 1) {
		touch(argv[1], "ready");
		close(open(argv[1], O_RDONLY));
	}
	for (int i = 0; i < 100; i++)
		sum = work(sum);
	if (argc > 1) {
		touch(argv[1], "done");
		pause();
	}
	return sum != 100;
}
