/* SPDX-License-Identifier: GPL-2.0 */
/* A SOURCE as it was typed, looked up but not yet attached. Lasts for one command. */
#ifndef CPT_SOURCE_DESC_H
#define CPT_SOURCE_DESC_H

#include "../lang/request.h"
#include "function.h"
#include "task_state.h"
#include "trace_event.h"
#include "tracefs.h"

enum cpt_place_kind {
	CPT_PLACE_EVENT,	/* a tracepoint, a system call or a probe event */
	CPT_PLACE_KPROBE,
	CPT_PLACE_UPROBE,
	CPT_PLACE_SAMPLE,
	CPT_PLACE_TASK_STATE,
};

struct cpt_place {
	enum cpt_place_kind kind;
	const char *at;			/* in the command */
	char *label;			/* how output spells it */
	char *words;			/* what system and name point into */
	const char *system, *name;
	bool is_guess;			/* a bare word that was nothing else */
	bool is_anchor;
	enum cpt_mode mode;		/* that all its hits have, if any */
	struct cpt_origin origin;

	struct cpt_trace_event event;
	struct cpt_function_args function;
	const struct cpt_sample_kind *sample;
	enum cpt_task_state state;
};

/* The one or two places of a request. Starts zeroed; free it even after a failure. */
struct cpt_places {
	struct cpt_place sides[2];
	bool is_pair;			/* else a scope's end is part of its begin's source */
};

int cpt_expand_source(struct cpt_listing *matches, struct cpt_span text, struct cpt_error *error);
int cpt_places_find(struct cpt_places *places, const struct cpt_request *request,
		    struct cpt_span begin, struct cpt_error *error);
void cpt_places_free(struct cpt_places *places);

#endif
