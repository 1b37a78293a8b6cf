/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel knows of one trace event. */
#ifndef CPT_TRACE_EVENT_H
#define CPT_TRACE_EVENT_H

#include "../value/source_caps.h"

/* Starts zeroed. */
struct cpt_trace_event {
	struct trace_event_file *file;	/* pinned; NULL if there is no record to be had */
	unsigned int id;
	bool is_tracepoint, is_syscall, is_uprobe, has_perf;
	struct tracepoint *builtin;	/* NULL for a module's */
	int syscall_number;
	bool is_syscall_exit;
};

int cpt_trace_event_find(struct cpt_trace_event *event, const char *system, const char *name);
int cpt_trace_event_describe(const struct cpt_trace_event *event, struct cpt_source_caps *caps);
void cpt_trace_event_put(struct cpt_trace_event *event);

#endif
