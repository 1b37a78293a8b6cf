// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "memory.h"

void *must_have(void *allocated)
{
	if (!allocated) {
		print_error("out of memory");
		exit(EXIT_FAILURE);
	}
	return allocated;
}

void *must_grow(void *array, size_t count, size_t size)
{
	/* The capacity is always a power of two, so it is full at exactly those counts. */
	if (!array || !(count & (count - 1)))
		array = xreallocarray(array, count ? 2 * count : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}
