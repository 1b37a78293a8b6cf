// SPDX-License-Identifier: GPL-2.0
/* cputrace tell: start, stop, reset or dump the scopes of a running program. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "../lib/protocol.h"
#include "tell/client.h"
#include "format/output.h"
#include "format/rescue.h"
#include "subcommand.h"

#define DEFAULT_TIMEOUT_NS (20 * NS_PER_SECOND)

static const char help[] =
	"Usage: cputrace tell [OPTION...] PID start | stop | reset [GLOB]\n"
	"       cputrace tell [OPTION...] PID dump [json] [reset] [GLOB] [counter=NAME]\n\n"
	"Control the scopes of a program that uses libcputrace. It must have called\n"
	"cputrace_listen(), or have been started with CPUTRACE_LISTEN=1.\n\n"
	OUTPUT_HELP
	"  -t, --timeout TIME    give up after this much silence (20s)\n"
	"  -h, --help            show this text\n\n"
	"Examples:\n"
	"  cputrace tell 4711 start\n"
	"  cputrace tell 4711 dump 'db.*' counter=cycles\n"
	"  cputrace tell 4711 dump reset --format prometheus -o scopes.prom\n";

struct order {
	uint64_t pid, timeout_ns;
	bool dump, reset, help, has_output_options;
	struct output_options output;
	struct buffer line;
};

static int parse_options(struct order *order, int argc, char **argv)
{
	static const struct option options[] = {
		OUTPUT_LONG_OPTIONS,
		{ "timeout", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	int code;

	while ((code = getopt_long(argc, argv, OUTPUT_SHORT_OPTIONS "t:h", options, NULL)) != -1) {
		int taken = output_option(&order->output, code, optarg);

		if (taken > 0)
			order->has_output_options = true;
		else if (code == 'h')
			order->help = true;
		else if (code != 't' ||
			 parse_duration("--timeout", optarg, NS_PER_SECOND, &order->timeout_ns))
			return -1;
	}
	return 0;
}

/* Each argument stays one word, whatever it holds. Quotes around it make it a glob. */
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
static void split_words(struct strings *words, int count, char **arguments)
{
	const char *at = arguments[0];

	for (at += strspn(at, " \t\r\n"); *at; at += strspn(at, " \t\r\n")) {
		const char *close = *at == '"' ? strchr(at + 1, '"') : NULL;
		size_t length = close ? (size_t)(close + 1 - at) : strcspn(at, " \t\r\n");

		strings_add(words, xstrndup(at, length));
		at += length;
	}
	for (int i = 1; i < count; i++)
		strings_add(words, xstrdup(arguments[i]));
}

/* The program judges the words, so that a newer library can accept more. */
static int compose(struct order *order, const struct strings *words)
{
	if (!words->count)
		return fail("the command is empty: give start, stop, reset or dump");
	order->dump = !strcmp(words->items[0], "dump");
	if (order->has_output_options && !order->dump)
		return fail("only dump has output to format");
	for (size_t i = 0; i < words->count; i++) {
		if (order->dump && !strcmp(words->items[i], "json") && !order->output.format)
			order->output.format = FORMAT_JSON;
		order->reset |= order->dump && !strcmp(words->items[i], "reset");
		add_word(&order->line, words->items[i]);
	}
	buffer_printf(&order->line, "%s\n", order->dump ? "json" : "");
	if (order->line.length > TELL_LINE_MAX + 1)
		return fail("the command is longer than %d bytes", TELL_LINE_MAX);
	return 0;
}

static int parse_arguments(struct order *order, int count, char **arguments)
{
	struct strings words = {};
	int error;

	if (count < 2)
		return fail("give a PID, and then start, stop, reset or dump");
	if (parse_number("PID", arguments[0], 1, INT_MAX, &order->pid))
		return -1;
	split_words(&words, count - 1, arguments + 1);
	error = compose(order, &words);
	strings_release(&words);
	return error;
}

/* A reset stands only once its figures have been written. */
static int dump(const struct order *order, struct buffer *body)
{
	struct snapshot *snap;
	struct output out;
	int error, held = -1;

	if (output_open(&out, &order->output))
		return -1;
	if (tell_program(order->pid, order->line.data, order->timeout_ns, body,
			 order->reset ? &held : NULL)) {
		output_discard(&out);
		return -1;
	}
	snap = snapshot_parse(body->data, body->length, "the program's reply");
	error = !snap || output_snapshot(&out, snap) || outfile_flush(&out.file);
	if (!error)
		tell_commit(held);
	else if (order->reset && !tell_rollback(held))
		rescue_text(body);
	error = error || output_close(&out);
	output_discard(&out);
	snapshot_free(snap);
	return error;
}

int cmd_tell(int argc, char **argv)
{
	struct order order = { .timeout_ns = DEFAULT_TIMEOUT_NS };
	struct buffer body = {};
	int status;

	if (parse_options(&order, argc, argv))
		return usage_hint(argv[0]);
	if (order.help)
		return fputs(help, stdout) < 0;
	if (parse_arguments(&order, argc - optind, argv + optind))
		status = usage_hint(argv[0]);
	else if (order.dump)
		status = !!dump(&order, &body);
	else
		status = !!tell_program(order.pid, order.line.data, order.timeout_ns, &body, NULL);
	free(order.line.data);
	free(body.data);
	return status;
}
