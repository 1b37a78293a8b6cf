// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: workload STEP...
 *
 * A load whose stacks and counts are known. Each step is a word and a number:
 *
 *	spin MS		3/4 of the CPU time in heavy() and 1/4 in light()
 *	library MS	in a C++ method of a shared library
 *	jit MS		in generated code, which perf-PID.map names
 *	rejit MS	likewise, in a larger function that replaces that code
 *	kernel MS	in read() of /dev/zero
 *	sleep MS	in ten naps
 *	calls N		N calls of getppid(), and N/2 of dup() that fail
 *	wait 0		until standard input has a byte, or ends
 *	fork 0		the steps that follow run in a child
 *	control 1|0	enable or disable, through the FIFOs in the environment
 *	unlink 0	delete this program's file
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "spinner.h"

#define ROUNDS 200000

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void heavy(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		;
}

static void light(long rounds)
{
	for (volatile long i = 0; i < rounds; i++)
		;
}

static void repeat(void (*function)(long rounds), long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;)
		function(ROUNDS);
}

static void spin(long ms)
{
	repeat(heavy, ms * 3 / 4);
	repeat(light, ms / 4);
}

/* Runs a copy of heavy(), which calls nothing and so can be moved. It always has the same place. */
static void run_generated(const char *mode, size_t margin, const char *name, long ms)
{
	size_t size = (char *)light - (char *)heavy;
	static char *page;
	char path[64], *code;
	FILE *map;

	if (!page)
		page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, mode);
	if (page == MAP_FAILED || !map)
		err(1, "jit");
	code = memcpy(page + 256, heavy, size);
	__builtin___clear_cache(code, code + size);
	fprintf(map, "%lx %zx %s\n", (unsigned long)code - margin, size + margin, name);
	fclose(map);
	repeat((void (*)(long))code, ms);
}

static void jit(long ms)
{
	run_generated("w", 0, "compiled method", ms);
}

static void rejit(long ms)
{
	run_generated("a", 16, "recompiled method", ms);
}

static void read_zeros(long rounds)
{
	static char block[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	if (read(fd, block, sizeof(block)) < 0)
		err(1, "/dev/zero");
	close(fd);
}

/* The wrapper in libc keeps no frame, so a stack goes from it to this function's caller. */
static void nap(long ms)
{
	usleep(ms * 1000);
}

static void take_naps(long ms)
{
	for (int i = 0; i < 10; i++)
		nap(ms / 10);
}

static void make_calls(long count)
{
	for (long i = 0; i < count; i++) {
		syscall(SYS_getppid);
		if (i % 2)
			syscall(SYS_dup, -1 - i % 3);
	}
}

static void go_on_in_child(void)
{
	pid_t child = fork();
	int status = 1;

	if (!child)
		return;
	waitpid(child, &status, 0);
	exit(!!status);
}

static void control(long enable)
{
	const char *command = enable ? "enable\n" : "disable\n";
	int to = open(getenv("PERF_STAT_CTL_FIFO") ?: "", O_WRONLY);
	int from = open(getenv("PERF_STAT_ACK_FIFO") ?: "", O_RDONLY);
	char answer[5];

	if (write(to, command, strlen(command)) < 0 || read(from, answer, sizeof(answer)) <= 0)
		err(1, "control");
	close(to);
	close(from);
}

static void take_step(const char *program, const char *step, long number)
{
	if (!strcmp(step, "spin"))
		spin(number);
	else if (!strcmp(step, "library"))
		repeat(library_spin, number);
	else if (!strcmp(step, "jit"))
		jit(number);
	else if (!strcmp(step, "rejit"))
		rejit(number);
	else if (!strcmp(step, "kernel"))
		repeat(read_zeros, number);
	else if (!strcmp(step, "sleep"))
		take_naps(number);
	else if (!strcmp(step, "calls"))
		make_calls(number);
	else if (!strcmp(step, "wait"))
		getchar();
	else if (!strcmp(step, "fork"))
		go_on_in_child();
	else if (!strcmp(step, "control"))
		control(number);
	else if (strcmp(step, "unlink") || unlink(program))
		errx(2, "cannot take the step %s", step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i + 1 < argc; i += 2)
		take_step(argv[0], argv[i], strtol(argv[i + 1], NULL, 10));
	return 0;
}
