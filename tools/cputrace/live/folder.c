// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "autoload.h"
#include "command_file.h"
#include "folder.h"
#include "format/outfile.h"
#include "names/line.h"
#include "remove.h"
#include "send.h"

#define STATE_HEADER "# Events that 'cputrace ctl --dir' added.\n"

/* The commands of one file. Line i + 1 became the plan's commands from starts[i] up to the next. */
struct command_file {
	const char *path;
	struct strings lines;
	size_t *starts;
};

struct loader {
	struct names *names;
	struct plan plan;		/* one for all files, so that it makes no name twice */
	struct device device;
	struct strings added;		/* names of events */
	struct buffer *translation;	/* if set, nothing is sent */
	bool no_device;			/* opening it has failed, and would fail again */
};

/* Backups that editors and package managers leave would add each event twice. */
static bool is_leftover(const char *name)
{
	return name_is_among(name, "#*# *~ *.bak *.old *.orig *.save *.disabled README*") ||
	       name_is_among(name, "*.dpkg-* *.ucf-* *.rpmnew *.rpmsave");
}

static int list_files(struct strings *paths, const char *folder)
{
	auto_strings names = {};
	int err = list_folder(&names, folder);
	struct stat status;

	strings_sort(&names);
	for_each_string(name, &names) {
		auto_string path = xasprintf("%s/%s", folder, name);

		/* A broken link stays, to be reported as a file that cannot be read. */
		if (!is_leftover(name) && (stat(path, &status) || S_ISREG(status.st_mode)))
			strings_add(paths, no_free_ptr(path));
	}
	return err ? fail("cannot read the folder %s: %s", folder, strerror(-err)) : 0;
}

static int reject_line(const struct command_file *file, size_t index)
{
	return fail("%s:%zu: because of this line, the whole file is left out", file->path,
		    index + 1);
}

/* A file may hold only commands that can be rolled back. */
static int check_verb(const char *text)
{
	struct line line = {};
	int err = line_parse(&line, text);
	enum cpt_verb verb = line.command.verb;

	if (!err && verb != CPT_VERB_ADD && verb != CPT_VERB_START && verb != CPT_VERB_STOP)
		err = fail("these files take count, scope, log, start and stop, not '%s'", text);
	return err;
}

static int translate(struct loader *loader, struct command_file *file)
{
	const struct rewrite_target target = { .takes_sets = module_takes_sets };
	struct plan *plan = &loader->plan;

	file->starts = xcalloc(file->lines.count + 1, sizeof(*file->starts));
	file->starts[0] = plan->count;
	for (size_t i = 0; i < file->lines.count; i++) {
		const struct strings line = { .items = &file->lines.items[i], .count = 1 };

		if (*line.items[0] &&
		    (check_verb(line.items[0]) ||
		     plan_make(plan, loader->names, &line, &target)))
			return reject_line(file, i);
		file->starts[i + 1] = plan->count;
	}
	return 0;
}

static int send_lines(struct loader *loader, const struct command_file *file,
		      struct outcome *outcome)
{
	for (size_t i = 0; i < file->lines.count; i++) {
		struct plan part = { .commands = loader->plan.commands + file->starts[i],
				     .count = file->starts[i + 1] - file->starts[i] };
		int err = plan_send(&part, &loader->device, outcome);

		plan_report_skipped(&part);
		strings_release(&part.skipped);
		if (err)
			return reject_line(file, i);
	}
	return 0;
}

/* Another client may have removed the event meanwhile. */
static int send_unless_gone(struct device *device, const char *command)
{
	int err = device_try(device, command);

	return err && err != -ENOENT ? device_explain(device, err) : 0;
}

/* Removes those of the events @names, which it sorts, that are still in the shared session. */
static int remove_events(struct device *device, struct strings *names)
{
	auto_snapshot now = names->count ? device_dump(device, "") : NULL;
	auto_buffer commands = {};
	int err = 0;

	strings_sort(names);
	buffer_add(&commands, "", 0);
	if (now)
		add_removals(&commands, names, now);
	/* A session that has used up its memory may be unable to give a dump. */
	for (size_t i = 0; !now && i < names->count; i++)
		add_command_on(&commands, "remove", names->items[i]);
	for_each_word(command, commands.data, "\n")
		err |= send_unless_gone(device, command);
	return err;
}

/* Undoes the changes in this client's receipts, latest first, and so no other client's. */
static int roll_back(struct device *device, const struct outcome *outcome)
{
	auto_strings added = {};
	int err;

	for_each_item(receipt, outcome->receipts, outcome->nr_receipts)
		if (receipt->kind == RECEIPT_ADDED)
			strings_add(&added, xstrdup(receipt->name));
	err = remove_events(device, &added);
	for (size_t i = outcome->nr_receipts; i--;) {
		const struct receipt *receipt = &outcome->receipts[i];
		const char *verb = receipt->kind == RECEIPT_WAS_RUNNING ? "start" : "stop";
		auto_buffer command = {};

		if (!receipt->name)
			buffer_printf(&command, "%s\n", verb);
		else if (!strings_have(&added, receipt->name))
			add_command_on(&command, verb, receipt->name);
		err |= command.length ? send_unless_gone(device, command.data) : 0;
	}
	return err;
}

