// SPDX-License-Identifier: GPL-2.0
/* `cputrace ctl`: commands for the shared session, which outlives the program. */
#include <getopt.h>
#include <stdlib.h>

#include "format/outfile.h"
#include "live/folder.h"
#include "live/script.h"
#include "live/send.h"
#include "subcommand.h"

static const char help[] =
	"Usage: cputrace ctl [OPTION...] COMMAND|QUESTION...\n"
	"       cputrace ctl [--dry-run] [--dir FOLDER] [--state FILE]\n\n"
	"Send commands to the shared session, in order; 'cputrace dump' shows it.\n"
	"The commands are count, scope, remove, start, stop, reset and dump.\n\n"
	"  -f, --file FILE       take commands from FILE; - is standard input\n"
	"      --dir FOLDER      apply its files in name order, each wholly or not at all\n"
	"      --state FILE      list there what --dir added; first remove what it lists\n"
	"      --dry-run         print the commands as the module would get them\n\n"
	"Examples:\n"
	"  cputrace ctl 'count sched:sched_switch by=comm' 'scope vfs_read'\n"
	"  cputrace ctl stop reset\n"
	"  cputrace ctl -f probes.cputrace\n"
	"  cputrace ctl --dry-run 'count sched:sched_switch by=$next->pid'\n"
	"  cputrace ctl --dry-run --dir /etc/cputrace.d\n"
	"  cputrace ctl 'remove *'\n";

enum { OPTION_DRY_RUN = 0x100, OPTION_DIR, OPTION_STATE };

static const struct option long_options[] = {
	{ "file", required_argument, NULL, 'f' },
	{ "dir", required_argument, NULL, OPTION_DIR },
	{ "state", required_argument, NULL, OPTION_STATE },
	{ "dry-run", no_argument, NULL, OPTION_DRY_RUN },
	{ "help", no_argument, NULL, 'h' },
	{}
};

struct ctl_command {
	struct strings commands;
	const char *folder, *state;
	bool dry_run, wants_help;
};

static int check_options(const struct ctl_command *ctl, bool has_commands)
{
	if (!ctl->folder && !ctl->state)
		return has_commands ? 0 : fail("there are no commands to send");
	if (has_commands)
		return fail("--dir and --state cannot be combined with other commands");
	if (ctl->state && ctl->dry_run)
		return fail("--state cannot be combined with --dry-run");
	return 0;
}

static int parse_options(struct ctl_command *ctl, int argc, char **argv)
{
	bool given = false;
	int code, err = 0;

	while (!err && (code = getopt_long(argc, argv, "-f:h", long_options, NULL)) != -1) {
		given |= code == OPTION_OPERAND || code == 'f';
		if (code == OPTION_OPERAND)
			err = script_add(&ctl->commands, optarg);
		else if (code == 'f')
			err = script_add_file(&ctl->commands, optarg);
		else if (code == OPTION_DIR)
			ctl->folder = optarg;
		else if (code == OPTION_STATE)
			ctl->state = optarg;
		else if (code == OPTION_DRY_RUN)
			ctl->dry_run = true;
		else if (code == 'h')
			ctl->wants_help = true;
		else
			err = -1;
	}
	for (; !err && optind < argc; optind++, given = true)
		err = script_add(&ctl->commands, argv[optind]);
	return err || ctl->wants_help ? err : check_options(ctl, given);
}

static int print_output(const struct buffer *output)
{
	struct outfile file;

	if (!output->length)
		return 0;
	if (outfile_open(&file, NULL, stdout))
		return -1;
	fwrite(output->data, 1, output->length, file.stream);
	return outfile_close(&file);
}

static int print_plan(const struct plan *plan)
{
	struct buffer output = {};
	int err;

	for (size_t i = 0; i < plan->count; i++)
		buffer_printf(&output, "%s\n", plan->commands[i].text);
	err = print_output(&output);
	free(output.data);
	return err;
}

static int carry_out(struct plan *plan)
{
	struct outcome outcome = { .store_dump = print_output };
	struct device device;
	int err = device_open(&device, DEVICE_SHARED) ?: plan_send(plan, &device, &outcome);

	outcome_warn(&outcome, &device);
	outcome_release(&outcome);
	device_close(&device);
	return err;
}

/* Every command is checked and translated before the first is sent. */
static int send_commands(const struct ctl_command *ctl)
{
	struct names *names = names_new();
	struct plan plan = {};
	int err = plan_make(&plan, names, &ctl->commands, &(struct rewrite_target){}) ?:
		  ctl->dry_run ? print_plan(&plan) : carry_out(&plan);

	if (!err)
		plan_report_skipped(&plan);
	plan_release(&plan);
	names_free(names);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int send_folder(const struct ctl_command *ctl)
{
	struct buffer output = {};
	int err = ctl->dry_run ? folder_translate(ctl->folder, &output) :
				 folder_apply(ctl->folder, ctl->state);

	err |= print_output(&output);
	free(output.data);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_ctl(int argc, char **argv)
{
	struct ctl_command ctl = {};
	int status = EXIT_SUCCESS;

	if (parse_options(&ctl, argc, argv))
		status = usage_hint(argv[0]);
	else if (ctl.wants_help)
		fputs(help, stdout);
	else if (ctl.folder || ctl.state)
		status = send_folder(&ctl);
	else
		status = send_commands(&ctl);
	strings_release(&ctl.commands);
	return status;
}
