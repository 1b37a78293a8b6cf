// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "amend.h"
#include "command_file.h"
#include "names/line.h"
#include "names/presence.h"
#include "parameters.h"
#include "script.h"

#define VERBS "start stop reset enable disable dump count scope log remove"
/* After these, a table would hide what the user asked for, or miss its events. */
#define OPTIONS_WITHOUT_TABLES "name=* sum=* hist=* counters=*"
#define USE_DEPTH_MAX 8

/* One file on its way into a list of commands. */
struct script {
	const char *name;		/* for messages */
	unsigned int depth;		/* of "use" */
	struct strings *commands;
	struct script_hints *hints;
	struct parameters parameters;
	struct strings events;		/* the names of its events, even of those left out */
	size_t first_command, first_summary;
	enum { NO_TRY, TRY_TAKEN, TRY_LEFT_OUT } last_try;
	bool shows_open, is_machine_wide;
};

static int add_question(struct strings *commands, struct script_hints *hints, const char *text,
			unsigned int depth);

/* What follows the first word of @line, if that is @word; else NULL. */
static const char *after_word(const char *line, const char *word)
{
	size_t length = strcspn(line, BLANKS);

	return length == strlen(word) && starts_with(line, word) ?
	       line + length + strspn(line + length, BLANKS) : NULL;
}

/* To be freed; or NULL. */
static char *name_of_event(const char *command)
{
	struct line line;

	if (cpt_command_parse(&line.command, cpt_span_of(command), &line.error) ||
	    !line.command.request.name.text)
		return NULL;
	return span_copy(line.command.request.name);
}

static void note_event(struct script *script, const char *command)
{
	char *name = name_of_event(command);

	if (name)
		strings_add(&script->events, name);
}

static int take_command(struct script *script, const char *command)
{
	note_event(script, command);
	strings_add(script->commands, xstrdup(command));
	return 0;
}

static int take_try(struct script *script, const char *command)
{
	script->last_try = kernel_lacks_source_of(command) ? TRY_LEFT_OUT : TRY_TAKEN;
	if (script->last_try == TRY_TAKEN)
		return take_command(script, command);
	note_event(script, command);
	return 0;
}

static int take_else(struct script *script, const char *rest)
{
	const char *tried = after_word(rest, "try");
	bool is_wanted = script->last_try == TRY_LEFT_OUT;

	if (script->last_try == NO_TRY)
		return fail("%s: an 'else' must follow a 'try'", script->name);
	if (!tried)
		script->last_try = NO_TRY;
	if (is_wanted)
		return tried ? take_try(script, tried) : take_command(script, rest);
	note_event(script, tried ?: rest);
	return 0;
}

static int take_use(struct script *script, const char *rest)
{
	if (script->depth == USE_DEPTH_MAX)
		return fail("%s: questions use each other over %d deep; does one use itself?",
			    script->name, USE_DEPTH_MAX);
	return add_question(script->commands, script->hints, rest, script->depth + 1);
}

static int take_needs(struct script *script, const char *rest)
{
	size_t length = strcspn(rest, BLANKS);
	auto_string path = xstrndup(rest, length);

	if (access(path, F_OK))
		print_warning("%s: there is no %s: %s", script->name, path,
			      rest + length + strspn(rest + length, BLANKS));
	return 0;
}

static int take_option_value(struct script *script, const char *option, const char *value)
{
	struct script_hints *hints = script->hints;

	if (value && !strcmp(option, "-I"))
		return parse_duration(option, value, NS_PER_MS, &hints->interval_ns);
	if (value && !strcmp(option, "--top"))
		return parse_number(option, value, 0, UINT32_MAX, &hints->top);
	if (!value || strcmp(option, "--sort"))
		return fail("%s: options takes -a, --open, -I MS, --top N and --sort KEY, not '%s'",
			    script->name, option);
	free(hints->sort);
	hints->sort = xstrdup(value);
	return 0;
}

