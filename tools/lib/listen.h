/* SPDX-License-Identifier: GPL-2.0 */
/* The thread that answers `cputrace tell`. Lock order: its own, the server's, the registry's. */
#ifndef LIBCPUTRACE_LISTEN_H
#define LIBCPUTRACE_LISTEN_H

#include "base.h"

void listen_before_fork(void);
void listen_after_fork(bool in_child);
/* In the child of a process that listened, starts listening too. Otherwise does nothing. */
void listen_resume(void);

#endif
