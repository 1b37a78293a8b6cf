/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading memory at an address that a line or a task chose. Any context, with
 * preemption off. Each function gives false if that memory is missing.
 */
#ifndef CPT_READ_H
#define CPT_READ_H

#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "../lang/lex.h"

/* Divides a page, so that no step runs from the end of a string into a missing page. */
#define CPT_STRING_STEP 64

static inline bool cpt_is_user_address(unsigned long address)
{
	return address < TASK_SIZE_MAX;
}

/*
 * Whether __get_kernel_nofault() needs no further check. Between the start of the linear map
 * and the fixed mappings at the top, where x86 has the vsyscall page, any address is allowed.
 */
static inline bool cpt_is_plain_kernel_address(unsigned long address)
{
	return address >= PAGE_OFFSET && address < -(unsigned long)SZ_16M;
}

static inline bool cpt_read_user(void *out, unsigned long address, size_t size)
{
	return current->mm && !copy_from_user_nofault(out, (const void __user *)address, size);
}

/* For the kernel's own structures, which a task must not be able to forge in its memory. */
static inline bool cpt_read_kernel(void *out, const void *from, size_t size)
{
	return !cpt_is_user_address((unsigned long)from) &&
	       !copy_from_kernel_nofault(out, from, size);
}

static inline bool cpt_read(void *out, unsigned long address, size_t size, bool user_only)
{
	if (user_only || cpt_is_user_address(address))
		return cpt_read_user(out, address, size);
	return !copy_from_kernel_nofault(out, (const void *)address, size);
}

/* Reads at most @max bytes into @out, and gives in @len how many come before a NUL. */
static __always_inline bool cpt_read_string(char *out, unsigned long address, size_t max,
					    bool user_only, size_t *len)
{
	for (*len = 0; *len < max;) {
		size_t step = min(max - *len, CPT_STRING_STEP - address % CPT_STRING_STEP), found;

		if (!cpt_read(out + *len, address, step, user_only))
			return false;
		found = strnlen(out + *len, step);
		*len += found;
		if (found < step)
			break;
		address += step;
	}
	return true;
}

#endif
