/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instructions at which calls of a user function begin and end.
 *
 * The kernel's return probe replaces the return address on the stack. That kills
 * a program that throws through the function, moves its stack, or keeps the
 * address as setjmp() does. Breakpoints on the instructions that return do not.
 */
#ifndef CPUTRACE_PROBE_SITES_H
#define CPUTRACE_PROBE_SITES_H

#include "binary.h"

/* Offsets in the file, each once. All zeros is an empty list. */
struct offsets {
	uint64_t *items;
	size_t count;
};

/* Starts zeroed, and collects one function, or several that are to count as one. */
struct sites {
	struct offsets entries;
	struct offsets returns;	/* its own, and those of the functions that it jumps to */
	struct offsets jumps;	/* to a function under which the kernel's return probe is safe */
	bool is_go;
	bool loops_to_entry;
	bool has_other_exits;	/* which no breakpoint would see */
	bool is_undecoded;
};

/* Adds the function at @entry, with its exits if @with_exits. */
void sites_add(struct sites *sites, const struct binary *binary, uint64_t entry, bool with_exits);
void sites_release(struct sites *sites);

#endif
