/* SPDX-License-Identifier: GPL-2.0 */
/* Reads /proc/kallsyms, a copy of it, or a System.map. */
#ifndef CPUTRACE_BASE_KALLSYMS_FILE_H
#define CPUTRACE_BASE_KALLSYMS_FILE_H

#include "util.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

/**
 * struct kallsyms_line - one symbol; its strings last only until the visitor returns
 * @address: 0 if the kernel hides it from the reader
 * @is_code: the symbol is in a text section, or weak
 * @name: with any suffix of the compiler's
 * @module: NULL for the kernel proper
 */
struct kallsyms_line {
	uint64_t address;
	bool is_code;
	const char *name, *module;
};

/* Calls @visit for each symbol, in the file's order. Returns 0, or -errno without a message. */
int kallsyms_file_read(const char *path, void (*visit)(const struct kallsyms_line *, void *),
		       void *context);

#endif
