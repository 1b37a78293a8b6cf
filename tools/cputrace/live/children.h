/* SPDX-License-Identifier: GPL-2.0 */
/* The children that a process already has, which -p does not count. */
#ifndef CPUTRACE_LIVE_CHILDREN_H
#define CPUTRACE_LIVE_CHILDREN_H

/*
 * @pids is a list with commas. If those processes have living descendants that
 * the list lacks, this prints a warning with their names and the cure, and returns
 * the warning's first line, unescaped and to be freed. Otherwise it returns NULL.
 */
char *warn_of_children(const char *pids);

#endif
