// SPDX-License-Identifier: GPL-2.0
/* `cputrace ctl`: commands for the shared session, which outlives the program. */
#include <stdlib.h>

#include "format/outfile.h"
#include "live/folder.h"
#include "live/script.h"
#include "live/send.h"
#include "subcommand.h"

struct ctl_command {
	struct strings commands;
	const char *folder, *state;
	bool has_commands, dry_run;
};

static int check_options(const struct ctl_command *ctl)
{
	if (!ctl->folder && !ctl->state)
		return ctl->has_commands ? 0 : fail("there are no commands to send");
	if (ctl->has_commands)
		return fail("--dir and --state cannot be combined with other commands");
	if (ctl->state && ctl->dry_run)
		return fail("--state cannot be combined with --dry-run");
	return 0;
}

static int take_option(void *context, int code, char **argv)
{
	struct ctl_command *ctl = context;

	ctl->has_commands |= code == OPT_OPERAND || code == OPT_FILE;
	switch (code) {
	case OPT_OPERAND:
		return script_add(&ctl->commands, NULL, optarg);
	case OPT_FILE:
		return script_add_file(&ctl->commands, NULL, optarg);
	case OPT_DIR:
		ctl->folder = optarg;
		break;
	case OPT_STATE:
		ctl->state = optarg;
		break;
	case OPT_DRY_RUN:
		ctl->dry_run = true;
		break;
	case OPT_END:
		for (; argv[optind]; ctl->has_commands = true)
			if (script_add(&ctl->commands, NULL, argv[optind++]))
				return -1;
		return check_options(ctl);
	}
	return 0;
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
	auto_buffer output = {};

	for (size_t i = 0; i < plan->count; i++)
		buffer_printf(&output, "%s\n", plan->commands[i].text);
	return print_output(&output);
}

static int send_plan(struct plan *plan)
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
	const struct rewrite_target target = { .takes_sets = module_takes_sets };
	struct names *names = names_new();
	struct plan plan = {};
	int err = plan_make(&plan, names, &ctl->commands, &target) ?:
		  ctl->dry_run ? print_plan(&plan) : send_plan(&plan);

	if (!err)
		plan_report_skipped(&plan);
	plan_release(&plan);
	names_free(names);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int send_folder(const struct ctl_command *ctl)
{
	auto_buffer output = {};
	int err = ctl->dry_run ? folder_translate(ctl->folder, &output) :
				 folder_apply(ctl->folder, ctl->state);

	err |= print_output(&output);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_ctl(int argc, char **argv)
{
	struct ctl_command ctl = {};
	int status = parse_options(&usage_ctl, OPERANDS_IN_ORDER, argc, argv, take_option, &ctl);

	if (status == OPTIONS_OK)
		status = ctl.folder || ctl.state ? send_folder(&ctl) : send_commands(&ctl);
	strings_release(&ctl.commands);
	return status;
}
