// SPDX-License-Identifier: GPL-2.0
/* Trace events, anchors and system calls as kinds of source: finding one, and choosing its tap. */
#include "tap.h"
#include "tracefs.h"

#define LIST_TAP(name) &cpt_##name##_tap,
static const struct cpt_tap_ops *const taps[] = { [CPT_TAP_AUTO] = NULL, CPT_TAPS(LIST_TAP) };

static bool is_identifier(const char *text)
{
	while (cpt_is_word(*text) || *text == '-')
		text++;
	return !*text;
}

/* Gives -ENOENT, without a message, if there is no such event and the command lacks "wait". */
static int describe_event(struct cpt_source_desc *desc, const char *system)
{
	struct cpt_trace_event *event = &desc->event;
	int err = cpt_trace_event_find(event, system, desc->name);

	if (err && cpt_request_has(desc->request, CPT_OPT_WAIT) && *desc->name &&
	    is_identifier(system) && is_identifier(desc->name)) {
		event->is_tracepoint = true;
		err = 0;
	}
	if (err)
		return err;
	desc->system = system;
	desc->knows_missed = event->is_tracepoint || event->is_syscall;
	/* A system call lies between the two modes, and perf counts it for either. */
	desc->mode = event->is_syscall ? CPT_MODE_ANY :
		     event->is_uprobe ? CPT_MODE_USER : CPT_MODE_KERNEL;
	return cpt_trace_event_describe(event, &desc->caps);
}

/* Takes over @words, which come from kasprintf() and may be NULL. */
static int set_words(struct cpt_source_desc *desc, char *words)
{
	kfree(desc->words);
	desc->words = words;
	desc->name = words;
	return words ? 0 : -ENOMEM;
}

/* Gives a bare name the system of the only event that has it, if there is one. */
static int add_system(struct cpt_source_desc *desc, struct cpt_error *error)
{
	struct cpt_name_list found = {};
	int err = cpt_list_events(&found, cpt_span_of("*"), cpt_span_of(desc->name), error);

	if (!err && found.count > 1)
		err = cpt_refuse(error, -EINVAL, desc->at,
				 "'%s' could be %s or %s; write it in full", desc->name,
				 found.names[0], found.names[1]);
	if (!err && found.count)
		err = cpt_source_desc_set_label(desc, kstrdup(found.names[0], GFP_KERNEL)) ?:
		      set_words(desc, kstrdup(found.names[0], GFP_KERNEL));
	if (!err && found.count)
		desc->system = strsep(&desc->name, ":");
	cpt_name_list_free(&found);
	return err;
}

static int find_event(struct cpt_source_desc *desc, struct cpt_error *error)
{
	int err;

	if (desc->is_whole_scope && !desc->system)
		return CPT_OTHER_KIND;
	if (desc->is_whole_scope)
		return cpt_refuse(error, -EINVAL, desc->at,
				  "a scope needs two tracepoints, as in BEGIN..END, or a function, syscalls:NAME, anchor:NAME, task:runq, task:offcpu or task:oncpu");
	err = (desc->system ? 0 : add_system(desc, error)) ?:
	      describe_event(desc, desc->system ?: "");
	if (err == -ENOENT && !desc->system)
		return CPT_OTHER_KIND;
	if (err == -ENOENT) {
		cpt_error_set(error, desc->at,
			      "unknown event '%s' (if its module comes later, add 'wait')",
			      desc->label);
		cpt_suggest_event(cpt_span_of(desc->label), error);
	}
	return err;
}

/* If tap=auto finds no tap, the error is that of the perf tap, which serves the most events. */
static int choose_tap(struct cpt_source_desc *desc, struct cpt_error *error)
{
	desc->tap = desc->request->tap;
	if (desc->tap != CPT_TAP_AUTO)
		return taps[desc->tap]->check(desc, error);
	for (;;) {
		int err = taps[++desc->tap]->check(desc, error);

		if (!err || desc->tap == ARRAY_SIZE(taps) - 1)
			return err;
		error->at = NULL;
		error->reason[0] = '\0';
	}
}

static struct cpt_source *get_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	return taps[desc->tap]->get(desc, error);
}

const struct cpt_source_kind cpt_event_kind = {
	.options = BIT(CPT_OPT_TAP) | BIT(CPT_OPT_WAIT),
	.find = find_event,
	.check = choose_tap,
	.get = get_tap,
};

/* An anchor is a pair of tracepoints that include/linux/cputrace.h makes. */
static int describe_anchor(struct cpt_source_desc *desc, const char *side, struct cpt_error *error)
{
	const char *name = desc->label + strlen("anchor:");
	int err = set_words(desc, kasprintf(GFP_KERNEL, "cputrace_%s_%s", side, name)) ?:
		  describe_event(desc, "");

	desc->caps.nr_args = 0;
	desc->caps.has_period = false;
	if (err == -ENOENT)
		cpt_error_set(error, desc->at,
			      "no such anchor '%s' in the kernel or a loaded module; add 'wait' if its module comes later",
			      name);
	return err;
}

static int find_anchor(struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (!desc->system || strcmp(desc->system, "anchor"))
		return CPT_OTHER_KIND;
	return describe_anchor(desc, "begin", error);
}

static int find_anchor_end(struct cpt_source_desc *end, const struct cpt_source_desc *begin,
			   struct cpt_error *error)
{
	return describe_anchor(end, "end", error);
}

const struct cpt_source_kind cpt_anchor_kind = {
	.options = BIT(CPT_OPT_TAP) | BIT(CPT_OPT_WAIT),
	.find = find_anchor,
	.find_end = find_anchor_end,
	.ends_apart = true,
	.check = choose_tap,
	.get = get_tap,
};

/* "scope syscalls:NAME" is the pair of that call's two events. */
static int describe_call(struct cpt_source_desc *desc, const char *side, struct cpt_error *error)
{
	const char *name = desc->label + strlen("syscalls:");
	int err = set_words(desc, kasprintf(GFP_KERNEL, "sys_%s_%s", side, name)) ?:
		  describe_event(desc, "syscalls");

	if (err == -ENOENT)
		cpt_error_set(error, desc->at,
			      "no such system call '%s'; 'cputrace list syscalls:sys_enter_*' shows their names",
			      name);
	return err;
}

static int find_call(struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (!desc->is_whole_scope || !cpt_names_system_call(cpt_span_of(desc->label)))
		return CPT_OTHER_KIND;
	return describe_call(desc, "enter", error);
}

static int find_call_end(struct cpt_source_desc *end, const struct cpt_source_desc *begin,
			 struct cpt_error *error)
{
	return describe_call(end, "exit", error);
}

const struct cpt_source_kind cpt_syscall_kind = {
	.options = BIT(CPT_OPT_TAP),
	.find = find_call,
	.find_end = find_call_end,
	.ends_apart = true,
	.check = choose_tap,
	.get = get_tap,
};
