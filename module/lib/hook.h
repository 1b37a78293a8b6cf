/* SPDX-License-Identifier: GPL-2.0 */
/* Probes on the kernel's own tracepoints, attached while someone needs them. */
#ifndef CPT_HOOK_H
#define CPT_HOOK_H

#include "../lang/lex.h"
#include "compat.h"

/*
 * The order of the probes on one tracepoint. Targets are brought up to date
 * before a hit is counted. Perf's probe, at the default priority, runs before the
 * direct tap that looks for its drops. Scopes see an end before the task's exit.
 */
#define CPT_PRIORITY_BEFORE	(TRACEPOINT_DEFAULT_PRIO + 10)
#define CPT_PRIORITY_SOURCE	(TRACEPOINT_DEFAULT_PRIO - 5)
#define CPT_PRIORITY_AFTER	(TRACEPOINT_DEFAULT_PRIO - 9)

/**
 * struct cpt_hook - a static, reference-counted probe. Define one with CPT_HOOK()
 * @name: of the tracepoint
 * @probe: gets NULL as its data
 * @priority: one of CPT_PRIORITY_*
 * @users: under the lock in hook.c
 * @tracepoint: found at the first use, under that lock
 */
struct cpt_hook {
	const char *name;
	void *probe;
	int priority;
	unsigned int users;
	struct tracepoint *tracepoint;
};

/* The compiler checks @function against the tracepoint's prototype. */
#define CPT_HOOK(point, function, order) {						\
	.name = #point,									\
	.probe = (function),								\
	.priority = (order) + 0 * sizeof((check_trace_callback_type_##point(function), 0)),	\
}

struct tracepoint *cpt_builtin_tracepoint(const char *name);
int cpt_hooks_get(struct cpt_hook *hooks, unsigned int count, struct cpt_error *error);
void cpt_hooks_put(struct cpt_hook *hooks, unsigned int count);

#endif
