/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a binary: among the target's mappings, else in $PATH, else on the loader's search path. */
#ifndef CPUTRACE_PROBE_LOCATE_H
#define CPUTRACE_PROBE_LOCATE_H

#include <stdbool.h>
#include <sys/types.h>

/**
 * struct locate_target - the task whose binaries are wanted
 * @pid: a task that is running already
 * @program: or one that is about to be started, as it was typed
 *
 * All zeros is no task in particular. @program is borrowed.
 */
struct locate_target {
	pid_t pid;
	const char *program;
};

/*
 * @binary is a path, a program, or a library as "libc", "libc.so.6" or "c".
 * Returns an absolute path to it, to be freed; or NULL.
 */
char *user_binary_locate(const char *binary, const struct locate_target *target);

#endif
