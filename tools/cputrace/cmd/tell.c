// SPDX-License-Identifier: GPL-2.0
/* cputrace tell: start, stop, reset or dump the scopes of a running program. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/protocol.h"
#include "format/rescue.h"
#include "subcommand.h"
#include "tell/client.h"

#define DEFAULT_TIMEOUT_NS (20 * NS_PER_SECOND)

struct tell_command {
	uint64_t pid, timeout_ns;
	bool dump, reset, has_output_options;
	struct output_options output;
	struct buffer line;
};

/* Quotes @word if needed. One that the user quoted stays quoted, so it is never a keyword. */
static void add_word(struct buffer *line, const char *word)
{
	size_t length = strlen(word);
	bool quoted = length > 1 && word[0] == '"' && word[length - 1] == '"';

	if (!quoted && length && !word[strcspn(word, " \t\r\n\"")]) {
		buffer_printf(line, "%s ", word);
		return;
	}
	buffer_add(line, "\"", 1);
	for (size_t i = quoted; i < length - quoted; i++)
		buffer_printf(line, strchr("\n\"\\", word[i]) ? "\\x%02x" : "%c", word[i]);
	buffer_add(line, "\" ", 2);
}

/* As for `cputrace ctl`, the whole command may also come as one argument. */
static void split_words(struct strings *words, char **arguments)
{
	const char *at = arguments[0];

	for (at += strspn(at, " \t\r\n"); *at; at += strspn(at, " \t\r\n")) {
		const char *close = *at == '"' ? strchr(at + 1, '"') : NULL;
		size_t length = close ? (size_t)(close + 1 - at) : strcspn(at, " \t\r\n");

		strings_add(words, xstrndup(at, length));
		at += length;
	}
	for (int i = 1; arguments[i]; i++)
		strings_add(words, xstrdup(arguments[i]));
}

/* Builds the line to send. The library checks the words, so a newer one can accept more. */
static int compose(struct tell_command *tell, const struct strings *words)
{
	if (!words->count)
		return fail("the command is empty: give start, stop, reset or dump");
	tell->dump = !strcmp(words->items[0], "dump");
	if (tell->has_output_options && !tell->dump)
		return fail("only dump has output to format");
	for (size_t i = 0; i < words->count; i++) {
		if (tell->dump && !strcmp(words->items[i], "json") && !tell->output.format)
			tell->output.format = FORMAT_JSON;
		tell->reset |= tell->dump && !strcmp(words->items[i], "reset");
		add_word(&tell->line, words->items[i]);
	}
	buffer_printf(&tell->line, "%s\n", tell->dump ? "json" : "");
	if (tell->line.length > TELL_LINE_MAX + 1)
		return fail("the command is longer than %d bytes", TELL_LINE_MAX);
	return 0;
}

static int parse_arguments(struct tell_command *tell, char **arguments)
{
	auto_strings words = {};

	if (!arguments[0] || !arguments[1])
		return fail("give a PID, and then start, stop, reset or dump");
	if (parse_number("PID", arguments[0], 1, INT_MAX, &tell->pid))
		return -1;
	split_words(&words, arguments + 1);
	return compose(tell, &words);
}

static int take_option(void *context, int code, char **argv)
{
	struct tell_command *tell = context;

	if (code == OPT_END)
		return parse_arguments(tell, argv + optind);
	if (code == OPT_TIMEOUT)
		return parse_duration("--timeout", optarg, NS_PER_SECOND, &tell->timeout_ns);
	tell->has_output_options = true;
	return output_option(&tell->output, code);
}

/* `dump reset` is committed only after the dump has been written. */
static int dump(const struct tell_command *tell, struct buffer *body)
{
	auto_output out = {};
	auto_snapshot snap = NULL;
	int held = -1;

	if (output_open(&out, &tell->output) ||
	    tell_program(tell->pid, tell->line.data, tell->timeout_ns, body,
			 tell->reset ? &held : NULL))
		return -1;
	snap = snapshot_parse(body->data, body->length, "the program's reply");
	if (!snap || output_snapshot(&out, snap) || outfile_flush(&out.file)) {
		if (tell->reset && !tell_rollback(held))
			rescue_text(body);
		return -1;
	}
	tell_commit(held);
	return output_close(&out);
}

int cmd_tell(int argc, char **argv)
{
	struct tell_command tell = { .timeout_ns = DEFAULT_TIMEOUT_NS };
	auto_buffer body = {};
	int status = parse_options(&usage_tell, OPERANDS_ANYWHERE, argc, argv, take_option, &tell);

	if (status == OPTIONS_OK && tell.dump)
		status = !!dump(&tell, &body);
	else if (status == OPTIONS_OK)
		status = !!tell_program(tell.pid, tell.line.data, tell.timeout_ns, &body, NULL);
	free(tell.line.data);
	return status;
}
