/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says about living processes. One that has gone is passed over in silence. */
#ifndef CPUTRACE_PROFILE_PROCFS_H
#define CPUTRACE_PROFILE_PROCFS_H

#include <sys/types.h>

#include "symbol/change.h"

void procfs_each_process(void (*visit)(pid_t pid, void *context), void *context);
/* The process that a thread belongs to; or 0. */
pid_t procfs_process_of(pid_t tid);
/* Gives the name and the executable mappings, as changes of time 0. */
void procfs_read_process(pid_t pid, change_handler *take, void *context);

/*
 * Both see files as the process does, inside its container, and return a descriptor or -1. The map
 * of a process that has gone is sought outside.
 */
int procfs_open_mapped(const struct change *mapping, const char *path);
int procfs_open_jit_map(pid_t pid);

#endif
