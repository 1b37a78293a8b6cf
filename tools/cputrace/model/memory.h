/* SPDX-License-Identifier: GPL-2.0 */
/* Like util.h's allocators, these end the program when memory runs out. */
#ifndef CPUTRACE_MODEL_MEMORY_H
#define CPUTRACE_MODEL_MEMORY_H

#include "util.h"

/* For what a library allocated. */
void *must_have(void *allocated) __attribute__((returns_nonnull));
/*
 * Makes room for element number @count, zeroed, in an array that has only ever
 * grown through this function, so no capacity needs to be kept beside it.
 */
void *must_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
