// SPDX-License-Identifier: GPL-2.0
/* Finding a trace event, and describing its fields. */
#include <linux/slab.h>
#include <linux/trace_events.h>
#include <trace/syscall.h>

#include "../lang/bounds.h"
#include "../lang/type.h"
#include "../lib/hook.h"
#include "modules.h"
#include "trace_event.h"

static void classify(struct cpt_trace_event *event, const char *system, const char *name)
{
	const struct trace_event_call *call = event->file->event_call;

	event->id = call->event.type;
	event->is_uprobe = call->flags & TRACE_EVENT_FL_UPROBE;
#ifdef CONFIG_PERF_EVENTS
	event->has_perf = !(call->flags & TRACE_EVENT_FL_TRACEPOINT) || call->class->perf_probe;
#endif
	if (call->flags & TRACE_EVENT_FL_TRACEPOINT) {
		/* A synthetic event has a tracepoint too, which can be deleted under a probe. */
		if (!event->is_tracepoint && cpt_builtin_tracepoint(name) == call->tp) {
			event->builtin = call->tp;
			event->is_tracepoint = true;
		}
	} else if (!(call->flags & TRACE_EVENT_FL_DYNAMIC) && !strcmp(system, "syscalls")) {
		const struct syscall_metadata *syscall = call->data;

		event->is_syscall = true;
		event->syscall_number = syscall->syscall_nr;
		event->is_syscall_exit = call == syscall->exit_event;
	}
}

/* A module whose init fails is freed despite a pin, so events are pinned only in live modules. */
static int find_with_system(struct cpt_trace_event *event, const char *system, const char *name,
			    const struct module *module)
{
	struct trace_event_file *file;

	if (module && module->state != MODULE_STATE_LIVE)
		return 0;
	file = trace_get_event_file(NULL, system, name);
	if (IS_ERR(file))
		return module ? 0 : -ENOENT;
	event->file = file;
	classify(event, system, name);

	/* A module has its events before the notifier has told us of it. */
	module = file->event_call->flags & TRACE_EVENT_FL_DYNAMIC ? NULL : file->event_call->module;
	if (module && module->state != MODULE_STATE_LIVE) {
		cpt_trace_event_put(event);
		event->is_tracepoint = true;
	}
	return 0;
}

/* An empty @system finds a tracepoint that may have no event. Gives -ENOENT or 0. */
int cpt_trace_event_find(struct cpt_trace_event *event, const char *system, const char *name)
{
	const struct module *module;
	int err = 0;

	mutex_lock(&cpt_modules_lock);
	module = cpt_module_with_tracepoint(system, name);
	event->is_tracepoint = module;
	if (*system) {
		err = find_with_system(event, system, name, module);
	} else if (!module) {
		event->builtin = cpt_builtin_tracepoint(name);
		event->is_tracepoint = event->builtin;
		err = event->builtin ? 0 : -ENOENT;
	}
	mutex_unlock(&cpt_modules_lock);
	return err;
}

void cpt_trace_event_put(struct cpt_trace_event *event)
{
	if (event->file)
		trace_put_event_file(event->file);
	*event = (struct cpt_trace_event){};
}

static void adapt_syscall_fields(const struct cpt_trace_event *event, struct cpt_source_caps *caps)
{
	const struct syscall_metadata *syscall = event->file->event_call->data;
	unsigned int nr_args = event->is_syscall_exit ? 1 : syscall->nb_args;

	/* First the call's number, then its arguments. Newer kernels add copies of strings. */
	for (unsigned int i = 0; i < caps->nr_fields && i <= nr_args; i++) {
		struct cpt_field *field = &caps->fields[i];

		cpt_narrow_syscall_argument(field->type, &field->size, &field->is_signed);
		field->home = i ? CPT_IN_ARGS : CPT_IN_PLACE;
		field->position = i ? i - 1 : event->syscall_number;
	}
	caps->user_pointers = true;
	caps->nr_args = event->is_syscall_exit ? 0 : nr_args;
	caps->retval = event->is_syscall_exit ? CPT_ARGS_IN_HIT : CPT_ARGS_NONE;
}

/* The task's saved registers hold the number and the result too, so no record is needed. */
static void adapt_raw_syscall_fields(struct cpt_source_caps *caps)
{
	for (unsigned int i = 0; i < caps->nr_fields; i++) {
		struct cpt_field *field = &caps->fields[i];

		if (!strcmp(field->name, "id"))
			field->home = CPT_IN_SYSCALL_NUMBER;
		else if (!strcmp(field->name, "ret"))
			field->home = CPT_IN_SYSCALL_RESULT;
	}
}

static bool is_about_a_request(const struct cpt_trace_event *event)
{
	return event->builtin && cpt_event_has_request(event->builtin->name);
}

/*
 * The block layer's records do not tell one request from another: a flush has no sector,
 * and two reads may have the same. The events' first argument does, and becomes "rq".
 */
static void adapt_request_fields(struct cpt_source_caps *caps)
{
	for (unsigned int i = 0; i < caps->nr_fields; i++)
		if (!strcmp(caps->fields[i].name, "dev"))
			caps->fields[i].home = CPT_IN_RECORD_OR_REQUEST;
	caps->fields[caps->nr_fields++] = (struct cpt_field){
		"rq", "struct request *", CPT_IN_ARGS, 0, sizeof(void *),
	};
	caps->has_request = true;
}

/* The caller frees caps->fields. */
int cpt_trace_event_describe(const struct cpt_trace_event *event, struct cpt_source_caps *caps)
{
	const struct cpt_kernel_field *field;
	const struct list_head *fields;
	unsigned int count = 0;

	caps->event_id = event->id;
	caps->args = CPT_ARGS_IN_HIT;
	caps->nr_args = event->is_tracepoint ? CPT_ARGS_MAX : 0;
	caps->has_period = event->is_tracepoint;
	caps->period_needs_record = true;
	caps->user_pointers = event->is_uprobe;
	if (!event->file)
		return 0;

	/* The list is in reverse, and stays as it is while the event is pinned. */
	fields = trace_get_fields(event->file->event_call);
	list_for_each_entry(field, fields, link)
		count++;
	caps->fields = kcalloc(count + is_about_a_request(event), sizeof(*caps->fields),
			       GFP_KERNEL);
	if (!caps->fields)
		return -ENOMEM;
	caps->nr_fields = count;
	list_for_each_entry(field, fields, link)
		caps->fields[--count] = (struct cpt_field){
			field->name, field->type, CPT_IN_RECORD, field->offset, field->size,
			field->is_signed,
		};

	if (event->is_syscall)
		adapt_syscall_fields(event, caps);
	else if (event->builtin && !strcmp(event->file->event_call->class->system, "raw_syscalls"))
		adapt_raw_syscall_fields(caps);
	else if (is_about_a_request(event))
		adapt_request_fields(caps);
	return 0;
}
