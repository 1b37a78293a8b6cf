/* SPDX-License-Identifier: GPL-2.0 */
/* Child processes. Each dies with the test that made it. */
#ifndef SELFTESTS_CHILD_H
#define SELFTESTS_CHILD_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* As fork(). The child ends with _exit(). */
pid_t fork_child(void);
/* A child that stands still until resume(), so that it can be made a target first. */
pid_t fork_held(void);
/* In a child: stands still. In its parent: waits for that, and lets it go on. */
void hold(void);
void await_hold(pid_t child);
void resume(pid_t child);

/* Fails unless the child exits with 0. */
void reap(pid_t child);
/* The same, but returns false while it still runs. */
bool try_reap(pid_t child);
void kill_child(pid_t child);

/* Makes and reaps so many children that exit at once. */
void fork_storm(int count);
/* Spins on that CPU under that name until killed. */
pid_t start_hog(int cpu, const char *name);
/* As fork_child(), with a chosen id. */
pid_t fork_with_pid(pid_t pid);

/* Runs a program from PATH and returns all that it printed. It must succeed. */
const char *run_program(const char *const argv[]);

void set_comm(const char *name);
/* Zeroed memory that children share. */
void *shared_memory(size_t size);

#endif
