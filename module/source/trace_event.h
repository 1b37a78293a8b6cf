/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel knows of one trace event. */
#ifndef CPT_TRACE_EVENT_H
#define CPT_TRACE_EVENT_H

#include "../value/source_caps.h"

/**
 * struct cpt_trace_event - a trace event or a bare tracepoint, for the length of one command
 * @file: pins the event and its module; NULL if it has no record, or may not be pinned
 * @id: the event's number, as perf takes it
 * @is_tracepoint: a raw probe can be attached, now or when its module comes
 * @is_syscall: it is one of syscalls:*, with @syscall_number and @is_syscall_exit
 * @is_uprobe: it was made through uprobe_events
 * @has_perf: perf can deliver its record
 * @builtin: its tracepoint, unless that is a module's
 * @syscall_number: see @is_syscall
 * @is_syscall_exit: see @is_syscall
 */
struct cpt_trace_event {
	struct trace_event_file *file;
	unsigned int id;
	bool is_tracepoint, is_syscall, is_uprobe, has_perf;
	struct tracepoint *builtin;
	int syscall_number;
	bool is_syscall_exit;
};

int cpt_trace_event_find(struct cpt_trace_event *event, const char *system, const char *name);
int cpt_trace_event_describe(const struct cpt_trace_event *event, struct cpt_source_caps *caps);
void cpt_trace_event_put(struct cpt_trace_event *event);

#endif
