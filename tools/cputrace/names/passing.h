/* SPDX-License-Identifier: GPL-2.0 */
/* How a value of some type is passed to a function or returned, on x86-64 and on arm64. */
#ifndef CPUTRACE_NAMES_PASSING_H
#define CPUTRACE_NAMES_PASSING_H

#include "dwarf_file.h"

enum passing_kind {
	PASSED_UNKNOWN,		/* DWARF does not say enough, or compilers differ */
	PASSED_IN_REGISTERS,	/* if enough are left, and else on the stack */
	PASSED_ON_STACK,
	PASSED_BY_REFERENCE,	/* as a pointer to a copy */
};

/**
 * struct passing - how one type is passed
 * @kind: as an argument
 * @size: in bytes
 * @alignment: on the stack
 * @nr_integers: how many general registers it takes
 * @nr_floats: and how many vector registers
 * @is_integer: whether its first and its second 8 bytes are in general registers
 * @is_float: it is one floating-point number
 */
struct passing {
	enum passing_kind kind;
	uint64_t size;
	unsigned int alignment, nr_integers, nr_floats;
	bool is_integer[2], is_float;
};

/* For the type of @die, a parameter or a function. Void is in no registers. */
struct passing passing_of(struct dwarf_file *file, Dwarf_Die *die);

#endif
