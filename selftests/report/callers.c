// SPDX-License-Identifier: GPL-2.0
/*
 * A program without frame pointers, whose stacks are known. Each argument names a way to reach
 * leaf(), which calls getppid(). With "copy" before them, leaf() on x86-64 prints its registers,
 * a copy of its stack and the process's mappings, as perf would record them.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define CALLED __attribute__((noinline, noclone))

static bool copies;
static char *stack_end;

#ifdef __x86_64__
static void print_copy(const greg_t *regs, const unsigned char *bytes, size_t size)
{
	FILE *maps = fopen("/proc/self/maps", "r");

	printf("%lld %lld %lld %lld ", regs[REG_RBX], regs[REG_RBP], regs[REG_RSP], regs[REG_RIP]);
	while (size--)
		printf("%02x", *bytes++);
	putchar('\n');
	for (int c; (c = getc(maps)) != EOF;)
		putchar(c);
	fclose(maps);
}
#endif

CALLED void leaf(void)
{
	getppid();
#ifdef __x86_64__
	if (copies) {
		static unsigned char bytes[32768];
		static ucontext_t context;
		size_t size;

		getcontext(&context);
		size = stack_end - (char *)context.uc_mcontext.gregs[REG_RSP];
		memcpy(bytes, (void *)context.uc_mcontext.gregs[REG_RSP], size);
		print_copy(context.uc_mcontext.gregs, bytes, size);
	}
#endif
}

static inline __attribute__((always_inline)) void inner_inlined(void)
{
	leaf();		/* the line in inner_inlined */
}

static inline __attribute__((always_inline)) void outer_inlined(void)
{
	inner_inlined();	/* the line in outer_inlined */
}

CALLED void middle(void)
{
	outer_inlined();	/* the line in middle */
}

CALLED void outer(void)
{
	middle();
}

static CALLED int compare(const void *a, const void *b)
{
	outer();
	return 0;
}

static CALLED void handler(int number)
{
	outer();
}

static CALLED void *thread_main(void *unused)
{
	outer();
	return NULL;
}

static CALLED void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		outer();
}

static CALLED void read_clock(void)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while ((now.tv_sec - start.tv_sec) * 1e9 + (now.tv_nsec - start.tv_nsec) < 5e8);
}

static CALLED void spawn(void)
{
	pid_t child;

	posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){ "true", NULL }, environ);
	wait(NULL);
}

/* The library's function is chosen, by a call of leaf(), when the PLT first asks for it. */
static CALLED void use_library(const char *path)
{
	void *library = dlopen(path, RTLD_LAZY);
	void (*enter)(void (*call)(void)) = dlsym(library, "enter");

	enter(leaf);
	dlclose(library);
}

struct plugin {
	void (*enter)(void (*call)(void));
};

/* Prints where the library was, since the test is of several at one address. */
static CALLED void use_plugin(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	const struct plugin *plugin = dlsym(library, "entry");

	fprintf(stderr, "plugin at %p\n", plugin->enter);
	plugin->enter(leaf);
	dlclose(library);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	stack_end = (char *)argv;
	signal(SIGUSR1, handler);
	while (*++argv) {
		if (!strcmp(*argv, "copy"))
			copies = true;
		else if (!strcmp(*argv, "plain"))
			outer();
		else if (!strcmp(*argv, "deep"))
			recurse(200);
		else if (!strcmp(*argv, "sort"))
			qsort((int[]){ 1, 2 }, 2, sizeof(int), compare);
		else if (!strcmp(*argv, "signal"))
			raise(SIGUSR1);
		else if (!strcmp(*argv, "thread") &&
			 !pthread_create(&thread, NULL, thread_main, NULL))
			pthread_join(thread, NULL);
		else if (!strcmp(*argv, "clock"))
			read_clock();
		else if (!strcmp(*argv, "spawn"))
			spawn();
		else if (!strcmp(*argv, "wait"))
			getchar();
		else if (strstr(*argv, "plugin"))
			use_plugin(*argv);
		else if (!strcmp(*argv, "exec"))
			execv(argv[1], argv + 1);
		else
			use_library(*argv);
	}
	return 0;
}