static int open_device(struct device *device)
{
	if (device_open(device, DEVICE_SHARED))
		return -1;
	if (device_has_receipts(device))
		return 0;
	print_error("the loaded module is older than this command, and cannot take a file back");
	print_cure("Load the new one: modprobe -r cputrace && modprobe cputrace");
	return -1;
}

static int open_once(struct loader *loader)
{
	if (!loader->device.open && !loader->no_device)
		loader->no_device = open_device(&loader->device);
	return loader->no_device ? -1 : 0;
}

static int send_file(struct loader *loader, const struct command_file *file)
{
	struct outcome outcome = {};
	int err = open_once(loader) ?: send_lines(loader, file, &outcome);

	if (!err)
		outcome_warn(&outcome, &loader->device);
	else if (roll_back(&loader->device, &outcome))
		print_error("%s may be applied in part; 'cputrace dump' shows what is", file->path);
	for (size_t i = 0; !err && i < outcome.nr_receipts; i++)
		if (outcome.receipts[i].kind == RECEIPT_ADDED)
			strings_add(&loader->added, xstrdup(outcome.receipts[i].name));
	outcome_release(&outcome);
	return err;
}

static int load_file(struct loader *loader, const char *path)
{
	struct command_file file = { .path = path };
	size_t first = loader->plan.count;
	auto_string text = command_file_text(path);
	int err;

	split_lines(&file.lines, text ?: "", true);
	err = text ? translate(loader, &file) : -1;
	if (!err)
		plan_report_skipped(&loader->plan);
	strings_release(&loader->plan.skipped);
	if (!err && loader->translation) {
		for (size_t i = first; i < loader->plan.count; i++)
			buffer_printf(loader->translation, "%s\n", loader->plan.commands[i].text);
	} else if (!err && loader->plan.count > first) {
		err = send_file(loader, &file);
	}
	strings_release(&file.lines);
	free(file.starts);
	return err;
}

static int load_files(struct loader *loader, const struct strings *paths)
{
	int err = 0;

	loader->names = names_new();
	for (size_t i = 0; i < paths->count; i++)
		err |= load_file(loader, paths->items[i]);
	plan_release(&loader->plan);
	names_free(loader->names);
	return err;
}

static int remove_listed(struct loader *loader, const char *state)
{
	auto_strings names = {};
	auto_buffer text = {};
	int err = buffer_read_file(&text, state);

	if (err)
		err = err == -ENOENT ? 0 : fail("cannot read %s: %s", state, strerror(-err));
	else if (starts_with(text.data, STATE_HEADER))
		strings_split(&names, text.data + strlen(STATE_HEADER), "\n");
	else if (text.length)
		err = fail("%s was not written by --state; name a new file", state);
	if (names.count && module_is_loaded())
		err = open_once(loader) ?: remove_events(&loader->device, &names);
	return err;
}

static int replace_events(struct loader *loader, const struct strings *paths, const char *state)
{
	struct outfile list;
	int err;

	if (outfile_open(&list, state, stdout))
		return -1;
	if (remove_listed(loader, state)) {
		outfile_discard(&list);
		return -1;
	}
	err = load_files(loader, paths);
	fputs(STATE_HEADER, list.stream);
	for (size_t i = 0; i < loader->added.count; i++)
		fprintf(list.stream, "%s\n", loader->added.items[i]);
	return outfile_close(&list) | err;
}

int folder_apply(const char *folder, const char *state)
{
	auto_strings paths = {};
	struct loader loader = {};
	sigset_t endings, earlier;
	int err;

	if (folder && list_files(&paths, folder))
		return -1;
	/* Block SIGINT and SIGTERM, so no file is left half applied. plan_send() polls for them. */
	sigemptyset(&endings);
	sigaddset(&endings, SIGINT);
	sigaddset(&endings, SIGTERM);
	sigprocmask(SIG_BLOCK, &endings, &earlier);
	err = state ? replace_events(&loader, &paths, state) : load_files(&loader, &paths);
	sigprocmask(SIG_SETMASK, &earlier, NULL);
	device_close(&loader.device);
	strings_release(&loader.added);
	return err;
}

int folder_translate(const char *folder, struct buffer *output)
{
	struct loader loader = { .translation = output };
	auto_strings paths = {};

	return list_files(&paths, folder) ?: load_files(&loader, &paths);
}
