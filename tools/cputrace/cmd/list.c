// SPDX-License-Identifier: GPL-2.0
/* `cputrace list`: what can be counted, and what each source has to say. */
#include <fnmatch.h>
#include <linux/btf.h>
#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "base/escape.h"
#include "format/outfile.h"
#include "format/table.h"
#include "live/command_file.h"
#include "names/perf_events.h"
#include "names/state.h"
#include "names/tracefs.h"
#include "probe/probes.h"
#include "subcommand.h"

struct listing {
	struct outfile file;
	struct kernel_types types;
	struct user_types user_types;
	struct tep_handle *formats;
	bool verbose, questions;
	size_t shown;
};

static void show(struct listing *listing, const char *name)
{
	put_text(listing->file.stream, name);
	fputc('\n', listing->file.stream);
	listing->shown++;
}

static void show_details(struct listing *listing, struct strings *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		fprintf(listing->file.stream, "    %s\n", lines->items[i]);
	strings_release(lines);
}

static void describe_field(struct strings *lines, const struct tep_format_field *field)
{
	const char *type = field->type + (starts_with(field->type, "__") &&
					  field->flags & TEP_FIELD_IS_DYNAMIC ?
					  strcspn(field->type, " ") + 1 : 0);
	int length = strcspn(type, "[");

	strings_add(lines, xasprintf("%.*s%s%s%s", length, type,
				     length && type[length - 1] == '*' ? "" : " ", field->name,
				     type + length));
}

static void show_tracepoint(struct listing *listing, const char *name)
{
	struct strings lines = {};
	const struct tep_event *event;

	show(listing, name);
	if (!listing->verbose)
		return;
	if (!listing->formats)
		listing->formats = tracefs_new_formats();
	event = tracefs_event(listing->formats, name, &listing->types);
	for (const struct tep_format_field *field = event ? event->format.fields : NULL; field;
	     field = field->next)
		describe_field(&lines, field);
	if (cpt_event_has_request(probe_name(name)))
		strings_add(&lines, xstrdup("struct request *rq"));
	if (!starts_with(name, "syscalls:"))
		prototype_describe(&lines,
				   prototype_of_tracepoint(&listing->types, probe_name(name)));
	show_details(listing, &lines);
}

static int list_events(struct listing *listing, const char *wanted)
{
	static const char *const task_states[] = { "task:offcpu", "task:oncpu", "task:runq" };
	bool anywhere = !is_glob(wanted) && !strpbrk(wanted, ":/");
	auto_string glob = xasprintf("%s%s%s", anywhere ? "*" : "", wanted,
				     anywhere || wanted[strlen(wanted) - 1] == ':' ? "*" : "");
	auto_strings found = {};
	int err;

	for (const struct named_perf_event *event = named_perf_events; event->name; event++)
		if (!fnmatch(glob, event->name, 0))
			show(listing, event->name);
	for (size_t i = 0; i < ARRAY_SIZE(task_states); i++)
		if (!fnmatch(glob, task_states[i], 0))
			show(listing, task_states[i]);
	err = tracefs_match(&found, strpbrk(glob, ":/") ? glob : "*");
	for_each_string(name, &found)
		if (strpbrk(glob, ":/") || !fnmatch(glob, name, 0) ||
		    !fnmatch(glob, probe_name(name), 0))
			show_tracepoint(listing, name);
	return err;
}

static int list_functions(struct listing *listing, const char *wanted)
{
	/* probes_find() checks only globs against kallsyms, so make a plain name into one. */
	size_t last = strlen(wanted) - 1;
	bool in_kernel = *wanted == 'k';
	auto_string glob = !in_kernel || is_glob(wanted) ? xstrdup(wanted) :
			   wanted[last] == ':' ? xasprintf("%s*", wanted) :
			   xasprintf("%.*s[%c]", (int)last, wanted, wanted[last]);
	struct probes probes;
	int err = probes_find(&probes, glob, &(struct probe_use){});

	for_each_item(probe, probes.items, probes.count) {
		struct strings lines = {};

		show(listing, probe->label ?: probe->source);
		if (listing->verbose && probe->unfit)
			strings_add(&lines, xasprintf("cannot be probed: %s", probe->unfit));
		else if (listing->verbose && in_kernel)
			prototype_describe(&lines,
					   prototype_of_function(&listing->types,
								 probe_name(probe->source)));
		else if (listing->verbose && !probe->details.count)
			strings_add(&lines, xstrdup(probe->source));
		for (size_t i = 0; listing->verbose && i < probe->details.count; i++)
			strings_add(&lines, escape_text(probe->details.items[i], NULL));
		if (listing->verbose && !in_kernel && !probe->unfit)
			user_values_describe(&listing->user_types, probe, &lines);
		show_details(listing, &lines);
	}
	probes_release(&probes);
	return err;
}

