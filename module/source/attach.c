// SPDX-License-Identifier: GPL-2.0
/* Choosing a tap for each source, and attaching it. */
#include "attach.h"
#include "perf.h"
#include "sample.h"
#include "syscall.h"
#include "tracepoint.h"

/* The options that describe a user function have a part for each side. */
static int check_function_options(const struct cpt_source_descs *descs,
				  const struct cpt_request *request, struct cpt_error *error)
{
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		const struct cpt_source_desc *desc = &descs->sides[side];
		const char *at_return = request->returns[side].text ?: request->jumps[side].text;
		const char *at = at_return ?: request->entries[side].text;

		if (request->is_go[side])
			at = request->word[CPT_OPT_ABI].text;
		if (at && (!desc->function.name || desc->kind != CPT_SOURCE_UPROBE))
			return cpt_refuse(error, -EINVAL, at,
					  "entries=, returns=, jumps= and abi= are for uprobe: and uretprobe:; in a pair, write BEGIN..END");
		if (at_return && desc->function.part == CPT_AT_ENTRY)
			return cpt_refuse(error, -EINVAL, at_return,
					  "returns= and jumps= are for a scope on a function, and for uretprobe:");
		if (at_return && !request->returns[side].text)
			return cpt_refuse(error, -EINVAL, at_return,
					  "jumps= needs returns=, which may be none");
		if (request->is_go[side] && desc->function.part != CPT_AT_ENTRY &&
		    (!at_return || request->jumps[side].text))
			return cpt_refuse(error, -EINVAL, at,
					  "the kernel's return probe kills Go programs; give returns=, and no jumps=");
	}
	return 0;
}

static int check_options(const struct cpt_source_desc *desc, const struct cpt_request *request,
			 struct cpt_error *error)
{
	const struct cpt_span *word = request->word;
	const char *rate = word[CPT_OPT_HZ].text ?: word[CPT_OPT_PERIOD].text;

	if (rate && desc->kind != CPT_SOURCE_SAMPLE)
		return cpt_refuse(error, -EINVAL, rate,
				  "hz= and period= are for sampled events such as cpu-clock; %s counts every hit",
				  desc->label);
	if (request->is_scope && desc->kind == CPT_SOURCE_SAMPLE)
		return cpt_refuse(error, -EINVAL, desc->at,
				  "a sample cannot begin or end a scope; counters= measures %s inside one",
				  desc->label);
	if (request->tap != CPT_TAP_AUTO && desc->kind != CPT_SOURCE_EVENT)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_TAP].text,
				  "tap= is for tracepoints, and %s is none", desc->label);
	if (word[CPT_OPT_WAIT].text && desc->kind != CPT_SOURCE_EVENT)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_WAIT].text,
				  "wait is for tracepoints and anchors, and %s is neither",
				  desc->label);
	/* A breakpoint in the middle of an instruction changes what any program does. */
	if (desc->kind == CPT_SOURCE_UPROBE && !request->may_rewrite_programs)
		return cpt_refuse(error, -EPERM, desc->at,
				  "uprobes rewrite programs, so both the opener and the caller need CAP_SYS_ADMIN; run as root");
	return 0;
}

/* Where the command asks for what only the perf tap has, or NULL. */
static const char *perf_needed_at(const struct cpt_source_desc *desc,
				  const struct cpt_request *request)
{
	if (desc->kind != CPT_SOURCE_EVENT)
		return NULL;
	if (desc->caps.record_used_at)
		return desc->caps.record_used_at;
	if (request->tap == CPT_TAP_PERF)
		return request->word[CPT_OPT_TAP].text;
	return desc->event.is_tracepoint || desc->event.is_syscall ? NULL : desc->at;
}