static int take_options(struct script *script, const char *rest)
{
	auto_strings words = {};

	strings_split(&words, rest, BLANKS);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];

		if (!strcmp(word, "-a"))
			script->is_machine_wide = true;
		else if (!strcmp(word, "--open"))
			script->shows_open = true;
		else if (take_option_value(script, word, ++i < words.count ? words.items[i] : NULL))
			return -1;
	}
	return 0;
}

static int take_table(struct script *script, const char *name)
{
	struct summaries *summaries = &script->hints->summaries;

	APPEND(summaries->items, summaries->count)->name = xstrdup(name);
	return 0;
}

static int take_column(struct script *script, const char *rest)
{
	struct summaries *summaries = &script->hints->summaries;

	if (summaries->count == script->first_summary)
		return fail("%s: a 'column' must follow a 'table'", script->name);
	strings_sort(&script->events);
	return summary_add_column(&summaries->items[summaries->count - 1], rest, &script->events);
}

static int take_line(struct script *script, const char *line)
{
	static const struct {
		const char *word;
		int (*take)(struct script *script, const char *rest);	/* or NULL */
	} kinds[] = {
		{ "param", NULL }, { "let", NULL },
		{ "try", take_try }, { "else", take_else }, { "use", take_use },
		{ "needs", take_needs }, { "options", take_options },
		{ "table", take_table }, { "column", take_column },
	};

	if (!after_word(line, "else"))
		script->last_try = NO_TRY;
	for_each_item(kind, &kinds[0], ARRAY_SIZE(kinds)) {
		const char *rest = after_word(line, kind->word);

		if (rest && !*rest)
			return fail("%s: '%s' needs more on its line", script->name, kind->word);
		if (rest)
			return kind->take ? kind->take(script, rest) : 0;
	}
	return take_command(script, line);
}

static int declare_parameters(struct script *script, const struct strings *lines)
{
	for_each_string(line, lines) {
		const char *settable = after_word(line, "param");
		const char *rest = settable ?: after_word(line, "let");

		if (rest && parameters_declare(&script->parameters, script->name, rest, settable))
			return -1;
	}
	return 0;
}

static int add_users_words(struct script *script)
{
	const struct parameters *words = &script->parameters;
	struct strings *commands = script->commands;

	for_each_string(option, &words->options) {
		if (starts_with(option, "name=") && commands->count > script->first_command + 1)
			return fail("%s has several events, and cannot take name=", script->name);
		if (name_is_among(option, OPTIONS_WITHOUT_TABLES))
			summaries_keep_first(&script->hints->summaries, script->first_summary);
	}
	for (size_t i = script->first_command; i < commands->count; i++) {
		for_each_string(option, &words->options)
			amend_option(&commands->items[i], option);
		if (words->filter)
			amend_filter(&commands->items[i], words->filter);
	}
	return 0;
}

static void pass_on_options(const struct script *script, size_t machine_wide_before)
{
	const struct strings *commands = script->commands;
	struct script_hints *hints = script->hints;

	for (size_t i = script->first_command; script->shows_open && i < commands->count; i++)
		strings_add(&hints->open, name_of_event(commands->items[i]) ?: xstrdup("*"));
	if (!script->is_machine_wide)
		return;
	hints->machine_wide = hints->machine_wide ?: xstrdup(script->name);
	hints->nr_machine_wide = machine_wide_before + commands->count - script->first_command;
}

/* @text is the file called @name, and @words are the user's. */
static int add_text(struct strings *commands, struct script_hints *hints, const char *name,
		    const char *text, const char *words, unsigned int depth)
{
	struct script_hints unwanted = {};
	struct script script = {
		.name = name, .depth = depth, .commands = commands, .hints = hints ?: &unwanted,
		.first_command = commands->count,
		.first_summary = hints ? hints->summaries.count : 0,
	};
	size_t nr_machine_wide = script.hints->nr_machine_wide;
	auto_strings lines = {};
	int err;

	split_lines(&lines, text, false);
	err = declare_parameters(&script, &lines) ?:
	      parameters_take(&script.parameters, script.name, words);
	for (size_t i = 0; !err && i < lines.count; i++) {
		auto_string line = parameters_expand(&script.parameters, lines.items[i]);

		err = take_line(&script, line);
	}
	err = err ?: add_users_words(&script);
	pass_on_options(&script, nr_machine_wide);
	parameters_release(&script.parameters);
	strings_release(&script.events);
	script_hints_release(&unwanted);
	return err;
}

