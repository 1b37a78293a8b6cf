// SPDX-License-Identifier: GPL-2.0
/* `cputrace stat`: perf stat's options and output over the module's counters. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "format/outfile.h"
#include "stat/stat.h"
#include "subcommand.h"

#define DEFAULT_EVENTS "context-switches,cpu-migrations,page-faults," \
		       "cycles,instructions,branches,branch-misses"
#define DETAILED_EVENTS "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses"

struct stat_command {
	struct stat_run run;
	struct stat_display display;
	struct outfile file;
	FILE *destination;	/* of --append or --log-fd */
	const char *path;
	uint64_t repeats, log_fd;
	uint64_t last_interval_ns;
	bool append, plain_numbers, detailed;
};

static bool counts_tasks(const struct measure_options *options)
{
	return options->pids || options->tids || measure_follows_program(options);
}

static int check_options(struct stat_command *stat)
{
	struct measure_options *options = &stat->run.options;

	for (size_t i = 0; i < stat->run.events.count; i++)
		if (stat->run.events.items[i].cgroup && counts_tasks(options))
			return fail("-G cannot be combined with -p or -t");
	if ((options->pids || options->tids) && (options->all || options->cpus)) {
		print_warning("-p and -t override -a and -C");
		options->all = false;
		options->cpus = NULL;
	}
	if (stat->run.per_cpu && counts_tasks(options))
		return fail("-A needs -a or -C");
	if (options->max_intervals && !options->interval_ns)
		return fail("--interval-count needs -I");
	if (stat->repeats != 1 && !options->program && !options->duration_ns)
		return fail("-r needs a program or --timeout");
	if (stat->path && stat->log_fd)
		return fail("-o and --log-fd cannot be combined");
	if (stat->display.json && stat->display.separator)
		return fail("-j and -x cannot be combined");
	return 0;
}

static int take_option(void *context, int code, char **argv)
{
	struct stat_command *stat = context;
	struct stat_run *run = &stat->run;

	stat->detailed |= code == OPT_DETAILED;
	stat->append |= code == OPT_APPEND;
	stat->display.json |= code == OPT_JSON_OUTPUT;
	run->per_cpu |= code == OPT_NO_AGGR;
	switch (code) {
	case OPT_EVENT:
		return stat_events_add(&run->events, optarg);
	case OPT_FILTER:
		return stat_events_filter(&run->events, optarg);
	case OPT_CGROUP:
		run->options.all = true;
		if (!run->events.count)
			return fail("-G must follow the -e of the events that it is for");
		return stat_events_assign_cgroups(&run->events, optarg);
	case OPT_INTERVAL_COUNT:
		return parse_number("--interval-count", optarg, 1, UINT_MAX,
				    &run->options.max_intervals);
	case OPT_TIMEOUT:
		return parse_duration("--timeout", optarg, NS_PER_MS, &run->options.duration_ns);
	case OPT_REPEAT:
		return parse_number("-r", optarg, 0, UINT_MAX, &stat->repeats);
	case OPT_LOG_FD:
		return parse_number("--log-fd", optarg, 1, INT_MAX, &stat->log_fd);
	case OPT_FIELD_SEPARATOR:
		stat->display.separator = strcmp(optarg, "\\t") ? optarg : "\t";
		return 0;
	case OPT_OUTPUT:
		stat->path = strcmp(optarg, "-") ? optarg : NULL;
		return 0;
	case OPT_BIG_NUM:
	case OPT_NO_BIG_NUM:
		stat->plain_numbers = code == OPT_NO_BIG_NUM;
		return 0;
	case OPT_END:
		run->options.program = argv[optind] ? &argv[optind] : NULL;
		stat->display.repeated = stat->repeats > 1 && !run->options.interval_ns;
		return check_options(stat);
	default:
		return measure_option(&run->options, code, argv);
	}
}

static int prepare_events(struct stat_command *stat)
{
	struct stat_run *run = &stat->run;
	bool tasks = counts_tasks(&run->options);

	if (!run->events.count)
		stat_events_add(&run->events, tasks ? "task-clock," DEFAULT_EVENTS :
						      "cpu-clock," DEFAULT_EVENTS);
	if (stat->detailed)
		stat_events_add(&run->events, DETAILED_EVENTS);
	stat_split_hybrid(run);
	if (!tasks && stat_choose_cpus(run))
		return -1;
	for_each_stat_event(event, run)
		event->cells = xcalloc(stat_nr_cells(run), sizeof(struct stat_cell));
	return 0;
}

static int open_output(struct stat_command *stat)
{
	struct stat_display *display = &stat->display;

	if (stat->log_fd) {
		stat->destination = fdopen(fcntl(stat->log_fd, F_DUPFD_CLOEXEC, 0), "w");
		if (!stat->destination)
			return fail("descriptor %" PRIu64 " of --log-fd is not open for writing",
				    stat->log_fd);
	} else if (stat->path && stat->append) {
		stat->destination = fopen(stat->path, "ae");
		if (!stat->destination)
			return fail("cannot append to %s: %s", stat->path, strerror(errno));
	}
	if (outfile_open(&stat->file, stat->destination ? NULL : stat->path,
			 stat->destination ?: stderr))
		return -1;
	display->stream = stat->file.stream;
	if (stat->path && !display->json) {
		time_t now = time(NULL);
		char date[32];

		fprintf(display->stream, "# started on %s\n", ctime_r(&now, date));
	}
	if (!stat->plain_numbers && !display->json && !display->separator)
		setlocale(LC_NUMERIC, "");
	return 0;
}

