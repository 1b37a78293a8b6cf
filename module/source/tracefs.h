/* SPDX-License-Identifier: GPL-2.0 */
/* Listing the names of trace events. These functions sleep, and take the locks of tracefs. */
#ifndef CPT_TRACEFS_H
#define CPT_TRACEFS_H

#include "../lang/lex.h"
#include "../lib/strbuf.h"

/**
 * struct cpt_name_list - names of trace events, which belong to the task that listed them
 * @names: each as system:name, sorted
 * @count: how many there are
 * @text: what @names point into
 *
 * Starts zeroed, and must be freed even after a failure.
 */
struct cpt_name_list {
	const char **names;
	unsigned int count;
	struct cpt_strbuf text;
};

int cpt_list_events(struct cpt_name_list *list, struct cpt_span system_glob,
		    struct cpt_span name_glob, struct cpt_error *error);
void cpt_name_list_free(struct cpt_name_list *list);
void cpt_suggest_event(struct cpt_span typed, struct cpt_error *error);

#endif
