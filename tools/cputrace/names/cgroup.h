/* SPDX-License-Identifier: GPL-2.0 */
/* The cgroup v2 hierarchy, as this process sees it. */
#ifndef CPUTRACE_NAMES_CGROUP_H
#define CPUTRACE_NAMES_CGROUP_H

#include <stdint.h>

/* Where it is mounted, or NULL. */
const char *cgroup_mount(void);
/* "/a/b", to be freed, for "a/b", "/a/b" or "/sys/fs/cgroup/a/b". */
char *cgroup_normal_path(const char *path);
/* Calls @visit with the id and the path of each cgroup. */
void cgroup_walk(void (*visit)(void *context, uint64_t id, const char *path), void *context);

#endif
