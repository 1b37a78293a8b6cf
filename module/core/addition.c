// SPDX-License-Identifier: GPL-2.0
/* Making the events of one command. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../dispatch/target.h"
#include "../lib/memory.h"
#include "addition.h"

/* A bare glob is over tracepoints if it matches any. */
static int expand(struct cpt_addition *addition, struct cpt_error *error)
{
	const struct cpt_request *request = addition->request;
	bool is_bare = !cpt_span_has(request->source[CPT_BEGIN], ":");
	int err = request->is_scope ? 0 :
		  cpt_expand_source(&addition->tracepoints, request->source[CPT_BEGIN], error);

	if (err > 0 || !cpt_names_functions(request) || (err && err != -ENOENT))
		return min(err, 0);
	err = cpt_function_set_find(&addition->functions, request, error);
	if (err == -ENOENT && is_bare && !request->is_scope)
		cpt_error_set(error, request->source[CPT_BEGIN].text,
			      "the glob '%.*s' matches no tracepoint and no kernel function; 'cputrace list' shows the events, and those of a module that is not loaded need full names and 'wait'",
			      CPT_QUOTE(request->source[CPT_BEGIN]));
	return err;
}

/* Finds what the command's source stands for. Gives an ERR_PTR on failure. */
struct cpt_addition *cpt_addition_new(const struct cpt_request *request, struct cpt_error *error)
{
	struct cpt_addition *addition = kzalloc(sizeof(*addition), GFP_KERNEL);
	int err;

	if (!addition)
		return ERR_PTR(-ENOMEM);
	addition->request = request;
	addition->finder.request = request;
	addition->finder.base.find = cpt_inside_find;
	INIT_LIST_HEAD(&addition->events);
	err = expand(addition, error);
	if (err) {
		cpt_addition_free(addition);
		return ERR_PTR(err);
	}
	addition->count = addition->tracepoints.count ?: addition->functions.count ?: 1;
	addition->is_set = addition->functions.count || request->set.text;
	return addition;
}

/* Destroys the events that are still on its list, which must have left. */
void cpt_addition_free(struct cpt_addition *addition)
{
	cpt_events_destroy(&addition->events);
	cpt_insides_put(addition->finder.found);
	cpt_function_set_free(&addition->functions);
	cpt_name_list_free(&addition->tracepoints);
	cpt_strbuf_free(&addition->skipped);
	kfree(addition);
}

static int make_event(struct cpt_addition *addition, struct cpt_event_desc *desc,
		      struct cpt_span source, struct cpt_error *error)
{
	struct cpt_event *event;

	desc->source = source;
	event = cpt_event_create(desc, error);
	if (IS_ERR(event))
		return PTR_ERR(event);
	list_add_tail(&event->node, &addition->events);
	cond_resched();
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static bool is_pending(int signal)
{
	return sigismember(&current->pending.signal, signal) ||
	       sigismember(&current->signal->shared_pending.signal, signal);
}

/* A shell catches Ctrl-C, and the command blocks it. Other signals must not undo the work. */
static bool is_asked_to_end(void)
{
	return is_pending(SIGINT) || is_pending(SIGTERM);
}

static int note_skipped(struct cpt_addition *addition, struct cpt_set *set, unsigned int count)
{
	if (addition->skipped.failed)
		return -ENOMEM;
	if (count)
		set->note = cpt_printf("%u of the set's matches cannot be probed, such as %s",
				       count, addition->skipped.text);
	return count && !set->note ? -ENOMEM : 0;
}

/* Leaves out the functions that cannot be probed. If that is all, the last refusal stands. */
static int make_set(struct cpt_addition *addition, struct cpt_event_desc *desc,
		    struct cpt_error *error)
{
	struct cpt_function_set *functions = &addition->functions;
	unsigned int nr_skipped = 0;
	int err = 0;

