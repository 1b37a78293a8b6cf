// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/remarks.h"
#include "log.h"
#include "profile/tracker.h"
#include "run.h"

/* Every hit of an event keyed by timestamp is a new row, so its table is emptied this often. */
#define DRAIN_NS (200 * NS_PER_MS)

struct run {
	struct query *query;
	struct run_extras extras;
	struct measure measure;
	struct output out;
	struct tracker *tracker;
	struct log_reader *log;		/* or NULL */
	bool drains;			/* in intervals that the user did not ask for */
	struct snapshot *total;		/* of what was drained */
	struct snapshot *held;		/* rows that wait for their turn in the log */
};

/* Leaves in @total what the log has not shown yet. */
enum cut_kind { DROP_EARLIER, DROP_LATER, KEEP_LATER };

/* Rows without a timestamp are neither earlier nor later than @time_ns. */
struct cut {
	enum cut_kind kind;
	uint64_t time_ns;
	int column;
};

static bool is_cut_off(const struct snap_row *row, void *context)
{
	const struct cut *cut = context;

	if (cut->column < 0 || !row->keys)
		return cut->kind == KEEP_LATER;
	return (row->keys[cut->column].number >= cut->time_ns) == (cut->kind == DROP_LATER);
}

static void cut_rows(struct snapshot *snap, enum cut_kind kind, uint64_t time_ns)
{
	for_each_event(event, snap)
		snap_event_drop_rows(event, is_cut_off, &(struct cut){
			kind, time_ns, snap_event_timestamp_key(event)
		});
}

/*
 * CPUs do not see a reset at one instant, so the next dump may hold rows older
 * than some in this one. Those stamped after this dump was asked for wait for it.
 */
static int log_in_order(struct run *run, struct snapshot *snap, uint64_t asked_ns)
{
	if (run->held && snapshot_merge(snap, run->held, SNAP_MERGE_BESIDE))
		return -1;
	snapshot_free(run->held);
	run->held = snapshot_new();
	if (snapshot_merge(run->held, snap, SNAP_MERGE_AFTER))
		return -1;
	cut_rows(snap, DROP_LATER, asked_ns);
	cut_rows(run->held, KEEP_LATER, asked_ns);
	run->held->elapsed_ns = 0;
	for_each_event(event, run->held) {
		event->nr_lost = 0;
		event->missed = 0;
	}
	return output_log(&run->out, snap);
}

static bool only_streams(const struct snapshot *snap)
{
	for (size_t i = 0; i < snap->nr_events; i++)
		if (snap_event_timestamp_key(snap->events[i]) < 0)
			return false;
	return true;
}

static int write_total(struct run *run, struct snapshot *snap)
{
	int err;

	if (run->extras.write && output_format_of(&run->out.options) == FORMAT_TEXT)
		warn_of_notices(snap);
	err = run->extras.write ? run->extras.write(&run->out, snap, run->extras.context) :
				  output_snapshot(&run->out, snap);
	return err || outfile_flush(&run->out.file) ? output_rescue(snap) : 0;
}

/* In text, rows with a timestamp are printed as they come. All else is written once, at the end. */
static int drain(struct run *run, struct snapshot *snap, uint64_t asked_ns, bool last)
{
	bool logs = run->query->streams && output_format_of(&run->out.options) == FORMAT_TEXT;

	if (!run->total)
		run->total = snapshot_new();
	if (snapshot_merge(run->total, snap, SNAP_MERGE_AFTER))
		return -1;
	if (logs) {
		uint64_t until_ns = last ? UINT64_MAX : asked_ns;

		if (log_in_order(run, snap, until_ns))
			return output_rescue(run->total);
		cut_rows(run->total, DROP_EARLIER, until_ns);
	}
	if (!last || (logs && only_streams(run->total)))
		return 0;
	return write_total(run, run->total);
}

static void warn_of_failures(const struct snapshot *snap)
{
	for (size_t i = 0; i < snap->nr_events; i++)
		if (snap_event_failed(snap->events[i]))
			warn_of_notice(snap->events[i], snap->events[i]->name);
}

static bool has_user_row(const struct snapshot *snap)
{
	for_each_event(event, snap) {
		int column = snap_event_find_builtin(event, "func");

		for_each_row(row, event)
			if (column >= 0 && row->keys && row->keys[column].type == SNAP_KEY_TEXT &&
			    !strcmp(row->keys[column].text, "[user]"))
				return true;
	}
	return false;
}

static int rescue_counts(const struct snapshot *snap)
{
	return snapshot_nr_logs(snap) < snap->nr_events ? output_rescue(snap) : -1;
}