static int enable_events(void *context, bool on, const char *name)
{
	struct stat_run *run = context;
	/*
	 * Counters with enable_on_exec are left to the kernel, so work before exec is not counted.
	 */
	bool by_exec = measure_starts_on_exec(&run->options) && !run->measure.program.ran;
	bool found = !name;

	/* Start the module first and stop it last, so the perf counters do not count that work. */
	if (on && !name && tracepoints_enable(run, true, NULL))
		return -1;
	for_each_item(event, run->events.items, by_exec ? 0 : run->events.count) {
		if (name && strcmp(name, event->name) && strcmp(name, event->typed ?: event->name))
			continue;
		found = true;
		counters_enable(event, on);
		if (name && event->tracepoint && tracepoints_enable(run, on, event))
			return -1;
	}
	if (!on && !name && tracepoints_enable(run, false, NULL))
		return -1;
	return !found;
}

static void list_events(void *context)
{
	const struct stat_run *run = context;

	for_each_stat_event(event, run)
		fprintf(stderr, "%s\n", event->name);
}

static int read_counts(struct stat_command *stat, uint64_t now)
{
	struct stat_run *run = &stat->run;

	for_each_stat_event(event, run)
		if (counters_read(event))
			return -1;
	if (tracepoints_read(run))
		return -1;
	display_take(&stat->display, run, now - stat->last_interval_ns);
	stat->last_interval_ns = now;
	if (!run->options.interval_ns)
		return 0;
	display_interval(&stat->display, run, now - run->measure.start_ns);
	return outfile_flush(&stat->file);
}

static int count(struct stat_command *stat)
{
	struct stat_run *run = &stat->run;
	struct measure *measure = &run->measure;
	enum measure_step step;

	if (measure_begin(measure, &run->options) || tracepoints_attach(run) || counters_open(run))
		return -1;
	measure->ops = (struct control_ops){ enable_events, list_events, run };
	if (measure_start(measure))
		return -1;
	stat->last_interval_ns = measure->start_ns;
	while ((step = measure_wait(measure)) > MEASURE_DONE)
		if (step == MEASURE_INTERVAL && read_counts(stat, monotonic_ns()))
			return -1;
	return step == MEASURE_DONE ? read_counts(stat, measure->end_ns) : -1;
}

static void print_warnings(const struct stat_run *run)
{
	const struct program *program = &run->measure.program;

	for_each_stat_event(event, run)
		if (event->dropped)
			print_warning("the count of %s is low: %" PRIu64 " hits or tasks were lost",
				      event->name, event->dropped);
	if (program->signal && program->signal != SIGPIPE && !run->measure.signal)
		fprintf(stderr, "%s: %s\n", run->options.program[0], strsignal(program->signal));
}

static void detach(struct stat_run *run)
{
	query_release(&run->query);
	for_each_stat_event(event, run) {
		counters_close(event);
		for (size_t cell = 0; cell < stat_nr_cells(run); cell++) {
			event->cells[cell].now = (struct counter_value){};
			event->cells[cell].shown = (struct counter_value){};
		}
	}
}

/* One run of --repeat. Returns its exit status, and sets *@last if no run is to follow. */
static int run_once(struct stat_command *stat, uint64_t number, bool *last)
{
	struct stat_run *run = &stat->run;
	int err = count(stat);

	run->options.is_repeat = true;
	*last = err || run->measure.signal || number == stat->repeats;
	if (!err) {
		print_warnings(run);
		if (!run->options.interval_ns && (*last || !stat->repeats))
			display_totals(&stat->display, run);
		if (*last)
			err = outfile_close(&stat->file);
		else if (!stat->repeats)
			err = outfile_flush(&stat->file);
		*last |= !!err;
	}
	detach(run);
	return measure_end(&run->measure, err);
}

static int run_all(struct stat_command *stat)
{
	int status = EXIT_FAILURE;
	bool last = false;

	if (prepare_events(stat) || open_output(stat))
		return status;
	for (uint64_t number = 1; !last; number++)
		status = run_once(stat, number, &last);
	return status;
}

int cmd_stat(int argc, char **argv)
{
	struct stat_command stat = { .run.options.ignores_stop = true, .repeats = 1 };
	int status = parse_options(&usage_stat, OPERANDS_LAST, argc, argv, take_option, &stat);

	if (status == OPTIONS_OK)
		status = run_all(&stat);
	outfile_discard(&stat.file);
	if (stat.destination)
		fclose(stat.destination);
	stat_events_release(&stat.run.events);
	free(stat.run.cpus);
	return status;
}
