/* SPDX-License-Identifier: GPL-2.0 */
/* .gnu_debugdata, in which Fedora and RHEL keep the symbols that stripping would lose. */
#ifndef CPUTRACE_SYMBOL_DEBUGDATA_H
#define CPUTRACE_SYMBOL_DEBUGDATA_H

#include "elf_file.h"

/* Adds the symbols of the compressed ELF file in that section, at their virtual addresses. */
void debugdata_read_symbols(const struct elf_file *file, struct symbol_table *table);

#endif
