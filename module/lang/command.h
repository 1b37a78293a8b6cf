/* SPDX-License-Identifier: GPL-2.0 */
/* The grammar of a command. Builds in user space too. */
#ifndef CPT_COMMAND_H
#define CPT_COMMAND_H

#include "record.h"
#include "request.h"

enum cpt_verb {
	CPT_VERB_NONE,		/* a blank line or a comment */
	CPT_VERB_ADD,		/* count, scope, log */
	CPT_VERB_REMOVE,
	CPT_VERB_START,
	CPT_VERB_STOP,
	CPT_VERB_RESET,
	CPT_VERB_DUMP,
	CPT_VERB_SESSION,
};

/* The word after "session". */
enum cpt_session_word {
	CPT_SESSION_SHARED,
	CPT_SESSION_PRIVATE,
	CPT_SESSION_RECEIPTS,
	CPT_SESSION_HOLD,
	CPT_SESSION_COMMIT,
	CPT_SESSION_ROLLBACK,
	CPT_SESSION_LOG,
};

/**
 * struct cpt_command - one parsed line; it points into that line, and lasts no longer
 * @verb: says which of the others is filled in
 * @session_word: for "session"
 * @log_format: for "session log"
 * @query: for the commands that choose events
 * @request: for "count", "scope" and "log"
 */
struct cpt_command {
	enum cpt_verb verb;
	enum cpt_session_word session_word;
	enum cpt_log_format log_format;
	struct cpt_query query;
	struct cpt_request request;
};

struct cpt_span cpt_take_line(struct cpt_span *rest);
int cpt_command_parse(struct cpt_command *command, struct cpt_span line, struct cpt_error *error);

#endif
