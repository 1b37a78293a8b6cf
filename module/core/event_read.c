// SPDX-License-Identifier: GPL-2.0
/* Reading and resetting an event. */
#include "../lib/strbuf.h"
#include "event_read.h"
#include "inside.h"

/* What was read from totals that go on growing. */
struct receipt {
	u64 gauges[CPT_NR_GAUGES];
	u64 *misses[2];		/* by side and CPU */
};

static u64 read_gauge(const struct cpt_event *event, enum cpt_gauge gauge)
{
	return cpt_stopwatch_read(&event->gauges[gauge], event->running,
				  cpt_event_gauge_total(event, gauge));
}

static void read_state(const struct cpt_event *event, struct cpt_result *result)
{
	bool waiting = false;

	for (int side = CPT_BEGIN; side <= CPT_END; side++)
		waiting |= event->attachment.sources[side] &&
			   READ_ONCE(event->attachment.sources[side]->waiting);
	result->error = cpt_event_failure(event);
	if (result->error)
		result->state = "failed";
	else if (!event->running)
		result->state = "stopped";
	else
		result->state = waiting ? "waiting" : "running";
}

static void describe(const struct cpt_event *event, struct cpt_result *result)
{
	static const char *const taps[] = {
		[CPT_TAP_DIRECT] = "direct", [CPT_TAP_TYPED] = "typed", [CPT_TAP_PERF] = "perf",
	};

	INIT_LIST_HEAD(&result->rows);
	result->name = event->name;
	result->source = event->label;
	result->tap = taps[event->attachment.tap];
	result->set = event->set ? event->set->name : NULL;
	result->is_scope = event->is_scope;
	result->is_log = event->is_log;
	result->is_sampled = event->is_sampled;
	result->knows_missed = event->attachment.knows_missed;
	result->hz = event->hz;
	result->period = event->period;
	result->cpus = event->is_scope ? cpu_possible_mask : cpt_event_cpus(event);
	read_state(event, result);
}

static void add_note(struct cpt_strbuf *notes, const char *note)
{
	if (note)
		cpt_putf(notes, "%s%s", notes->len ? "; " : "", note);
}

static bool is_first_of_set(const struct cpt_snapshot *snapshot, const struct cpt_result *result)
{
	return list_is_first(&result->node, &snapshot->results) ||
	       list_prev_entry(result, node)->set != result->set;
}

static int read_notes(const struct cpt_event *event, struct cpt_snapshot *snapshot,
		      struct cpt_result *result)
{
	struct cpt_source *const *sources = event->attachment.sources;
	struct cpt_strbuf notes = {};

	for (int side = CPT_BEGIN; side <= (sources[CPT_END] != sources[CPT_BEGIN]); side++) {
		if (sources[side])
			add_note(&notes, sources[side]->note);
		if (sources[side] && sources[side]->ops->note)
			add_note(&notes, sources[side]->ops->note(sources[side]));
	}
	add_note(&notes, event->sink->note);
	if (event->set && is_first_of_set(snapshot, result))
		add_note(&notes, event->set->note);
	if (!event->set || is_first_of_set(snapshot, result))
		cpt_insides_note(event->insides, event->running, &notes);
	if (!notes.len && !notes.failed)
		return 0;
	cpt_put(&notes, "", 1);
	if (!notes.failed)
		result->note = cpt_snapshot_copy(snapshot, notes.text, notes.len);
	cpt_strbuf_free(&notes);
	return result->note ? 0 : -ENOMEM;
}

static u64 *new_counts(struct cpt_snapshot *snapshot)
{
	return cpt_snapshot_alloc(snapshot, nr_cpu_ids * sizeof(u64));
}

static int fill_receipt(const struct cpt_event *event, struct cpt_snapshot *snapshot,
			struct cpt_result *result)
{
	struct receipt *receipt = cpt_snapshot_alloc(snapshot, sizeof(*receipt));

	if (!receipt)
		return -ENOMEM;
	result->receipt = receipt;
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		if (!event->attachment.misses[side])
			continue;
		receipt->misses[side] = new_counts(snapshot);
		if (!receipt->misses[side])
			return -ENOMEM;
		result->missed += cpt_plain_count_read(&event->misses[side], receipt->misses[side]);
	}
	for (int gauge = 0; gauge < CPT_NR_GAUGES; gauge++)
		receipt->gauges[gauge] = read_gauge(event, gauge);
	result->elapsed_ns = receipt->gauges[CPT_GAUGE_TIME];
	result->missed += receipt->gauges[CPT_GAUGE_SKIPPED];
	result->throttled = receipt->gauges[CPT_GAUGE_THROTTLED];
	result->unfollowed = receipt->gauges[CPT_GAUGE_UNFOLLOWED];
	return 0;
}

/* Add the event's result to the end of @snapshot, with all that is not in its buffers. */
int cpt_event_read_totals(const struct cpt_event *event, struct cpt_snapshot *snapshot)
{
	struct cpt_result *result = cpt_snapshot_alloc(snapshot, sizeof(*result));

	if (!result)
		return -ENOMEM;
	describe(event, result);
	list_add_tail(&result->node, &snapshot->results);
	result->counts = new_counts(snapshot);
	if (!result->counts)
		return -ENOMEM;
	event->sink->ops->read_totals(event->sink, snapshot, result);
	return read_notes(event, snapshot, result) ?: fill_receipt(event, snapshot, result);
}

int cpt_event_read_buffers(struct cpt_event *event, struct cpt_snapshot *snapshot,
			   const struct cpt_query *query)
{
	if (!event->sink->table)
		return 0;
	return event->sink->ops->read(event->sink, snapshot, query);
}

/* Whether its rows have a value of that name. */
bool cpt_event_measures(const struct cpt_event *event, struct cpt_span name)
{
	return event->sink->table && cpt_table_has_measure(event->sink->table, name);
}

int cpt_event_prepare_reset(struct cpt_event *event, bool keep_unread)
{
	return event->sink->table ? cpt_table_prepare_swap(event->sink->table, keep_unread) : 0;
}

/* Says whether hits may still be under way, so that a grace period has to follow. */
bool cpt_event_swap(struct cpt_event *event)
{
	if (event->sink->table)
		cpt_table_swap(event->sink->table);
	/* The other events of a set may run, and a later dump will take their old bank as still. */
	return event->sink->table && (event->running || event->set);
}

/* Take off the totals what @result holds or, without one, everything. */
void cpt_event_subtract(struct cpt_event *event, const struct cpt_result *result)
{
	const struct receipt *receipt = result ? result->receipt : NULL;

	event->sink->ops->subtract(event->sink, result);
	for (int side = CPT_BEGIN; side <= CPT_END; side++)
		cpt_plain_count_subtract(&event->misses[side],
					 receipt ? receipt->misses[side] : NULL);
	for (int gauge = 0; gauge < CPT_NR_GAUGES; gauge++)
		cpt_stopwatch_subtract(&event->gauges[gauge], event->running,
				       receipt ? receipt->gauges[gauge] : read_gauge(event, gauge));
}

void cpt_event_commit_reset(struct cpt_event *event, bool keep_room)
{
	if (event->sink->table)
		cpt_table_commit_swap(event->sink->table, keep_room);
}