	for (size_t at = 0; at < functions->unmatched.len; nr_skipped++) {
		cpt_putf(&addition->skipped, "%s: there is no such function%c",
			 functions->unmatched.text + at, '\0');
		at += strlen(functions->unmatched.text + at) + 1;
	}
	while (cpt_function_set_next(functions)) {
		err = is_asked_to_end() ? -EINTR :
		      make_event(addition, desc, cpt_span_of(functions->source), error);
		if (err && !functions->was_refused)
			return err;
		if (err)
			cpt_putf(&addition->skipped, "%s: %s%c", functions->source, error->reason,
				 '\0');
		nr_skipped += !!err;
		desc->set->size += !err;
	}
	if (!desc->set->size)
		return err;
	error->reason[0] = '\0';
	error->at = NULL;
	return note_skipped(addition, desc->set, nr_skipped) ?:
	       cpt_function_set_arm(functions, error) ?: is_asked_to_end() ? -EINTR : 0;
}

static int make_events(struct cpt_addition *addition, struct cpt_event_desc *desc,
		       struct cpt_error *error)
{
	const struct cpt_name_list *tracepoints = &addition->tracepoints;
	int err = 0;

	if (!tracepoints->count && !addition->functions.count)
		return make_event(addition, desc, desc->request->source[CPT_BEGIN], error);
	for (unsigned int i = 0; !err && i < tracepoints->count; i++)
		err = make_event(addition, desc, cpt_span_of(tracepoints->names[i]), error);
	if (tracepoints->count)
		return err;
	desc->functions = &addition->functions;
	desc->set = cpt_set_new(desc->request, true);
	err = desc->set ? make_set(addition, desc, error) : -ENOMEM;
	cpt_set_put(desc->set);
	return err;
}

/*
 * Makes all events or none; it may be called again after a failure. @latest is as in struct
 * cpt_event_desc, and needs its session's lock.
 */
int cpt_addition_make(struct cpt_addition *addition, struct cpt_log *log, struct cpt_set *latest,
		      struct cpt_error *error)
{
	struct cpt_event_desc desc = {
		.request = addition->request, .log = log, .set = latest,
		.finder = &addition->finder.base, .insides = &addition->finder.found,
		.target = cpt_target_get(addition->request, error),
	};
	int err;

	if (IS_ERR(desc.target)) {
		err = PTR_ERR(desc.target);
	} else {
		addition->finder.target = desc.target;
		err = make_events(addition, &desc, error);
		cpt_target_put(desc.target);
	}
	if (!err)
		return 0;
	if (err == -ENOMEM)
		cpt_explain_memory(addition, error);
	cpt_events_leave(&addition->events);
	cpt_events_destroy(&addition->events);
	cpt_function_set_rewind(&addition->functions);
	cpt_strbuf_free(&addition->skipped);
	return err;
}

static void put_uses(struct cpt_error *error)
{
	static const char *const names[CPT_NR_PURPOSES] = {
		[CPT_FOR_EVENTS] = "events", [CPT_FOR_ROWS] = "rows",
		[CPT_FOR_OPEN] = "open scopes and calls", [CPT_FOR_RINGS] = "the rings of logs",
	};
	const char *before = ", by";
	char largest[80] = "";

	cpt_tables_name_largest(largest, sizeof(largest));
	for (int purpose = 0; purpose < CPT_NR_PURPOSES; purpose++) {
		size_t kb = cpt_memory_used_for(purpose) >> 10;

		if (!kb)
			continue;
		cpt_error_add(error, "%s %s (%zu KiB", before, names[purpose], kb);
		if (purpose == CPT_FOR_ROWS && *largest)
			cpt_error_add(error, "; the largest table is that of '%s'", largest);
		cpt_error_add(error, ")");
		before = ",";
	}
}

/* Says what has the memory, with the events made so far, and which of this line's settings help. */
void cpt_explain_memory(const struct cpt_addition *addition, struct cpt_error *error)
{
	const struct cpt_request *request = addition->request;

	cpt_error_set(error, NULL, "not enough memory: %zu KiB of max_mb=%u are in use",
		      cpt_memory_used() >> 10, READ_ONCE(cpt_max_mb));
	put_uses(error);
	cpt_error_add(error, "; %s%s%s%s", request->rows ? "lower rows=, " : "",
		      request->max_open ? "lower max_open=, " : "",
		      request->is_log ? "give a small ring_kb=, " : "",
		      addition->count > 1 ? "narrow the glob, " : "");
	cpt_error_add(error, "remove events, or raise /sys/module/cputrace/parameters/max_mb");
}
