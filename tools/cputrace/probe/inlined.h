/* SPDX-License-Identifier: GPL-2.0 */
/* Calls that no probe on a function sees, because the compiler put its code in their place. */
#ifndef CPUTRACE_PROBE_INLINED_H
#define CPUTRACE_PROBE_INLINED_H

#include "symbol/elf_file.h"

/*
 * How many calls of the function at @offset were inlined in its own unit, which is
 * all that can be searched at once. 0 without DWARF. @file is installed at @path.
 */
unsigned int count_inlined_calls(const struct elf_file *file, const char *path, uint64_t offset);

#endif