/* The question that @name is most likely a misspelling of, to be freed; or NULL. */
static char *nearest_question(const char *name)
{
	struct cpt_span typed = cpt_span_of(name);
	unsigned int least = 1 + MIN(typed.len / 4, 2);
	const char *nearest = NULL;
	auto_strings names = {};

	/* As in opensnoop.bt and opensnoop-bpfcc. */
	if (ends_with(name, ".bt") || ends_with(name, "-bpfcc"))
		typed.len -= ends_with(name, ".bt") ? strlen(".bt") : strlen("-bpfcc");
	question_names(&names);
	for_each_string(known, &names) {
		unsigned int distance = cpt_edit_distance(typed, cpt_span_of(known));

		if (distance < least) {
			least = distance;
			nearest = known;
		}
	}
	return nearest ? xstrdup(nearest) : NULL;
}

static int refuse_name(const char *name)
{
	auto_string nearest = nearest_question(name);

	print_error("'%s' is neither a command nor a ready-made question", name);
	if (strchr(name, ':'))
		print_cure("Put a whole command in quotes, as in 'count %s by=comm'.", name);
	else if (!access(name, R_OK))
		print_cure("To read commands from this file, write -f %s.", name);
	else if (nearest)
		print_cure("Did you mean %s?", nearest);
	else if (strchr(name, '=') || !strcmp(name, "if"))
		print_cure("Use one pair of quotes, as in 'runqslower min=5ms'.");
	else
		print_cure("'cputrace list -q' shows the questions. A program goes after --.");
	return -1;
}

static bool is_path(const char *name)
{
	return ends_with(name, QUESTION_SUFFIX) && !access(name, F_OK);
}

/* @text is a name or a path, and the user's words. */
static int add_question(struct strings *commands, struct script_hints *hints, const char *text,
			unsigned int depth)
{
	size_t length = strcspn(text, BLANKS);
	auto_string name = xstrndup(text, length), file = question_text(name);

	if (!file && !is_path(name))
		return refuse_name(name);
	file = file ?: command_file_text(name);
	return file ? add_text(commands, hints, name, file, text + length, depth) : -1;
}

/* Several words whose first is like no question are left for the parser of commands to refuse. */
static bool means_question(const char *line)
{
	auto_string name = xstrndup(line, strcspn(line, BLANKS)), found = NULL;

	if (name_is_among(name, VERBS))
		return false;
	if (!strpbrk(line, BLANKS "#") || is_path(name))
		return true;
	if (!strcmp(name, "session"))
		return false;
	found = question_text(name) ?: nearest_question(name);
	return found;
}

int script_add(struct strings *commands, struct script_hints *hints, const char *text)
{
	auto_strings lines = {};

	split_lines(&lines, text, false);
	if (lines.count == 1 && !strchr(text, '\n') && means_question(lines.items[0]))
		return add_question(commands, hints, lines.items[0], 0);
	return add_text(commands, hints, "the commands", text, "", 0);
}

int script_add_file(struct strings *commands, struct script_hints *hints, const char *path)
{
	auto_string text = command_file_text(path);

	return text ? add_text(commands, hints, path, text, "", 0) : -1;
}

void script_hints_release(struct script_hints *hints)
{
	free(hints->sort);
	free(hints->machine_wide);
	strings_release(&hints->open);
	summaries_keep_first(&hints->summaries, 0);
	free(hints->summaries.items);
	*hints = (struct script_hints){};
}
