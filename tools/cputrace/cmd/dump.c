// SPDX-License-Identifier: GPL-2.0
/* cputrace dump: the shared session, or saved snapshots, in any format. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "format/rescue.h"
#include "live/log.h"
#include "names/names.h"
#include "profile/tracker.h"
#include "subcommand.h"

struct dump {
	struct output_options output;
	struct strings inputs;
	const char *glob, *counter;
	bool reset, open, numeric, log, follow;
};

/* The words of the module's own `dump` command work here too. */
static int take_word(struct dump *dump, const char *word)
{
	if (dump->inputs.count)
		strings_add(&dump->inputs, xstrdup(word));
	else if (!strcmp(word, "json"))
		dump->output.format = FORMAT_JSON;
	else if (!strcmp(word, "reset"))
		dump->reset = true;
	else if (!strcmp(word, "open"))
		dump->open = true;
	else if (starts_with(word, "counter="))
		dump->counter = strchr(word, '=') + 1;
	else if (!dump->glob)
		dump->glob = word;
	else
		return fail("one glob is enough; '%s' is a second (quote it from the shell)", word);
	return 0;
}

static int check_request(const struct dump *dump)
{
	if (dump->inputs.count && (dump->reset || dump->open || dump->counter))
		return fail("--reset, --open and --counter need a live session, not -i");
	if (dump->log && (dump->inputs.count || dump->reset || dump->open || dump->counter))
		return fail("--log and --follow go with none of -i, --reset, --open and --counter");
	if (dump->log && dump->glob)
		return fail("reading takes the records of all logs, so leave out '%s'", dump->glob);
	if (strpbrk(dump->glob ?: "", "\"\r\n") || strpbrk(dump->counter ?: "", "\"\r\n"))
		return fail("a name cannot hold a quote or a line break");
	return 0;
}

static int take_option(void *context, int code, char **argv)
{
	struct dump *dump = context;

	dump->numeric |= code == OPT_NUMERIC;
	dump->reset |= code == OPT_RESET;
	dump->open |= code == OPT_OPEN;
	dump->follow |= code == OPT_FOLLOW;
	dump->log |= code == OPT_LOG || code == OPT_FOLLOW;
	switch (code) {
	case OPT_INPUT:
		strings_add(&dump->inputs, xstrdup(optarg));
		return 0;
	case OPT_EVENT:
		dump->glob = optarg;
		return 0;
	case OPT_COUNTER:
		dump->counter = optarg;
		return 0;
	case OPT_MAP:
		dump->output.symbol_map = optarg;
		return 0;
	case OPT_END:
		for (int i = optind; argv[i]; i++)
			if (take_word(dump, argv[i]))
				return -1;
		return check_request(dump);
	default:
		return output_option(&dump->output, code);
	}
}

static struct snapshot *read_saved(const struct dump *dump)
{
	auto_snapshot all = snapshot_load(dump->inputs.items[0]), chosen = snapshot_new();

	if (!all)
		return NULL;
	for (size_t i = 1; i < dump->inputs.count; i++) {
		auto_snapshot snap = snapshot_load(dump->inputs.items[i]);

		if (!snap || snapshot_merge(all, snap, SNAP_MERGE_BESIDE))
			return NULL;
	}
	if (!dump->glob)
		return no_free_ptr(all);
	chosen->running = all->running;
	chosen->elapsed_ns = all->elapsed_ns;
	for_each_event(event, all)
		if (!fnmatch(dump->glob, event->name, 0))
			snapshot_merge_event(chosen, event, SNAP_MERGE_BESIDE);
	if (!chosen->nr_events)
		print_error("no event matches '%s'", dump->glob);
	return chosen->nr_events ? no_free_ptr(chosen) : NULL;
}

static struct snapshot *read_shared(const struct dump *dump, struct device *device)
{
	struct snapshot *snap = NULL;
	auto_buffer words = {};
	const char *start;

	buffer_printf(&words, "%s%s", dump->reset ? " reset" : "", dump->open ? " open" : "");
	if (dump->glob)
		buffer_printf(&words, " \"%s\"", dump->glob);
	if (dump->counter)
		buffer_printf(&words, " counter=\"%s\"", dump->counter);
	start = words.data + strspn(words.data, " ");
	if (!device_open(device, DEVICE_SHARED))
		snap = dump->reset ? device_dump_held(device, start) : device_dump(device, start);
	if (snap && !dump->numeric) {
		struct names *names = names_new();

		names_apply(names, snap);
		names_free(names);
		tracker_name_stacks(NULL, snap);
	}
	return snap;
}

/* A reset takes effect only once its numbers have been written. */
static int print_dump(const struct dump *dump)
{
	struct device device = {};
	auto_snapshot snap = NULL;
	auto_output out = {};
	bool failed;

	if (output_open(&out, &dump->output))
		return EXIT_FAILURE;
	snap = dump->inputs.count ? read_saved(dump) : read_shared(dump, &device);
	failed = !snap || output_snapshot(&out, snap) || outfile_flush(&out.file) ||
		 (dump->reset && device_commit(&device));
	if (failed && snap && dump->reset && !device_rollback(&device))
		rescue_snapshot(snap);
	failed = failed || output_close(&out);
	device_close(&device);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int check_for_logs(struct device *device)
{
	auto_snapshot snap = device_dump(device, "");

	if (snap && !snapshot_nr_logs(snap)) {
		print_error("the shared session has no log");
		print_cure("Add one, as in: cputrace ctl 'log sched:sched_process_exec show=comm'");
	}
	return snap && snapshot_nr_logs(snap) ? 0 : -1;
}

static int follow_log(struct log_reader *log, struct measure *measure)
{
	enum measure_step step;

	log_watch(log, measure);
	if (measure_start(measure))
		return -1;
	while ((step = measure_wait(measure)) > MEASURE_DONE)
		if (step == MEASURE_READABLE && log_serve(log))
			return -1;
	return step == MEASURE_DONE ? 0 : -1;
}

/* Signals wait for the end of a block, since records that were read exist nowhere else. */
static int print_log(const struct dump *dump)
{
	struct names *names = dump->numeric ? NULL : names_new();
	struct log_reader *log = NULL;
	struct measure measure = {};
	struct device device = {};
	auto_output out = {};
	bool failed;

	if (!records_check_format(&dump->output) && !output_open(&out, &dump->output) &&
	    !measure_begin(&measure, &(struct measure_options){}) &&
	    !device_open(&device, DEVICE_SHARED) && !check_for_logs(&device))
		log = log_open(&(struct log_options){ &device, 1, true, &out, names, -1, NULL });
	failed = !log || log_write_heading(log) || (dump->follow && follow_log(log, &measure)) ||
		 log_catch_up(log, true) || output_close(&out);
	log_close(log);
	device_close(&device);
	names_free(names);
	return measure_end(&measure, failed);
}

int cmd_dump(int argc, char **argv)
{
	struct dump dump = {};
	int status = parse_options(&usage_dump, OPERANDS_ANYWHERE, argc, argv, take_option, &dump);

	if (status == OPTIONS_OK)
		status = dump.log ? print_log(&dump) : print_dump(&dump);
	strings_release(&dump.inputs);
	return status;
}
