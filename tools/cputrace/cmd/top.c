// SPDX-License-Identifier: GPL-2.0
/* cputrace top: where the numbers come from, and the loop that refreshes them. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/remarks.h"
#include "live/query.h"
#include "model/totals.h"
#include "names/names.h"
#include "profile/tracker.h"
#include "top/screen.h"
#include "subcommand.h"

static const char overview[] =
	"count raw_syscalls:sys_enter name=syscalls by=comm\n"
	"count sched:sched_switch name=switches by=comm\n"
	"count sched:sched_process_fork name=forks by=comm\n";

struct top {
	struct measure_options options;
	struct measure measure;
	struct display display;
	/* The numbers come from the first of these that is set. */
	const char *input;
	struct device shared;
	struct query query;
	struct names *names;		/* for the shared session; a query has its own */
	struct totals totals;		/* of the query, which is drained each time */
};

static int refresh_view(struct top *top)
{
	struct snapshot *snap = NULL;

	if (top->input)
		snap = snapshot_load(top->input);
	else if (top->shared.open)
		snap = device_dump(&top->shared, "");
	else if (!query_drain(&top->query, &top->totals))
		snap = snapshot_copy(top->totals.snap);
	if (!snap)
		return -1;
	if (top->shared.open && !top->query.numeric) {
		names_apply(top->names, snap);
		tracker_name_stacks(NULL, snap);
	}
	view_advance(&top->display.view, snap);
	return 0;
}

static bool has_target(const struct measure_options *options)
{
	return options->cpus || options->pids || options->tids || options->cgroup;
}

/* Opens the shared session, and closes it again if it has no events. */
static int try_shared(struct top *top)
{
	auto_snapshot snap = device_open(&top->shared, DEVICE_SHARED) ? NULL :
			     device_dump(&top->shared, "");

	if (snap && snap->nr_events)
		top->names = names_new();
	else
		device_close(&top->shared);
	return snap ? 0 : -1;
}

static int attach(struct top *top)
{
	top->display.origin = top->input;
	if (top->input)
		return 0;
	if (!top->query.commands.count && !has_target(&top->options) && try_shared(top))
		return -1;
	top->display.origin = top->shared.open ? "the shared session" : "a private session";
	if (top->shared.open)
		return 0;
	if (!top->query.commands.count && query_add(&top->query, overview))
		return -1;
	top->query.widens_func = true;
	if (query_attach(&top->query, &top->measure))
		return -1;
	query_prepare_drains(&top->query);
	return 0;
}

static int watch(struct top *top)
{
	struct display *display = &top->display;
	struct measure *measure = &top->measure;

	if (display_check() || measure_begin(measure, &top->options) || attach(top) ||
	    measure_start(measure) || refresh_view(top) || display_open(display))
		return -1;
	measure_watch(measure, STDIN_FILENO);
	display->interval_ns = top->options.interval_ns;
	display->warning = measure->warning;
	for (;;) {
		enum measure_step step;

		display_draw(display);
		measure->options.interval_ns = display->interval_ns;
		step = measure_wait(measure);
		if (step <= MEASURE_DONE)
			return step == MEASURE_DONE ? 0 : -1;
		if (step == MEASURE_RESIZED)
			display_resize();
		if (step == MEASURE_INTERVAL && !display->paused && refresh_view(top))
			return -1;
		/* At every step, or a refresh that outlasts the interval would starve the keys. */
		if (!display_take_keys(display))
			return 0;
	}
}

static int take_option(void *context, int code, char **argv)
{
	struct top *top = context;

	top->query.numeric |= code == OPT_NUMERIC;
	if (code == OPT_FILE)
		return query_add_file(&top->query, optarg);
	if (code != OPT_INPUT)
		return measure_option(&top->options, code, argv);
	top->input = optarg;
	return strcmp(optarg, "-") ? 0 : fail("-i needs a file; standard input is for the keys");
}

static int run_top(struct top *top, int argc, char **argv)
{
	int err;

	for (int i = optind; i < argc; i++)
		if (query_add(&top->query, argv[i]))
			return EXIT_FAILURE;
	if (top->input && (top->query.commands.count || has_target(&top->options))) {
		print_error("-i watches a file, so it takes no commands and no target");
		return usage_hint(argv[0]);
	}
	if (query_has_logs(&top->query)) {
		print_error("top shows rates, not a log; write count or scope, or use run");
		return usage_hint(argv[0]);
	}
	if (top->query.hints.open.count) {
		print_error("top shows rates, not the scopes that are open; use run");
		return usage_hint(argv[0]);
	}
	err = watch(top);
	display_close(&top->display);
	/* Print the events' errors and notes, since the screen may have had no room for them. */
	if (top->display.view.now)
		warn_of_notices(top->display.view.now);
	return measure_end(&top->measure, err);
}

int cmd_top(int argc, char **argv)
{
	struct top top = {
		.options.interval_ns = NS_PER_SECOND,
		.display.view.kind = VIEW_KEYS,
		.totals = TOTALS_DEFAULTS,
	};
	int status = parse_options(&usage_top, OPERANDS_ANYWHERE, argc, argv, take_option, &top);

	if (status == OPTIONS_OK)
		status = run_top(&top, argc, argv);
	view_release(&top.display.view);
	snapshot_free(top.totals.snap);
	query_release(&top.query);
	device_close(&top.shared);
	names_free(top.names);
	return status;
}
