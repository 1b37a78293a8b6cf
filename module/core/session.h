/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session: named events, and the commands that act on them. Each call is
 * applied whole or not at all, and those on one session take turns,
 * except while they attach or detach many events.
 */
#ifndef CPT_SESSION_H
#define CPT_SESSION_H

#include "../lang/request.h"
#include "../lib/strbuf.h"
#include "../sink/log.h"
#include "../sink/snapshot.h"

struct cpt_session;
struct cpt_held_reset;

/**
 * struct cpt_receipts - where a command tells what it changed; the caller's, for one call
 * @out: gets the lines that docs/files.md describes
 * @line: of the command in its write, from 1
 */
struct cpt_receipts {
	struct cpt_strbuf *out;
	unsigned int line;
};

/* Runs under the session's lock. */
typedef void (*cpt_printer)(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot);

struct cpt_session *cpt_session_new(void);
void cpt_session_close(struct cpt_session *session);
struct cpt_log *cpt_session_log(const struct cpt_session *session);

/* @receipts may be NULL. A command that has no memory for its receipts is not applied. */
int cpt_session_add(struct cpt_session *session, const struct cpt_request *request,
		    const struct cpt_receipts *receipts, struct cpt_error *error);

/* A glob without text stands for the whole session. */
int cpt_session_remove(struct cpt_session *session, struct cpt_span glob, struct cpt_error *error);
int cpt_session_run(struct cpt_session *session, struct cpt_span glob, bool run,
		    const struct cpt_receipts *receipts, struct cpt_error *error);
int cpt_session_reset(struct cpt_session *session, struct cpt_span glob, struct cpt_error *error);
int cpt_session_dump(struct cpt_session *session, const struct cpt_query *query, cpt_printer print,
		     struct cpt_strbuf *out, struct cpt_error *error);
int cpt_session_script(struct cpt_session *session, struct cpt_strbuf *out);

/*
 * "dump reset" in two steps, for a client that may yet fail to store the dump.
 * A reset that succeeds sets *@held, which must go to exactly one of the other two.
 */
int cpt_session_dump_held(struct cpt_session *session, const struct cpt_query *query,
			  cpt_printer print, struct cpt_strbuf *out, struct cpt_held_reset **held,
			  struct cpt_error *error);
int cpt_held_reset_commit(struct cpt_held_reset *held);
/* False if the reset has taken effect already. Never waits, and the session may be gone. */
bool cpt_held_reset_rollback(struct cpt_held_reset *held);

#endif
