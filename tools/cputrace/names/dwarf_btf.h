/* SPDX-License-Identifier: GPL-2.0 */
/* A program's types as BTF, so that its members are found as the kernel's are. */
#ifndef CPUTRACE_NAMES_DWARF_BTF_H
#define CPUTRACE_NAMES_DWARF_BTF_H

#include "arguments.h"
#include "lang/spec.h"
#include "types.h"

/*
 * Fills @types, which starts zeroed, with what @spec needs: the type of @start, the structures
 * that its steps enter, and the types that its casts name near the function of @arguments.
 * Gives the type of what is passed for @start; for NULL, a pointer to void.
 */
struct kernel_type dwarf_btf_make(struct kernel_types *types, struct dwarf_file *file,
				  const struct cpt_spec *spec, struct arguments *arguments,
				  struct argument *start);

#endif
