/* SPDX-License-Identifier: GPL-2.0 */
/* Turns an operand such as $next->mm->owner->comm into the offsets that the module follows. */
#ifndef CPUTRACE_NAMES_MEMBERS_H
#define CPUTRACE_NAMES_MEMBERS_H

#include "lang/type.h"
#include "types.h"
#include "variables.h"

/**
 * struct operand_place - where a program has an argument or a result
 * @type: of that
 * @arg: the $argN that holds its first 8 bytes, counted from 0
 * @second_arg: likewise for the next 8 bytes; or 0
 * @on_stack: it is in memory instead, at @offset from @arg
 * @offset: in bytes
 */
struct operand_place {
	struct kernel_type type;
	unsigned int arg, second_arg;
	bool on_stack;
	uint64_t offset;
};

/**
 * struct operand_base - what is known of the value that an operand starts from; all borrowed
 * @source: of the event, for messages
 * @prototype: for an argument or $retval; it may have no type
 * @declared: for a field, its C type as text; or NULL
 * @variable: for @NAME
 * @place: in a program, instead of @prototype; or NULL
 * @in_address: the operand is part of an address, where a pointer to characters is a number
 */
struct operand_base {
	const char *source;
	struct prototype prototype;
	const char *declared;
	struct kernel_variable variable;
	const struct operand_place *place;
	bool in_address;
};

/**
 * struct resolved - an operand in plain form, and what its C type adds to that
 * @spec: has no casts, steps or names that need types. Its spans are still the typed ones
 * @last_name: the argument, member or index that the operand ends with
 * @is_converted: the user added a dereference, a suffix, or a type other than uN and sN
 * @is_integer: the C type is an integer or an enum
 * @is_object: it is a structure that its suffix reads, such as a file
 * @is_device: it is a dev_t
 * @enumeration: the enum that it is, if any
 * @array_size: of the char array that holds a string, or 0
 */
struct resolved {
	struct cpt_spec spec;
	struct cpt_span last_name;
	bool is_converted, is_integer, is_object, is_device;
	struct kernel_type enumeration;
	size_t array_size;
};

/* Returns 0, or a negative errno with @error. */
int members_resolve(struct kernel_types *types, const struct operand_base *base,
		    const struct cpt_spec *typed, struct resolved *result, struct cpt_error *error);

#endif
