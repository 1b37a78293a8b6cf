/* SPDX-License-Identifier: GPL-2.0 */
/* Finds inlined calls, which a probe on the function's own code does not see. */
#ifndef CPUTRACE_PROBE_INLINED_H
#define CPUTRACE_PROBE_INLINED_H

#include "symbol/elf_file.h"

/*
 * How many calls of the function at @offset were inlined in its own unit, which is
 * all that can be searched at once. 0 without DWARF. @file is installed at @path.
 */
unsigned int count_inlined_calls(const struct elf_file *file, const char *path, uint64_t offset);

#endif
