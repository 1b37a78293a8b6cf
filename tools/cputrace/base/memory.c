// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util.h"

void *must_have(void *allocated)
{
	/* Not print_error(), which allocates. */
	if (!allocated) {
		fputs("cputrace: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocated;
}

void *xmalloc(size_t size)
{
	return must_have(malloc(size ?: 1));
}

void *xcalloc(size_t count, size_t size)
{
	return must_have(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return must_have(reallocarray(old, count ?: 1, size ?: 1));
}

void *must_grow(void *array, size_t count, size_t size)
{
	/* The capacity is always a power of two, so it is full at exactly those counts. */
	if (!array || !(count & (count - 1)))
		array = xreallocarray(array, count ? 2 * count : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}

void *xcopy(const void *bytes, size_t size)
{
	return memcpy(xmalloc(size), bytes, size);
}

char *xstrdup(const char *text)
{
	return must_have(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return must_have(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return must_have(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}
