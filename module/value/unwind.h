/* SPDX-License-Identifier: GPL-2.0 */
/* Walking the kernel stack from a hit. Kbuild picks the unwind_*.c that suits the kernel. */
#ifndef CPT_UNWIND_H
#define CPT_UNWIND_H

#include "../dispatch/hit.h"

/* At most so many lie between a hit and the unwinder. */
#define CPT_UNWINDER_FRAMES 30

int cpt_unwind_init(void);
void cpt_unwind_exit(void);

/*
 * Store at most @max frames from the hit's own address on, and give their
 * number. CPT_UNWINDER_FRAMES more may be overwritten.
 */
unsigned int cpt_unwind(const struct cpt_hit *hit, bool at_entry, unsigned long *frames,
			unsigned int max);

#endif
