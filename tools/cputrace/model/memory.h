/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program, with a message, when memory runs out. */
#ifndef CPUTRACE_MODEL_MEMORY_H
#define CPUTRACE_MODEL_MEMORY_H

#include <stddef.h>

void *must_have(void *allocated) __attribute__((returns_nonnull));
void *must_calloc(size_t count, size_t size) __attribute__((returns_nonnull));
char *must_strdup(const char *text) __attribute__((returns_nonnull));
char *must_printf(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));
/*
 * Makes room for element number @count, zeroed, in an array that has only ever
 * grown through this function, so no capacity needs to be kept beside it.
 */
void *must_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
