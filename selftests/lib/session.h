/* SPDX-License-Identifier: GPL-2.0 */
/* Talking to the module. A session is a descriptor of its device or of its control file. */
#ifndef SELFTESTS_SESSION_H
#define SELFTESTS_SESSION_H

#include "verdict.h"

#define DEVICE		"/dev/cputrace"
#define DEBUGFS		"/sys/kernel/debug/cputrace/"
#define PARAMETERS	"/sys/module/cputrace/parameters/"

int open_private(void);
int open_shared(void);

/* One write. Returns 0 or an errno. */
int try_write(int session, const void *bytes, size_t length);
int try_command(int session, const char *text);
__printf(2, 3) void command(int session, const char *format, ...);
/* A private session that has taken these commands. */
__printf(1, 2) int session_with(const char *format, ...);
/* The reply to a command that must succeed; see read_all() for how long it lasts. */
const char *ask(int session, const char *text);
const char *reply(int session);

/*
 * Whether the line is refused with that errno (0: any) and a reply of the right
 * shape, whose reason, in lower case, matches the pattern. If not, says why.
 */
bool refused(int session, const char *line, int err, const char *pattern);
/* After refused(): the rest of the command from the caret on. */
const char *at_caret(void);

long long used_bytes(void);
/* The memory in use, once the work that frees memory has had time to finish. */
long long settled_bytes(void);
void set_max_mb(long long mb);
/* Lowers max_mb and adds keyed events to a new session until none fits. */
int use_up_memory(void);

#endif
