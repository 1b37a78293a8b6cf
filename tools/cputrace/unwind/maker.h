/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the unwind table of an ELF file, in the form of lang/unwind_table.h. */
#ifndef CPUTRACE_UNWIND_MAKER_H
#define CPUTRACE_UNWIND_MAKER_H

#include <gelf.h>

#include "lang/unwind_table.h"

/*
 * Gives the bytes, to be freed; or NULL unless the file is for x86-64 or arm64. A file without
 * call-frame information gets a table without rows.
 */
void *unwind_table_make(struct Elf *elf, bool is_vdso, size_t *size);

#endif
