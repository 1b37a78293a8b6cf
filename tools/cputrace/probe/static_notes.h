/* SPDX-License-Identifier: GPL-2.0 */
/* The sites of static probes that an ELF file declares in .note.stapsdt. */
#ifndef CPUTRACE_PROBE_STATIC_NOTES_H
#define CPUTRACE_PROBE_STATIC_NOTES_H

#include "symbol/elf_file.h"

/**
 * struct static_site - one place in the code where a static probe fires
 * @provider: like the other strings, it lasts until the file is closed
 * @name: of the probe
 * @operands: in the assembler's syntax, separated by blanks
 * @address: virtual
 * @offset: in the file
 * @semaphore: the offset of the counter that the program tests before it comes here; or 0
 * @semaphore_is_mapped_twice: an earlier writable segment maps that page of the file too
 * @unfit: why it cannot be probed; or NULL
 */
struct static_site {
	const char *provider, *name, *operands;
	uint64_t address, offset, semaphore;
	bool semaphore_is_mapped_twice;
	const char *unfit;
};

/* Gives an array to be freed, sorted by provider, name and operands, with each site once. */
struct static_site *static_sites_read(const struct elf_file *file, size_t *count);

#endif
