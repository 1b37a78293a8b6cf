/* SPDX-License-Identifier: GPL-2.0 */
/* What a client may ask for. protocol.h has the grammar. */
#ifndef LIBCPUTRACE_REQUEST_H
#define LIBCPUTRACE_REQUEST_H

#include "base.h"

struct reply {
	char heading[192];	/* its first line */
	char *body;		/* to free(), or NULL */
	size_t body_length;
};

/* Carries out @line, which it cuts up in place. */
void request_serve(char *line, struct reply *reply);
void request_refuse(struct reply *reply, const char *reason);

#endif
