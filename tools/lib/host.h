/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the library's I/O from disturbing the host program's signals, cancellation and errno. */
#ifndef LIBCPUTRACE_HOST_H
#define LIBCPUTRACE_HOST_H

#include <signal.h>

#include "base.h"

struct host_state {
	sigset_t blocked, pending;
	int cancel_state;
	int saved_errno;
};

/* In between, a failed write raises no signal and the thread cannot be cancelled; errno is kept. */
void host_protect(struct host_state *state);
void host_restore(const struct host_state *state);

/* One line on standard error. Returns @error, a negative errno value. */
int host_warn(int error, const char *format, ...) PRINTF_LIKE(2, 3);
/* strerror(), but safe in any thread. */
const char *error_text(int number);
/* NULL if it is unset or empty, or if the program is set-id. */
const char *host_setting(const char *variable);

#endif
