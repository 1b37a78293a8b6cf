/* SPDX-License-Identifier: GPL-2.0 */
/* Turns an operand such as $next->mm->owner->comm into the offsets that the module follows. */
#ifndef CPUTRACE_NAMES_MEMBERS_H
#define CPUTRACE_NAMES_MEMBERS_H

#include "lang/type.h"
#include "types.h"

/**
 * struct resolved - an operand in plain form, and what its C type adds to that
 * @spec: has $argN, $retval or $current as its base. Its spans are still the typed ones
 * @last_name: the argument, member or index that the operand ends with
 * @is_converted: the user added a dereference, a suffix, or a type other than uN and sN
 * @is_integer: the C type is an integer or an enum
 * @is_device: it is a dev_t
 * @enumeration: the enum that it is, if any
 * @array_size: of the char array that holds a string, or 0
 */
struct resolved {
	struct cpt_spec spec;
	struct cpt_span last_name;
	bool is_converted, is_integer, is_device;
	struct kernel_type enumeration;
	size_t array_size;
};

/* @prototype may have no type. Returns 0, or a negative errno with @error. */
int members_resolve(struct kernel_types *types, struct prototype prototype,
		    const struct cpt_spec *typed, struct resolved *result, struct cpt_error *error);

#endif
