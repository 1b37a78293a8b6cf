/* SPDX-License-Identifier: GPL-2.0 */
/* The socket for `cputrace tell`, and its clients. listen.c runs it in a thread. */
#ifndef LIBCPUTRACE_SERVER_H
#define LIBCPUTRACE_SERVER_H

#include "base.h"

/* Returns 0 or -errno. */
int server_open(void);
/* Serves until server_interrupt(), or until the program closes the socket behind its back. */
void server_run(void);
/* False if the socket is gone, so that server_run() may be asleep for good. */
bool server_interrupt(void);
/* Not while server_run() is running. */
void server_close(void);

/* These lock the set of descriptors across a fork, so that the child can close them. */
void server_freeze(void);
void server_thaw(void);

#endif
