// SPDX-License-Identifier: GPL-2.0
/* The life of an event. Only here do sources meet sinks. */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "../dispatch/target.h"
#include "../lib/compat.h"
#include "../lib/cpus.h"
#include "../lib/memory.h"
#include "../sink/scope_service.h"
#include "../source/function_set.h"
#include "event.h"

/* So many events are detached together. */
#define BATCH_MAX 8192

/* Events that a worker destroys in place of a task that was killed. */
struct orphans {
	struct cpt_teardown teardown;
	struct list_head events;
};

static int describe(struct cpt_event *event, const struct cpt_request *request,
		    const struct cpt_source_descs *descs, struct cpt_error *error)
{
	const struct cpt_source_desc *sides = descs->sides;
	bool has_end = request->source[CPT_END].text;
	struct cpumask *cpus;

	event->is_scope = request->is_scope;
	event->is_log = request->is_log;
	event->has_own_set = request->set.text;
	event->has_own_name = request->name.text;
	event->is_sampled = sides[CPT_BEGIN].is_sampled;
	event->hz = cpt_request_hz(request);
	event->period = request->period;
	event->label = cpt_printf("%s%s%s", sides[CPT_BEGIN].label, has_end ? ".." : "",
				  has_end ? sides[CPT_END].label : "");
	event->options = cpt_copy_span(request->after_source);
	if (!event->label || !event->options)
		return -ENOMEM;
	if (!request->cpus.text)
		return 0;
	cpus = cpt_cpus_parse(request->cpus, error);
	if (!IS_ERR(cpus))
		event->own_cpus = cpus;
	return PTR_ERR_OR_ZERO(cpus);
}

static enum cpt_scope_kind call_kind(const struct cpt_request *request, enum cpt_side side)
{
	if (!request->returns[side].text)
		return CPT_SCOPE_CALL;
	return request->is_go[side] ? CPT_SCOPE_GO_CALL : CPT_SCOPE_USER_CALL;
}

static enum cpt_scope_kind scope_kind(const struct cpt_request *request,
				      const struct cpt_source_descs *descs)
{
	const struct cpt_source_desc *begin = &descs->sides[CPT_BEGIN],
				     *end = &descs->sides[CPT_END];

	if (begin->caps.has_subject)
		return end->caps.subject_is_elsewhere ? CPT_SCOPE_OFF_CPU : CPT_SCOPE_ON_CPU;
	return descs->is_pair ? CPT_SCOPE_PAIR : call_kind(request, CPT_BEGIN);
}

static int make_sink(struct cpt_event *event, const struct cpt_event_desc *event_desc,
		     struct cpt_source_descs *descs, struct cpt_error *error)
{
	const struct cpt_request *request = event_desc->request;
	struct cpt_sink_desc desc = {
		.request = request,
		.both_caps.begin = &descs->sides[CPT_BEGIN].caps,
		.both_caps.end = request->is_scope ? &descs->sides[CPT_END].caps : NULL,
		.both_caps.finder = event_desc->finder,
		.cpus = cpt_event_cpus(event),
		.kind = scope_kind(request, descs),
		.log = event_desc->log,
		.nr_members = event_desc->functions ? event_desc->functions->count : 0,
	};

	if (!event_desc->functions && !request->set.text)
		return cpt_sink_create(&event->sink, &desc, error);
	if (descs->is_pair || !descs->sides[CPT_BEGIN].kind->is_function)
		return cpt_refuse(error, -EINVAL, request->word[CPT_OPT_SET].text,
				  "set= is for events on one function each; leave it out");
	event->set = event_desc->functions ? cpt_set_hold(event_desc->set) :
					     cpt_set_for(event_desc->set, &desc);
	return event->set ? cpt_set_make_sink(event->set, &event->sink, &desc, error) : -ENOMEM;
}

/* An event that shares the sink of an earlier line has compiled nothing itself. */
static int hold_insides(struct cpt_event *event, const struct cpt_event_desc *desc)
{
	struct cpt_insides *insides = desc->finder ? *desc->insides : NULL;

	if (event->set && event->set->sink) {
		event->set->insides = event->set->insides ?: insides;
		insides = event->set->insides;
	}
	if (insides)
		refcount_inc(&insides->users);
	event->insides = insides;
	return 0;
}

/*
 * A return probe that reads its entry is attached as a whole call. A scope without rows
 * listens to that, and the event to what the scope passes on.
 */
