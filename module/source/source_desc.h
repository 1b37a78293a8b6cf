/* SPDX-License-Identifier: GPL-2.0 */
/* A SOURCE as it was typed, looked up but not yet attached. Lasts for one command. */
#ifndef CPT_SOURCE_DESC_H
#define CPT_SOURCE_DESC_H

#include "../lang/request.h"
#include "function.h"
#include "task_state.h"
#include "trace_event.h"
#include "tracefs.h"

enum cpt_source_kind {
	CPT_SOURCE_EVENT,	/* a tracepoint, a system call or a probe event */
	CPT_SOURCE_KPROBE,
	CPT_SOURCE_UPROBE,
	CPT_SOURCE_SAMPLE,
	CPT_SOURCE_TASK_STATE,
};

struct cpt_source_desc {
	enum cpt_source_kind kind;
	const char *at;			/* in the command */
	char *label;			/* how output spells it */
	char *words;			/* what system and name point into */
	const char *system, *name;
	bool is_guess;			/* a bare word that was nothing else */
	bool is_anchor;
	enum cpt_mode mode;		/* that all its hits have, if any */
	struct cpt_source_caps caps;

	struct cpt_trace_event event;
	struct cpt_function_args function;
	const struct cpt_sample_kind *sample;
	enum cpt_task_state state;
};

/* The one or two sources of a request. Starts zeroed; free it even after a failure. */
struct cpt_source_descs {
	struct cpt_source_desc sides[2];
	bool is_pair;			/* else a scope's end is part of its begin's source */
};

int cpt_expand_source(struct cpt_name_list *matches, struct cpt_span text, struct cpt_error *error);
int cpt_source_descs_find(struct cpt_source_descs *descs, const struct cpt_request *request,
			  struct cpt_span begin, struct cpt_error *error);
void cpt_source_descs_free(struct cpt_source_descs *descs);

#endif
