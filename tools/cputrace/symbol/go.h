/* SPDX-License-Identifier: GPL-2.0 */
/* The names in the table that Go's runtime keeps for its own stack traces, even when stripped. */
#ifndef CPUTRACE_SYMBOL_GO_H
#define CPUTRACE_SYMBOL_GO_H

#include "elf_file.h"

/* Adds the functions of a 64-bit program from Go 1.18 or later, at their virtual addresses. */
void go_read_symbols(const struct elf_file *file, struct symbol_table *table);

#endif
