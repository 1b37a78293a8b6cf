/* SPDX-License-Identifier: GPL-2.0 */
/* The operands of a static probe, from the assembler's syntax into that of operands=. */
#ifndef CPUTRACE_PROBE_STATIC_OPERANDS_H
#define CPUTRACE_PROBE_STATIC_OPERANDS_H

#include "static_notes.h"

/*
 * Gives the operands of @site, to be freed, with a "?" for each that has no plain form.
 * @debug is the separate debug file of @file, or all zeros.
 */
char *static_operands_plain(const struct static_site *site, const struct elf_file *file,
			    const struct elf_file *debug);

#endif
