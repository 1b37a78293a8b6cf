/* SPDX-License-Identifier: GPL-2.0 */
/* A loop of known length that stays inside its caller. */
#ifndef CTLOAD_LOOP_H
#define CTLOAD_LOOP_H

#include <linux/compiler.h>

/* An emulator runs a loop much more slowly if it crosses a page. */
#define BURNER_ALIGNMENT	64

/* Two instructions a turn. */
static __always_inline void known_loop(unsigned long turns)
{
	if (!turns)
		return;
#if defined(CONFIG_X86_64)
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc");
#elif defined(CONFIG_ARM64)
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r" (turns) : : "cc");
#else
#error "no loop of known length for this architecture"
#endif
}

#endif