static int keep_entries(struct cpt_event *event, struct cpt_source_desc *source_desc,
			struct cpt_error *error)
{
	enum cpt_side side = source_desc->side;
	struct cpt_source *source = event->attachment.sources[side];
	struct cpt_source_caps caps = { .name = source_desc->label };
	struct cpt_sink_desc desc = {
		.both_caps = { &caps, &caps }, .cpus = cpu_possible_mask,
		.kind = call_kind(source_desc->request, side),
		.entry_values = source_desc->caps.entry_values,
	};
	struct cpt_sink **sink = &event->entries[side];
	struct cpt_request *request;
	int err;

	if (!desc.entry_values)
		return 0;
	request = kzalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	request->is_scope = true;
	request->source[CPT_BEGIN] = cpt_span_of(source_desc->label);
	desc.request = request;
	err = cpt_sink_create(sink, &desc, error) ?:
	      (*sink)->ops->join(*sink, CPT_BEGIN, &source->fanout, source_desc->target,
				 cpu_possible_mask) ?:
	      (*sink)->ops->join(*sink, CPT_END, source->second, NULL, cpu_possible_mask);
	kfree(request);
	if (!err)
		event->attachment.hits[side] = cpt_sink_returns(*sink);
	return err;
}

static int wire_side(struct cpt_event *event, enum cpt_side side, const struct cpt_target *target,
		     const struct cpumask *cpus)
{
	const struct cpt_attachment *attachment = &event->attachment;
	int err = event->sink->ops->join(event->sink, side, attachment->hits[side], target, cpus);

	if (!err && attachment->misses[side])
		err = cpt_plain_count_join(&event->misses[side], attachment->misses[side], target,
					   cpus);
	return err;
}

static int wire(struct cpt_event *event, const struct cpt_request *request,
		const struct cpt_source_descs *descs)
{
	enum cpt_mode mode = descs->sides[CPT_BEGIN].mode;
	bool wrong_mode = request->mode && mode && request->mode != mode;
	/* The target chooses begins. It may choose ends too only where they cannot leave it. */
	bool ends_in_target = !request->nr_match && !request->cgroup.text;
	int err = wire_side(event, CPT_BEGIN, event->target,
			    wrong_mode ? cpu_none_mask : cpt_event_cpus(event));

	if (err || !request->is_scope)
		return err;
	return wire_side(event, CPT_END, ends_in_target ? event->target : NULL, cpu_possible_mask);
}

/* Gives a stopped event without a name, or an ERR_PTR. Runs in the writer's context. */
struct cpt_event *cpt_event_create(const struct cpt_event_desc *desc, struct cpt_error *error)
{
	const struct cpt_request *request = desc->request;
	struct cpt_source_descs *descs = kzalloc(sizeof(*descs), GFP_KERNEL);
	struct cpt_event *event = descs ? cpt_alloc(sizeof(*event)) : NULL;
	LIST_HEAD(failed);
	int err;

	if (!event) {
		kfree(descs);
		return ERR_PTR(-ENOMEM);
	}
	event->target = cpt_target_hold(desc->target);
	descs->sides[CPT_BEGIN].set = desc->functions;
	err = cpt_source_descs_find(descs, request, desc->source, error) ?:
	      describe(event, request, descs, error) ?:
	      make_sink(event, desc, descs, error) ?:
	      hold_insides(event, desc) ?:
	      cpt_attach(&event->attachment, descs, request, cpt_event_cpus(event), desc->target,
			 error) ?:
	      keep_entries(event, &descs->sides[CPT_BEGIN], error) ?:
	      keep_entries(event, &descs->sides[CPT_END], error) ?:
	      wire(event, request, descs);
	cpt_source_descs_free(descs);
	kfree(descs);
	if (!err)
		return event;
	list_add(&event->node, &failed);
	cpt_events_leave(&failed);
	cpt_events_destroy(&failed);
	return ERR_PTR(err);
}

/* Why it gets no more hits, or NULL. */
const char *cpt_event_failure(const struct cpt_event *event)
{
	const char *failure = NULL;

	for (int side = CPT_BEGIN; !failure && side <= CPT_END; side++) {
		const struct cpt_source *source = event->attachment.sources[side];

		if (source && source->ops->failure)
			failure = source->ops->failure(source);
	}
	return failure;
}

u64 cpt_event_gauge_total(const struct cpt_event *event, enum cpt_gauge gauge)
{
	u64 total = 0;

	if (gauge == CPT_GAUGE_TIME)
		return ktime_get_ns();
	if (gauge == CPT_GAUGE_UNFOLLOWED)
		return cpt_target_unfollowed(event->target);
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		const struct cpt_source *source = event->attachment.sources[side];

		if (side == CPT_END && source == event->attachment.sources[CPT_BEGIN])
			break;
		if (source && gauge == CPT_GAUGE_SKIPPED && source->ops->skipped)
			total += source->ops->skipped(source);
		if (event->entries[side] && gauge == CPT_GAUGE_SKIPPED)
			total += cpt_sink_unseen(event->entries[side]);
		if (source && gauge == CPT_GAUGE_THROTTLED && source->ops->throttled)
			total += source->ops->throttled(source);
	}
	return total;
}

