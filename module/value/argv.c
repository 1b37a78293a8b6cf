// SPDX-License-Identifier: GPL-2.0
/* A program's arguments as one string. */
#include <linux/mm_types.h>

#include "argv.h"
#include "read.h"

#define UNREAD_MARK "(fault)"

/* Those of the running process, from where /proc/PID/cmdline has them. */
bool cpt_read_argv(char *out, size_t max, struct cpt_span *string)
{
	const struct mm_struct *mm = current->mm;
	unsigned long start, end;
	size_t len;

	if (current->flags & PF_KTHREAD) {
		*string = cpt_span_of("(kernel thread)");
		return true;
	}
	if (!mm)
		return false;
	/* In the middle of an exec, the end is still 0. */
	start = READ_ONCE(mm->arg_start);
	end = READ_ONCE(mm->arg_end);
	len = min(end - start, max);
	if (end <= start || !cpt_read_user(out, start, len))
		return false;
	/* A daemon that has set its title pads it with NULs. One alone may be a separator. */
	if (len == end - start || (len > 1 && !out[len - 2]))
		while (len && !out[len - 1])
			len--;
	for (size_t i = 0; i < len; i++)
		out[i] = out[i] ?: ' ';
	*string = (struct cpt_span){ out, len };
	return true;
}

/* An array of pointers that ends with NULL. Each turn adds a byte, which bounds the loop. */
bool cpt_read_strings(char *out, size_t max, unsigned long array, bool user_only,
		      struct cpt_span *string)
{
	size_t len = 0;

	/* A task wrote the pointers in its own memory, so they must not lead out of it. */
	user_only |= cpt_is_user_address(array);
	for (unsigned long at = array; len < max; at += sizeof(at)) {
		unsigned long element = 0;
		bool is_read = cpt_read(&element, at, sizeof(element), user_only);
		size_t added;

		if (!is_read && at == array)
			return false;
		if (is_read && !element)
			break;
		if (at != array)
			out[len++] = ' ';
		if (!is_read ||
		    !cpt_read_string(out + len, element, max - len, user_only, &added)) {
			added = min(strlen(UNREAD_MARK), max - len);
			memcpy(out + len, UNREAD_MARK, added);
		}
		len += added;
		if (!is_read)
			break;
	}
	*string = (struct cpt_span){ out, len };
	return true;
}
