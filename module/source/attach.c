// SPDX-License-Identifier: GPL-2.0
/* Choosing a tap for each place, and attaching it. */
#include "attach.h"
#include "perf.h"
#include "sample.h"
#include "syscall.h"
#include "tracepoint.h"

/* The options that describe a user function have a part for each side. */
static int check_function_options(const struct cpt_places *places,
				  const struct cpt_request *request, struct cpt_error *error)
{
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		const struct cpt_place *place = &places->sides[side];
		const char *at_return = request->returns[side].text ?: request->jumps[side].text;
		const char *at = at_return ?: request->entries[side].text;

		if (request->is_go[side])
			at = request->word[CPT_OPT_ABI].text;
		if (at && (!place->function.name || place->kind != CPT_PLACE_UPROBE))
			return cpt_refuse(error, -EINVAL, at,
					  "entries=, returns=, jumps= and abi= are for uprobe: and uretprobe:; in a pair, write BEGIN..END");
		if (at_return && place->function.part == CPT_AT_ENTRY)
			return cpt_refuse(error, -EINVAL, at_return,
					  "returns= and jumps= are for a scope on a function, and for uretprobe:");
		if (at_return && !request->returns[side].text)
			return cpt_refuse(error, -EINVAL, at_return,
					  "jumps= needs returns=, which may be none");
		if (request->is_go[side] && place->function.part != CPT_AT_ENTRY &&
		    (!at_return || request->jumps[side].text))
			return cpt_refuse(error, -EINVAL, at,
					  "the kernel's return probe kills Go programs; give returns=, and no jumps=");
	}
	return 0;
}

static int check_options(const struct cpt_place *place, const struct cpt_request *request,
			 struct cpt_error *error)
{
	const struct cpt_span *word = request->word;
	const char *rate = word[CPT_OPT_HZ].text ?: word[CPT_OPT_PERIOD].text;

	if (rate && place->kind != CPT_PLACE_SAMPLE)
		return cpt_refuse(error, -EINVAL, rate,
				  "hz= and period= are for sampled events such as cpu-clock; %s counts every hit",
				  place->label);
	if (request->is_scope && place->kind == CPT_PLACE_SAMPLE)
		return cpt_refuse(error, -EINVAL, place->at,
				  "a sample cannot begin or end a scope; counters= measures %s inside one",
				  place->label);
	if (request->tap != CPT_TAP_AUTO && place->kind != CPT_PLACE_EVENT)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_TAP].text,
				  "tap= is for tracepoints, and %s is none", place->label);
	if (word[CPT_OPT_WAIT].text && place->kind != CPT_PLACE_EVENT)
		return cpt_refuse(error, -EINVAL, word[CPT_OPT_WAIT].text,
				  "wait is for tracepoints and anchors, and %s is neither",
				  place->label);
	/* A breakpoint in the middle of an instruction changes what any program does. */
	if (place->kind == CPT_PLACE_UPROBE && !request->may_rewrite_programs)
		return cpt_refuse(error, -EPERM, place->at,
				  "uprobes rewrite programs, so both the opener and the caller need CAP_SYS_ADMIN; run as root");
	return 0;
}

/* Where the command asks for what only the perf tap has, or NULL. */
static const char *perf_needed_at(const struct cpt_place *place, const struct cpt_request *request)
{
	if (place->kind != CPT_PLACE_EVENT)
		return NULL;
	if (place->origin.record_used_at)
		return place->origin.record_used_at;
	if (request->tap == CPT_TAP_PERF)
		return request->word[CPT_OPT_TAP].text;
	return place->event.is_tracepoint || place->event.is_syscall ? NULL : place->at;
}

static int check_perf_tap(const struct cpt_place *place, const struct cpt_request *request,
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
	if (place->origin.args_used_at && !place->event.is_syscall)
		return cpt_refuse(error, -EINVAL, place->origin.args_used_at,
				  "one event cannot mix $argN, which the direct tap has, with record fields or tap=perf");
	if (!place->event.file || !place->event.has_perf)
		return cpt_refuse(error, -EOPNOTSUPP, needed_at,
				  "%s has no record that perf can deliver", place->label);
	return 0;
}

