// SPDX-License-Identifier: GPL-2.0
/*
 * The program that the scripts measure. It takes lines from standard input,
 * and answers each with its pid when it is done:
 *
 *	scope COUNT NAME   pass through a scope
 *	getppid COUNT      make that system call
 *	enable, disable    drive perf stat; it exits with 1 if that fails
 *	listen             call cputrace_listen()
 *	fork               carry on in a child, while the parent waits
 *	chdir              go to /
 */
#include <cputrace.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int obey(const char *line)
{
	char name[256];
	int count;

	if (sscanf(line, "scope %d %255[^\n]", &count, name) == 2) {
		while (count--) {
			CPUTRACE_SCOPE_DYNAMIC(name, CPUTRACE_CONTEXT_SWITCHES |
					       CPUTRACE_PAGE_FAULTS | CPUTRACE_CACHE_MISSES);
		}
		return 0;
	}
	if (sscanf(line, "getppid %d", &count) == 1) {
		while (count--)
			getppid();
		return 0;
	}
	if (!strcmp(line, "enable\n"))
		return cputrace_perf_enable();
	if (!strcmp(line, "disable\n"))
		return cputrace_perf_disable();
	if (!strcmp(line, "listen\n"))
		return cputrace_listen();
	if (!strcmp(line, "fork\n"))
		return fork() && wait(NULL) < 0;
	return strcmp(line, "chdir\n") || chdir("/");
}

int main(void)
{
	char line[512];

	/* So that the parent of a fork does not see the child's lines. */
	setbuf(stdin, NULL);
	while (fgets(line, sizeof(line), stdin)) {
		if (obey(line))
			return 1;
		printf("%d\n", getpid());
		fflush(stdout);
	}
	return 0;
}