static int list_members(struct listing *listing, const char *wanted)
{
	struct kernel_type type = kernel_struct(&listing->types, strrchr(wanted, ' ') + 1);
	struct strings lines = {};

	if (!kernel_types_available(&listing->types))
		return fail("this kernel has no BTF; set CPUTRACE_BTF to a file that has it");
	if (!type.btf) {
		struct cpt_nearest nearest = { .typed = cpt_span_of(strrchr(wanted, ' ') + 1) };

		kernel_types_consider(&listing->types, BTF_KIND_STRUCT, "", &nearest);
		return nearest.name ? fail("nothing matches '%s' (did you mean struct %s?)", wanted,
					   nearest.name) : 0;
	}
	show(listing, wanted);
	struct_describe(&lines, type);
	show_details(listing, &lines);
	return 0;
}

struct question {
	const char *name;
	char *summary, *subject;
	struct strings details;
};

/* A question's first comment, after any licence line, says what it asks. */
static struct question read_question(const char *name)
{
	auto_string text = question_text(name);
	struct question question = { .name = name };

	for_each_word(line, text ?: "", "\r\n") {
		if (strstr(line, "SPDX-License"))
			continue;
		if (!question.subject && starts_with(line, "# subject: "))
			question.subject = escape_text(line + strlen("# subject: "), NULL);
		else if (!question.summary && *line == '#')
			question.summary = escape_text(line + strspn(line, "# "), NULL);
		else if (strcmp(line, "#"))
			strings_add(&question.details, escape_text(line, NULL));
	}
	return question;
}

/* Those without a subject come last. */
static int compare_questions(const void *first, const void *second)
{
	const struct question *a = first, *b = second;

	return COMPARE(!a->subject, !b->subject) ?: strcmp(a->subject ?: "", b->subject ?: "") ?:
	       strcmp(a->name, b->name);
}

/* Only a question's name starts in the first column, where scripts look for it. */
static void show_questions(struct listing *listing, struct question *questions, size_t count)
{
	const char *subject = "";

	for_each_item(question, questions, count) {
		if (count > 1 && strcmp(subject, question->subject ?: "other"))
			print_styled(&listing->file, STYLE_HEADING, "%s%-16s # %s",
				     *subject ? "\n" : "", "", question->subject ?: "other");
		subject = question->subject ?: "other";
		fprintf(listing->file.stream, "%-16s %s\n", question->name,
			question->summary ?: "");
		if (listing->verbose)
			show_details(listing, &question->details);
	}
	listing->shown += count;
}

static void release_question(struct question *question)
{
	free(question->summary);
	free(question->subject);
	strings_release(&question->details);
}

static int list_questions(struct listing *listing, const char *wanted)
{
	struct question *questions AUTO_FREE = NULL;
	auto_strings names = {};
	size_t count = 0;

	question_names(&names);
	for_each_string(name, &names) {
		struct question question = read_question(name);

		if (!fnmatch(wanted, name, 0) || !strcasecmp(wanted, question.subject ?: "other"))
			*APPEND(questions, count) = question;
		else
			release_question(&question);
	}
	SORT(questions, count, compare_questions);
	show_questions(listing, questions, count);
	for_each_item(question, questions, count)
		release_question(question);
	return 0;
}

static int list_one(struct listing *listing, const char *wanted)
{
	size_t shown_before = listing->shown;
	int err;

	if (listing->questions)
		err = list_questions(listing, wanted);
	else if (starts_with(wanted, "struct ") || starts_with(wanted, "union "))
		err = list_members(listing, wanted);
	else if (name_is_among(wanted, "kprobe:* kretprobe:* uprobe:* uretprobe:* usdt:*"))
		err = list_functions(listing, wanted);
	else
		err = list_events(listing, wanted);
	return err || listing->shown > shown_before ? err : fail("nothing matches '%s'", wanted);
}

static int take_option(void *context, int code, char **argv)
{
	struct listing *listing = context;

	listing->verbose |= code == OPT_VERBOSE;
	listing->questions |= code == OPT_QUESTIONS;
	return 0;
}

int cmd_list(int argc, char **argv)
{
	struct listing listing = {};
	int status = parse_options(&usage_list, OPERANDS_ANYWHERE, argc, argv, take_option,
				   &listing);
	int err = 0;

	if (status != OPTIONS_OK)
		return status;
	if (outfile_open(&listing.file, NULL, stdout))
		return EXIT_FAILURE;
	if (optind == argc)
		err = list_one(&listing, "*");
	for (int i = optind; i < argc; i++)
		err |= list_one(&listing, argv[i]);
	err |= outfile_close(&listing.file);
	if (listing.formats)
		tep_free(listing.formats);
	kernel_types_release(&listing.types);
	user_types_release(&listing.user_types);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}