/* Gives NULL for an event that has no direct tap. */
static struct cpt_source *get_direct_tap(const struct cpt_place *place, struct cpt_error *error)
{
	const struct cpt_trace_event *event = &place->event;
	const struct cpt_tracepoint_args args = {
		place->system, place->name, event->builtin, place->origin.args_used,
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

static struct cpt_source *get_tap(const struct cpt_place *place, bool by_perf,
				  struct cpt_error *error)
{
	struct cpt_perf_tap_args args = {
		.event_id = place->event.id,
		.direct = get_direct_tap(place, error),
		.kind = record_kind(&place->event),
	};
	struct cpt_source *source;

	if (!IS_ENABLED(CONFIG_PERF_EVENTS) || !by_perf || IS_ERR(args.direct))
		return args.direct;
	source = cpt_perf_tap_get(&args, error);
	cpt_source_put(args.direct);
	return source;
}

static struct cpt_source *get_source(const struct cpt_place *place,
				     const struct cpt_request *request, const struct cpumask *cpus,
				     bool by_perf, struct cpt_error *error)
{
	switch (place->kind) {
	case CPT_PLACE_KPROBE:
		return cpt_kprobe_get(&place->function, error);
	case CPT_PLACE_UPROBE:
		return cpt_uprobe_get(&place->function, error);
	case CPT_PLACE_SAMPLE:
		return cpt_sample_get(place->sample, request, cpus, error);
	case CPT_PLACE_TASK_STATE:
		return cpt_task_state_get(place->state, error);
	default:
		return get_tap(place, by_perf, error);
	}
}

static bool knows_missed(const struct cpt_place *place)
{
	if (place->kind == CPT_PLACE_EVENT)
		return place->event.is_tracepoint || place->event.is_syscall;
	/* The kernel gives up on deeply nested returns, and keeps no count of that. */
	if (place->kind == CPT_PLACE_UPROBE)
		return place->function.part != CPT_AT_RETURN || place->function.returns.text;
	return place->kind != CPT_PLACE_SAMPLE;
}

static int explain_failure(const struct cpt_place *place, int err, struct cpt_error *error)
{
	if (place->is_guess && err == -ENOENT)
		cpt_error_set(error, NULL,
			      "unknown event '%s': it is no perf event or tracepoint, and no function that is not inlined",
			      place->function.name);
	if (place->is_guess && (err == -ENOENT || err == -EOPNOTSUPP))
		cpt_suggest_event(cpt_span_of(place->function.name), error);
	error->at = place->at;
	return err;
}

/* Whether one hit can end a scope and begin the next. */
static bool is_loop(const struct cpt_places *places)
{
	return places->is_pair &&
	       !strcmp(places->sides[CPT_BEGIN].label, places->sides[CPT_END].label);
}

static int attach_side(struct cpt_attachment *attachment, const struct cpt_places *places,
		       enum cpt_side side, const struct cpt_request *request,
		       const struct cpumask *cpus, struct cpt_error *error)
{
	const struct cpt_place *place = &places->sides[side];
	const char *needed_at = perf_needed_at(place, request);
	struct cpt_source *source;
	int err = check_options(place, request, error);

	if (!err && needed_at)
		err = check_perf_tap(place, request, needed_at, error);
	if (err)
		return err;

	/* Uprobes are not shared, yet a hit that is both ends must come through one of them. */
	if (side == CPT_END && place->kind == CPT_PLACE_UPROBE && is_loop(places))
		source = cpt_source_share(attachment->sources[CPT_BEGIN]);
	else
		source = get_source(place, request, cpus, needed_at, error);
	if (IS_ERR(source))
		return explain_failure(place, PTR_ERR(source), error);
	attachment->sources[side] = source;
	attachment->hits[side] = &source->hub;
	attachment->knows_missed &= knows_missed(place);
	if (needed_at && knows_missed(place) && source->second != attachment->misses[CPT_BEGIN])
		attachment->misses[side] = source->second;
	if (needed_at)
		attachment->tap = CPT_TAP_PERF;
	else if (place->kind == CPT_PLACE_EVENT && attachment->tap == CPT_TAP_AUTO)
		attachment->tap = CPT_TAP_DIRECT;
	return 0;
}

/* One hit that ends a scope and begins the next must reach both through one probe. */
static void share_needs(struct cpt_origin *a, struct cpt_origin *b)
{
	a->record_used_at = a->record_used_at ?: b->record_used_at;
	b->record_used_at = a->record_used_at;
	a->args_used = max(a->args_used, b->args_used);
	b->args_used = a->args_used;
}

static void describe_functions(struct cpt_places *places, const struct cpt_request *request,
			       const struct cpt_target *target)
{
	struct cpt_span options = request->after_source;
	bool uses_result = strnstr(options.text, "$retval", options.len);

	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_function_args *function = &places->sides[side].function;

		function->uses_values = places->sides[side].origin.args_used ||
					(uses_result && function->part != CPT_AT_ENTRY);
		function->entries = request->entries[side];
		function->returns = request->returns[side];
		function->jumps = request->jumps[side];
		function->is_go = request->is_go[side];
		/* With match=, an end may come from any process. */
		if (!request->nr_match || (side == CPT_BEGIN && !is_loop(places)))
			function->target = target;
	}
}

int cpt_attach(struct cpt_attachment *attachment, struct cpt_places *places,
	       const struct cpt_request *request, const struct cpumask *cpus,
	       const struct cpt_target *target, struct cpt_error *error)
{
	struct cpt_place *begin = &places->sides[CPT_BEGIN], *end = &places->sides[CPT_END];
	int err;

	if (is_loop(places))
		share_needs(&begin->origin, &end->origin);
	describe_functions(places, request, target);
	attachment->knows_missed = true;
	err = check_function_options(places, request, error) ?:
	      attach_side(attachment, places, CPT_BEGIN, request, cpus, error);
	if (err || !request->is_scope)
		return err;
	if (places->is_pair)
		return attach_side(attachment, places, CPT_END, request, cpus, error);
	attachment->hits[CPT_END] = attachment->sources[CPT_BEGIN]->second;
	return 0;
}

void cpt_detach(struct cpt_attachment *attachment)
{
	cpt_source_put(attachment->sources[CPT_BEGIN]);
	cpt_source_put(attachment->sources[CPT_END]);
}