static int check_perf_tap(const struct cpt_source_desc *desc, const struct cpt_request *request,
			  const char *needed_at, struct cpt_error *error)
{
	if (!IS_ENABLED(CONFIG_PERF_EVENTS))
		return cpt_refuse(error, -EOPNOTSUPP, needed_at,
				  "this needs the perf tap, and so a kernel with CONFIG_PERF_EVENTS; $argN and task values work without");
	if (request->tap == CPT_TAP_DIRECT)
		return cpt_refuse(error, -EINVAL, needed_at,
				  "this needs the record, which only the perf tap has; drop tap=direct");
	if (cpt_request_has(request, CPT_OPT_WAIT))
		return cpt_refuse(error, -EINVAL, needed_at,
				  "this needs the perf tap, and wait works with the direct tap only; use $argN, or drop wait");
	if (desc->caps.args_used_at && !desc->event.is_syscall)
		return cpt_refuse(error, -EINVAL, desc->caps.args_used_at,
				  "one event cannot mix $argN, which the direct tap has, with record fields or tap=perf");
	if (!desc->event.file || !desc->event.has_perf)
		return cpt_refuse(error, -EOPNOTSUPP, needed_at,
				  "%s has no record that perf can deliver", desc->label);
	return 0;
}

/* Gives NULL for an event that has no direct tap. */
static struct cpt_source *get_direct_tap(const struct cpt_source_desc *desc,
					 struct cpt_error *error)
{
	const struct cpt_trace_event *event = &desc->event;
	const struct cpt_tracepoint_args args = {
		desc->system, desc->name, event->builtin, desc->caps.args_used,
	};

	if (IS_ENABLED(CONFIG_FTRACE_SYSCALLS) && event->is_syscall)
		return cpt_syscall_get(event->syscall_number, event->is_syscall_exit, error);
	return event->is_tracepoint ? cpt_tracepoint_get(&args, error) : NULL;
}

static enum cpt_record_kind record_kind(const struct cpt_trace_event *event)
{
	if (event->is_syscall)
		return event->is_syscall_exit ? CPT_RECORD_SYSCALL_EXIT : CPT_RECORD_SYSCALL_ENTER;
	return event->is_tracepoint ? CPT_RECORD_TRACEPOINT : CPT_RECORD_PROBE;
}

static struct cpt_source *get_tap(const struct cpt_source_desc *desc, bool by_perf,
				  struct cpt_error *error)
{
	struct cpt_perf_tap_args args = {
		.event_id = desc->event.id,
		.direct = get_direct_tap(desc, error),
		.kind = record_kind(&desc->event),
	};
	struct cpt_source *source;

	if (!IS_ENABLED(CONFIG_PERF_EVENTS) || !by_perf || IS_ERR(args.direct))
		return args.direct;
	source = cpt_perf_tap_get(&args, error);
	cpt_source_put(args.direct);
	return source;
}

static struct cpt_source *get_source(const struct cpt_source_desc *desc,
				     const struct cpt_request *request, const struct cpumask *cpus,
				     bool by_perf, struct cpt_error *error)
{
	switch (desc->kind) {
	case CPT_SOURCE_KPROBE:
		return cpt_kprobe_get(&desc->function, error);
	case CPT_SOURCE_UPROBE:
		return cpt_uprobe_get(&desc->function, error);
	case CPT_SOURCE_SAMPLE:
		return cpt_sample_get(desc->sample, request, cpus, error);
	case CPT_SOURCE_TASK_STATE:
		return cpt_task_state_get(desc->state, error);
	default:
		return get_tap(desc, by_perf, error);
	}
}

static bool knows_missed(const struct cpt_source_desc *desc)
{
	if (desc->kind == CPT_SOURCE_EVENT)
		return desc->event.is_tracepoint || desc->event.is_syscall;
	/* The kernel gives up on deeply nested returns, and keeps no count of that. */
	if (desc->kind == CPT_SOURCE_UPROBE)
		return desc->function.part != CPT_AT_RETURN || desc->function.returns.text;
	return desc->kind != CPT_SOURCE_SAMPLE;
}

static int explain_failure(const struct cpt_source_desc *desc, int err, struct cpt_error *error)
{
	if (desc->is_guess && err == -ENOENT)
		cpt_error_set(error, NULL,
			      "unknown event '%s': it is no perf event or tracepoint, and no function that is not inlined",
			      desc->function.name);
	if (desc->is_guess && (err == -ENOENT || err == -EOPNOTSUPP))
		cpt_suggest_event(cpt_span_of(desc->function.name), error);
	error->at = desc->at;
	return err;
}

