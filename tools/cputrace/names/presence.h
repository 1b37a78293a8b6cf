/* SPDX-License-Identifier: GPL-2.0 */
/* Whether the running kernel has a source, for files that offer alternatives. */
#ifndef CPUTRACE_NAMES_PRESENCE_H
#define CPUTRACE_NAMES_PRESENCE_H

#include <stdbool.h>

/*
 * Whether a source of @command is a tracepoint or a kernel function that is surely missing.
 * False if that cannot be told, as for a glob, a program's function, or without root.
 */
bool kernel_lacks_source_of(const char *command);

#endif
