/* SPDX-License-Identifier: GPL-2.0 */
/* Making the events of one command, which can take long, before they are in any session. */
#ifndef CPT_ADDITION_H
#define CPT_ADDITION_H

#include "../source/function_set.h"
#include "event.h"
#include "inside.h"

/**
 * struct cpt_addition - belongs to the task that runs the command
 * @request: the command
 * @tracepoints: that its source matches, if it is a glob over those
 * @functions: likewise
 * @finder: the session fills in its list of events and its lock
 * @count: the most events that it adds
 * @is_set: they are in a set
 * @events: those that were made: stopped, and without names
 * @skipped: "FUNCTION: REASON" and a NUL for each match that was left out
 */
struct cpt_addition {
	const struct cpt_request *request;
	struct cpt_name_list tracepoints;
	struct cpt_function_set functions;
	struct cpt_inside_finder finder;
	unsigned int count;
	bool is_set;
	struct list_head events;
	struct cpt_strbuf skipped;
};

struct cpt_addition *cpt_addition_new(const struct cpt_request *request, struct cpt_error *error);
int cpt_addition_make(struct cpt_addition *addition, struct cpt_log *log, struct cpt_set *latest,
		      struct cpt_error *error);
void cpt_addition_free(struct cpt_addition *addition);

void cpt_explain_memory(const struct cpt_addition *addition, struct cpt_error *error);

#endif