/* Whether one hit can end a scope and begin the next. */
static bool is_loop(const struct cpt_source_descs *descs)
{
	return descs->is_pair &&
	       !strcmp(descs->sides[CPT_BEGIN].label, descs->sides[CPT_END].label);
}

static int attach_side(struct cpt_attachment *attachment, const struct cpt_source_descs *descs,
		       enum cpt_side side, const struct cpt_request *request,
		       const struct cpumask *cpus, struct cpt_error *error)
{
	const struct cpt_source_desc *desc = &descs->sides[side];
	const char *needed_at = perf_needed_at(desc, request);
	struct cpt_source *source;
	int err = check_options(desc, request, error);

	if (!err && needed_at)
		err = check_perf_tap(desc, request, needed_at, error);
	if (err)
		return err;

	/* Uprobes are not shared, yet a hit that is both ends must come through one of them. */
	if (side == CPT_END && desc->kind == CPT_SOURCE_UPROBE && is_loop(descs))
		source = cpt_source_share(attachment->sources[CPT_BEGIN]);
	else
		source = get_source(desc, request, cpus, needed_at, error);
	if (IS_ERR(source))
		return explain_failure(desc, PTR_ERR(source), error);
	attachment->sources[side] = source;
	attachment->hits[side] = &source->fanout;
	attachment->knows_missed &= knows_missed(desc);
	if (needed_at && knows_missed(desc) && source->second != attachment->misses[CPT_BEGIN])
		attachment->misses[side] = source->second;
	if (needed_at)
		attachment->tap = CPT_TAP_PERF;
	else if (desc->kind == CPT_SOURCE_EVENT && attachment->tap == CPT_TAP_AUTO)
		attachment->tap = CPT_TAP_DIRECT;
	return 0;
}

/* One hit that ends a scope and begins the next must reach both through one probe. */
static void share_needs(struct cpt_source_caps *a, struct cpt_source_caps *b)
{
	a->record_used_at = a->record_used_at ?: b->record_used_at;
	b->record_used_at = a->record_used_at;
	a->args_used = max(a->args_used, b->args_used);
	b->args_used = a->args_used;
}

static void describe_functions(struct cpt_source_descs *descs, const struct cpt_request *request,
			       const struct cpt_target *target)
{
	struct cpt_span options = request->after_source;
	bool uses_result = strnstr(options.text, "$retval", options.len);

	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_function_args *function = &descs->sides[side].function;

		function->uses_values = descs->sides[side].caps.args_used ||
					(uses_result && function->part != CPT_AT_ENTRY);
		function->entries = request->entries[side];
		function->returns = request->returns[side];
		function->jumps = request->jumps[side];
		function->is_go = request->is_go[side];
		/* With match=, an end may come from any process. */
		if (!request->nr_match || (side == CPT_BEGIN && !is_loop(descs)))
			function->target = target;
	}
}

int cpt_attach(struct cpt_attachment *attachment, struct cpt_source_descs *descs,
	       const struct cpt_request *request, const struct cpumask *cpus,
	       const struct cpt_target *target, struct cpt_error *error)
{
	struct cpt_source_desc *begin = &descs->sides[CPT_BEGIN], *end = &descs->sides[CPT_END];
	int err;

	if (is_loop(descs))
		share_needs(&begin->caps, &end->caps);
	describe_functions(descs, request, target);
	attachment->knows_missed = true;
	err = check_function_options(descs, request, error) ?:
	      attach_side(attachment, descs, CPT_BEGIN, request, cpus, error);
	if (err || !request->is_scope)
		return err;
	if (descs->is_pair)
		return attach_side(attachment, descs, CPT_END, request, cpus, error);
	attachment->hits[CPT_END] = attachment->sources[CPT_BEGIN]->second;
	return 0;
}

void cpt_detach(struct cpt_attachment *attachment)
{
	cpt_source_put(attachment->sources[CPT_BEGIN]);
	cpt_source_put(attachment->sources[CPT_END]);
}
