/* SPDX-License-Identifier: GPL-2.0 */
/* The client of a program that uses libcputrace. lib/protocol.h describes the exchange. */
#ifndef CPUTRACE_TELL_CLIENT_H
#define CPUTRACE_TELL_CLIENT_H

#include <sys/types.h>

#include "base/util.h"

/*
 * Sends @line, which ends with a newline, and adds the reply to @body. Returns 0,
 * or -1 after a message.
 *
 * With @held, the program is asked to wait for tell_commit() or tell_rollback(),
 * one of which must follow a success. *@held is the connection for them, or -1 if
 * the program's library is too old to wait.
 */
int tell_program(pid_t pid, const char *line, uint64_t timeout_ns, struct buffer *body, int *held);
void tell_commit(int held);
/* Says so if the program has its figures back. False if only the caller has them now. */
bool tell_rollback(int held);

#endif
