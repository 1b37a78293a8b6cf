// SPDX-License-Identifier: GPL-2.0
/*
 * Loaded after ctplug has gone, to take over its addresses. Its one function
 * fills most of a page and never runs, so no profile may name it. Its anchor is
 * compiled away.
 */
#define CPUTRACE_DISABLE

#include <linux/cputrace.h>
#include <linux/module.h>

#define FILLER_NOPS	(IS_ENABLED(CONFIG_X86) ? 3200 : 800)

CPUTRACE_DEFINE_ANCHOR(cttwin_region);

static __used void cttwin_filler(void)
{
	CPUTRACE_ANCHOR_SCOPE(cttwin_region);

	cputrace_anchor_begin(cttwin_region);
	asm volatile(".rept %c0; nop; .endr" : : "i" (FILLER_NOPS));
	cputrace_anchor_end(cttwin_region);
}

MODULE_DESCRIPTION("A module that takes the place of ctplug in the cputrace tests");
MODULE_LICENSE("GPL");
