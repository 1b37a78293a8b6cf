/* SPDX-License-Identifier: GPL-2.0 */
/* Where a user function has its arguments at its first instruction, and then its result. */
#ifndef CPUTRACE_NAMES_ARGUMENTS_H
#define CPUTRACE_NAMES_ARGUMENTS_H

#include "dwarf_file.h"

/**
 * struct argument - one parameter, or the result
 * @die: has its type
 * @name: "" if it has none
 * @unfit: why it cannot be read, to follow its name; or NULL
 * @first: N of the $argN with its first 8 bytes, or 0 if it is on the stack; 1 for a result
 * @second: N of the one with the next 8, or 0
 * @stack_offset: from the stack pointer
 * @is_by_reference: that place holds its address
 * @is_float: it is one floating-point number
 */
struct argument {
	Dwarf_Die die;
	const char *name, *unfit;
	unsigned int first, second;
	uint64_t stack_offset;
	bool is_by_reference, is_float;
};

/**
 * struct arguments - those of one function; they last as long as its file
 * @function: its entry
 * @items: to be freed
 * @count: the length of @items
 * @result: is named "retval"
 */
struct arguments {
	Dwarf_Die function;
	struct argument *items;
	size_t count;
	struct argument result;
};

/*
 * False if DWARF has no function at @offset. Unless the code there @is_as_declared,
 * only what DWARF says of that address counts, and the calling convention does not.
 */
bool arguments_find(struct arguments *found, struct dwarf_file *file, uint64_t offset,
		    bool is_as_declared);
/* The value of operands= that keeps the usual $argN, and makes the last the stack pointer. */
const char *arguments_stack_operands(const struct dwarf_file *file);

#endif
