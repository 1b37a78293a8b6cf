/* SPDX-License-Identifier: GPL-2.0 */
/* A task entering a state, on the fanout, and leaving it, on the second. Hits have a subject. */
#ifndef CPT_TASK_STATE_H
#define CPT_TASK_STATE_H

#include "source.h"

enum cpt_task_state {
	CPT_STATE_RUNQ,
	CPT_STATE_OFFCPU,
	CPT_STATE_ONCPU,
	CPT_NR_TASK_STATES
};

int cpt_task_state_named(const char *name);
struct cpt_source *cpt_task_state_get(enum cpt_task_state state, struct cpt_error *error);

#endif
