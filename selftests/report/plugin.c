// SPDX-License-Identifier: GPL-2.0
/* A library for callers.c, whose builds differ in nothing but the NAME of their function. */

static void NAME(void (*call)(void))
{
	call();
}

void (*const entry)(void (*call)(void)) = NAME;