static int report(struct run *run, bool last)
{
	bool intervals = run->measure.options.interval_ns || run->drains;
	uint64_t asked_ns = monotonic_ns();
	auto_snapshot snap = query_dump(run->query, intervals ? "reset" : "");

	if (!snap)
		return -1;
	if (run->log && (log_catch_up(run->log, last) || log_settle_losses(run->log, snap, last)))
		return rescue_counts(snap);
	if (run->tracker)
		tracker_name_stacks(run->tracker, snap);
	if (last)
		warn_of_failures(snap);
	if (last && output_format_of(&run->out.options) == FORMAT_TEXT && has_user_row(snap))
		print_warning("func has one row for all user code; sym in place of func names it");
	if (run->drains)
		return drain(run, snap, asked_ns, last);
	return intervals ? output_interval(&run->out, snap) : write_total(run, snap);
}

static pid_t process_of_interest(const struct measure *measure)
{
	const struct measure_options *options = &measure->options;
	const char *id = options->pids ?: options->tids;

	if (measure_follows_program(options))
		return measure->pid;
	if (!id || strchr(id, ',') || (options->pids && options->tids))
		return -1;
	return strtol(id, NULL, 10);
}

static int open_log(struct run *run)
{
	struct query *query = run->query;

	run->out.series = run->measure.options.interval_ns;
	run->log = log_open(&(struct log_options){
		.sessions = query->sessions, .nr_sessions = query->nr_sessions, .out = &run->out,
		.names = query->numeric ? NULL : query->names,
		.process = process_of_interest(&run->measure),
		.program = run->measure.options.program,
	});
	if (!run->log)
		return -1;
	log_watch(run->log, &run->measure);
	return 0;
}

/* A log that cannot be written ends the run, which must not lose the counts beside it. */
static int serve_log(struct run *run)
{
	auto_snapshot snap = NULL;

	if (!log_serve(run->log))
		return 0;
	snap = outfile_reader_left() ? NULL : query_dump(run->query, "");
	return snap ? rescue_counts(snap) : -1;
}

/*
 * A script may start its load when it sees a log's heading, so the events run by then. Those of
 * a program miss nothing, and their heading comes before the program's own output.
 */
static int start(struct run *run)
{
	const struct measure_options *options = &run->measure.options;

	if (run->log && measure_follows_program(options) && log_write_heading(run->log))
		return -1;
	if (measure_start(&run->measure))
		return -1;
	if (!options->program && !options->duration_ns && isatty(STDERR_FILENO))
		fprintf(stderr, "%s; Ctrl-C ends.\n", run->log ? "Logging" : "Counting");
	return run->log ? log_write_heading(run->log) : 0;
}

/* Without a log, the tracker's is the only descriptor that is watched. */
static int serve_readable(struct run *run)
{
	if (run->log)
		return serve_log(run);
	run->drains = true;
	return report(run, false);
}

static int measure_and_report(struct run *run, const struct measure_options *options)
{
	bool has_logs = query_has_logs(run->query);
	struct measure *measure = &run->measure;
	enum measure_step step;

	run->out.has_only_copy = true;
	if ((has_logs && records_check_format(&run->out.options)) ||
	    measure_begin(measure, options) || query_attach(run->query, measure) ||
	    (has_logs && open_log(run)))
		return -1;
	/* Totals that are drained and added up would count an open scope each time. */
	if (run->query->hints.open.count &&
	    (options->interval_ns ? !output_repeats(&run->out) : run->query->streams))
		return fail("open scopes cannot be added up; leave out -I, or the key timestamp");
	if (run->query->has_user_stacks && !run->query->numeric)
		run->tracker = tracker_start(process_of_interest(measure));
	tracker_expect(run->tracker, options->program);
	if (run->tracker && !run->log && !options->interval_ns && !run->query->hints.open.count)
		measure_watch(measure, tracker_replacements(run->tracker));
	if (!options->interval_ns)
		measure->options.interval_ns = run->query->streams ? DRAIN_NS :
								     run->extras.drain_ns;
	run->drains = measure->options.interval_ns != options->interval_ns;
	if (start(run))
		return -1;
	while ((step = measure_wait(measure)) > MEASURE_DONE)
		if ((step == MEASURE_INTERVAL && report(run, false)) ||
		    (step == MEASURE_READABLE && serve_readable(run)))
			return -1;
	return step == MEASURE_DONE ? report(run, true) : -1;
}

int run_query(struct query *query, const struct measure_options *measure_options,
	      const struct output_options *output_options, const struct run_extras *extras)
{
	struct run run = { .query = query, .extras = extras ? *extras : (struct run_extras){} };
	bool failed = output_open(&run.out, output_options) ||
		      measure_and_report(&run, measure_options) || output_close(&run.out);

	log_close(run.log);
	output_discard(&run.out);
	tracker_stop(run.tracker);
	snapshot_free(run.total);
	snapshot_free(run.held);
	query_release(query);
	return measure_end(&run.measure, failed);
}
