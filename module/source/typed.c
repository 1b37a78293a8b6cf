// SPDX-License-Identifier: GPL-2.0
/*
 * The typed tap, whose hits carry both a built-in tracepoint's arguments and its record.
 * A raw probe with the tracepoint's true prototype builds that record without perf. The
 * second fanout counts the hits whose record found no room.
 */
#include "../lib/hook.h"
#include "../lib/memory.h"
#include "tap.h"
#include "typed_probes.h"

struct tap {
	struct cpt_source source;
	struct tracepoint *tracepoint;
	void *probe;
};

static bool is_same_field(const struct trace_event_fields *ours,
			  const struct trace_event_fields *theirs)
{
	return !strcmp(ours->type, theirs->type) && !strcmp(ours->name, theirs->name) &&
	       ours->size == theirs->size && ours->align == theirs->align &&
	       !ours->is_signed == !theirs->is_signed;
}

/*
 * A module loads into any kernel with the same ABI, whose events may differ from those in
 * the headers. The kernel places each field by the size and alignment of those before.
 */
static bool has_same_layout(const struct cpt_typed_class *class, const struct cpt_source_desc *desc)
{
	const struct trace_event_fields *theirs = desc->event.file->event_call->class->fields_array;
	const struct trace_event_fields *ours = class->fields;

	if (ours->type && desc->caps.nr_fields &&
	    desc->caps.fields[0].position != ALIGN(sizeof(struct trace_entry), ours->align))
		return false;
	for (; ours->type && theirs->type; ours++, theirs++)
		if (!is_same_field(ours, theirs))
			return false;
	return !ours->type && !theirs->type;
}

static int check_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	const char *at = desc->request->word[CPT_OPT_TAP].text;
	const struct cpt_typed_class *class = NULL;

	if (desc->event.builtin && desc->event.file)
		class = cpt_typed_class_of(desc->name);
	if (!class)
		return cpt_refuse(error, -EOPNOTSUPP, at,
				  "%s has no typed tap on this kernel; drop tap=typed",
				  desc->label);
	if (!has_same_layout(class, desc))
		return cpt_refuse(error, -EOPNOTSUPP, at,
				  "%s has other fields than in the headers that the module was built with; rebuild it, or drop tap=typed",
				  desc->label);
	if (desc->caps.header_used)
		return cpt_refuse(error, -EINVAL, at,
				  "only the perf tap has common_flags and common_preempt_count; drop tap=typed");
	if (desc->caps.args_used > class->nr_args)
		return cpt_refuse(error, -EINVAL, desc->caps.args_used_at,
				  "%s has no argument after $arg%u", desc->label, class->nr_args);
	return 0;
}

static int attach_tap(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	struct tap *tap = container_of(source, struct tap, source);
	const struct cpt_source_desc *desc = data;

	/* Allocated at the first use, under the lock of sources, and kept until unloading. */
	if (!cpt_record_stack)
		cpt_record_stack = alloc_percpu_gfp(struct cpt_record_stack, CPT_GFP_MODEST);
	if (!cpt_record_stack)
		return -ENOMEM;
	source->counts_misses = true;
	tap->tracepoint = desc->event.builtin;
	tap->probe = cpt_typed_class_of(desc->name)->probe;
	return tracepoint_probe_register_prio(tap->tracepoint, tap->probe, source,
					      CPT_PRIORITY_SOURCE);
}

static void detach_tap(struct cpt_source *source)
{
	const struct tap *tap = container_of(source, struct tap, source);

	tracepoint_probe_unregister(tap->tracepoint, tap->probe, source);
}

static const struct cpt_source_ops tap_ops = {
	.size = sizeof(struct tap),
	.has_second_fanout = true,
	.attach = attach_tap,
	.detach = detach_tap,
};

static struct cpt_source *get_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	return cpt_source_get(&tap_ops, desc, error, "%s", desc->name);
}

const struct cpt_tap_ops cpt_typed_tap = { check_tap, get_tap };

void cpt_typed_tap_exit(void)
{
	free_percpu(cpt_record_stack);
}
