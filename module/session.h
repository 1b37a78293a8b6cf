/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session: named events, and the commands that act on them. Each call is
 * applied whole or not at all, and those on one session take turns.
 */
#ifndef CPT_SESSION_H
#define CPT_SESSION_H

#include "request.h"
#include "snapshot.h"
#include "strbuf.h"

struct cpt_session;

/* Runs under the session's lock. */
typedef void (*cpt_printer)(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot);

struct cpt_session *cpt_session_new(void);
void cpt_session_close(struct cpt_session *session);

int cpt_session_add(struct cpt_session *session, const struct cpt_request *request,
		    struct cpt_error *error);

/* A glob without text stands for the whole session. */
int cpt_session_remove(struct cpt_session *session, struct cpt_span glob, struct cpt_error *error);
int cpt_session_run(struct cpt_session *session, struct cpt_span glob, bool run,
		    struct cpt_error *error);
int cpt_session_reset(struct cpt_session *session, struct cpt_span glob, struct cpt_error *error);
int cpt_session_dump(struct cpt_session *session, const struct cpt_query *query, cpt_printer print,
		     struct cpt_strbuf *out, struct cpt_error *error);
int cpt_session_script(struct cpt_session *session, struct cpt_strbuf *out);

#endif
