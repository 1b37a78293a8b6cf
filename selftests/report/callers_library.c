// SPDX-License-Identifier: GPL-2.0
/* A library for callers.c, whose stack passes through the dynamic linker's lazy binding. */
#include <stdio.h>

static void (*callback)(void);

static void implementation(void)
{
}

static void (*choose(void))(void)
{
	callback();
	return implementation;
}

__attribute__((ifunc("choose"))) void chosen(void);

/* The test goes on once the module has this library's table. */
void enter(void (*call)(void))
{
	callback = call;
	getchar();
	chosen();
}
