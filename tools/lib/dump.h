/* SPDX-License-Identifier: GPL-2.0 */
/* A dump whose reset can be rolled back, if the client fails to receive it. */
#ifndef LIBCPUTRACE_DUMP_H
#define LIBCPUTRACE_DUMP_H

#include "session.h"

/*
 * cputrace_dump_string(), which on success also fills @snapshot. Give that to
 * session_release(), after session_restore() if a reset is to be taken back.
 */
char *dump_to_string(struct session_snapshot *snapshot, unsigned int format, const char *scopes,
		     const char *counter);

#endif