static void toggle_gauges(struct cpt_event *event)
{
	for (int gauge = 0; gauge < CPT_NR_GAUGES; gauge++)
		cpt_stopwatch_toggle(&event->gauges[gauge], cpt_event_gauge_total(event, gauge));
}

/* The end comes first, so that no begin goes without its end. */
static void run_sources(struct cpt_source *const *sources, bool run)
{
	struct cpt_source *begin = sources[CPT_BEGIN], *end = sources[CPT_END];

	if (end && end != begin && end->ops->run)
		end->ops->run(end, run);
	if (begin->ops->run)
		begin->ops->run(begin, run);
}

static void run_sink(struct cpt_sink *sink, bool run)
{
	if (!sink)
		return;
	sink->running = run;
	sink->ops->run(sink);
}

/* Says whether hits may still be under way, so that a grace period has to follow. */
bool cpt_event_run(struct cpt_event *event, bool run)
{
	if (event->running == run)
		return false;
	event->running = run;
	/* The time covers all hits, so that no scope lasts longer than its event has run. */
	if (run)
		toggle_gauges(event);
	cpt_plain_count_run(&event->misses[CPT_BEGIN], run);
	cpt_plain_count_run(&event->misses[CPT_END], run);
	event->sink->name = event->name;
	run_sink(event->entries[CPT_END], run);
	run_sink(event->sink, run);
	run_sink(event->entries[CPT_BEGIN], run);
	run_sources(event->attachment.sources, run);
	if (!run)
		toggle_gauges(event);
	return !run && event->sink->table;
}

static void free_event(struct cpt_deferred *deferred)
{
	struct cpt_event *event = container_of(deferred, struct cpt_event, deferred);

	cpt_sink_put(event->sink);
	cpt_sink_put(event->entries[CPT_BEGIN]);
	cpt_sink_put(event->entries[CPT_END]);
	cpt_set_put(event->set);
	cpt_free(event->own_cpus);
	cpt_free(event->options);
	cpt_free(event->label);
	cpt_free(event->name);
	cpt_free(event);
}

/* Stops the @events, and parts them from those that stay. Under their session's lock, if any. */
void cpt_events_leave(struct list_head *events)
{
	struct cpt_event *event;
	bool must_wait = false;

	list_for_each_entry(event, events, node) {
		must_wait |= cpt_event_run(event, false) && event->set;
		cond_resched();
	}
	/* The sink of a set may be started again, through another event. */
	if (must_wait)
		cpt_synchronize_hits();
	list_for_each_entry(event, events, node) {
		cpt_plain_count_leave(&event->misses[CPT_BEGIN]);
		cpt_plain_count_leave(&event->misses[CPT_END]);
		if (event->sink)
			event->sink->ops->leave(event->sink);
		for (int side = CPT_BEGIN; side <= CPT_END; side++)
			if (event->entries[side])
				event->entries[side]->ops->leave(event->entries[side]);
		cond_resched();
	}
}

static void destroy_orphans(struct work_struct *work)
{
	struct orphans *orphans = container_of(work, struct orphans, teardown.work);

	cpt_events_destroy(&orphans->events);
	cpt_teardown_done(&orphans->teardown);
	kfree(orphans);
}

static bool hand_over(struct list_head *events)
{
	struct orphans *orphans = kmalloc(sizeof(*orphans), GFP_KERNEL);

	if (!orphans)
		return false;
	INIT_LIST_HEAD(&orphans->events);
	list_splice_init(events, &orphans->events);
	cpt_teardown_queue(&orphans->teardown, destroy_orphans);
	return true;
}

/*
 * Detaches @events that have left, and frees them later. For some sources that takes grace
 * periods, for which a caller that is killed does not wait. Needs no lock.
 */
void cpt_events_destroy(struct list_head *events)
{
	struct cpt_event *event, *earlier;
	unsigned int count = 0;
	LIST_HEAD(sources);

	list_for_each_entry_safe_reverse(event, earlier, events, node) {
		if (fatal_signal_pending(current) && hand_over(events))
			break;
		list_del(&event->node);
		cpt_detach(&event->attachment, &sources);
		cpt_insides_put(event->insides);
		cpt_target_put(event->target);
		cpt_defer_free(&event->deferred, free_event);
		if (++count % BATCH_MAX == 0)
			cpt_sources_release(&sources);
		cond_resched();
	}
	cpt_sources_release(&sources);
}
