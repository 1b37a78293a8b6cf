/* SPDX-License-Identifier: GPL-2.0 */
/* What a client may ask for. protocol.h has the grammar. */
#ifndef LIBCPUTRACE_REQUEST_H
#define LIBCPUTRACE_REQUEST_H

#include "session.h"

struct reply {
	char heading[192];	/* its first line */
	char *body;		/* to free(), or NULL */
	size_t body_length;
	bool held;		/* the client will say whether the reset is to stand */
	pid_t reset_in;		/* the process whose figures the dump zeroed, or 0 */
	struct session_snapshot snapshot;	/* what the body shows */
};

/* Carries out @line, which it cuts up in place. */
void request_serve(char *line, struct reply *reply);
void request_refuse(struct reply *reply, const char *reason);
/* Puts back what the reply's dump zeroed, if anything. */
void reply_roll_back(struct reply *reply);
void reply_release(struct reply *reply);

#endif
