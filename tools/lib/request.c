// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dump.h"
#include "host.h"
#include "print.h"
#include "protocol.h"
#include "request.h"

#define BLANKS " \t\r"
#define BOM "\xef\xbb\xbf"
#define COUNTER_OPTION "counter="
#define COUNTER_CHOICES "time, cycles, instructions, cache-misses, branch-misses, " \
			"context-switches, page-faults or cpu-time"

struct word {
	char *text;	/* NULL at the end of the line */
	bool quoted;
};

struct request {
	const char *verb, *glob, *counter;
	unsigned int format;
	bool held;
};

static char take_quoted_byte(char **from)
{
	char *at = (*from)++;

	if (at[0] != '\\' || at[1] != 'x' || !isxdigit((unsigned char)at[2]) ||
	    !isxdigit((unsigned char)at[3]))
		return *at;
	*from += 3;
	return strtol((char []){ at[2], at[3], '\0' }, NULL, 16);
}

/* False if a quote is left open. */
static bool take_word(char **line, struct word *word)
{
	char *from = *line + strspn(*line, BLANKS), *to = from;
	bool inside = false;

	word->text = *from ? from : NULL;
	word->quoted = *from == '"';
	while (*from && (inside || !strchr(BLANKS, *from))) {
		if (*from == '"') {
			inside = !inside;
			from++;
		} else {
			*to++ = inside ? take_quoted_byte(&from) : *from++;
		}
	}
	*line = from + !!*from;
	*to = '\0';
	return !inside;
}

static bool is_keyword(const struct word *word, const char *keyword)
{
	return !word->quoted && !strcmp(word->text, keyword);
}

/* The take_ functions from here on, and parse(), return why the line is refused, or NULL. */
static const char *take_counter(struct request *request, const char *name)
{
	if (request->counter)
		return "counter= is given twice";
	request->counter = name;
	return value_flag(name) ? NULL : "counter= takes " COUNTER_CHOICES;
}

static const char *take_argument(struct request *request, const struct word *word)
{
	bool dump = !strcmp(request->verb, "dump");

	if (!dump && strcmp(request->verb, "reset"))
		return "start and stop apply to all scopes, and take no argument";
	if (dump && (is_keyword(word, "json") || is_keyword(word, "reset"))) {
		request->format |= is_keyword(word, "json") ? CPUTRACE_JSON : CPUTRACE_RESET;
		return NULL;
	}
	if (dump && is_keyword(word, "open"))
		return "a program has no rows for open scopes; dump shows their number and age";
	if (dump && !word->quoted && !strncmp(word->text, COUNTER_OPTION, strlen(COUNTER_OPTION)))
		return take_counter(request, word->text + strlen(COUNTER_OPTION));
	if (request->glob)
		return "only one glob can be given";
	request->glob = word->text;
	return NULL;
}

static bool is_start(const char *verb)
{
	return !strcmp(verb, "start") || !strcmp(verb, "enable");
}

static bool is_stop(const char *verb)
{
	return !strcmp(verb, "stop") || !strcmp(verb, "disable");
}

static const char *parse(char *line, struct request *request)
{
	const char *refusal = NULL;
	struct word word;

	if (!strncmp(line, BOM, strlen(BOM)))
		line += strlen(BOM);
	request->held = !strncmp(line, TELL_HOLD, strlen(TELL_HOLD));
	if (request->held)
		line += strlen(TELL_HOLD);
	if (!take_word(&line, &word) || !word.text ||
	    !(is_start(word.text) || is_stop(word.text) || !strcmp(word.text, "reset") ||
	      !strcmp(word.text, "dump")))
		return "the commands are start, stop, reset and dump";
	request->verb = word.text;
	while (!refusal) {
		if (!take_word(&line, &word))
			return "a quote is not closed";
		if (!word.text)
			break;
		refusal = take_argument(request, &word);
	}
	return refusal;
}

static int execute(const struct request *request, struct reply *reply)
{
	if (is_start(request->verb))
		return cputrace_start();
	if (is_stop(request->verb))
		return cputrace_stop();
	if (!strcmp(request->verb, "reset"))
		return session_reset(request->glob);
	reply->body = dump_to_string(&reply->snapshot, request->format, request->glob,
				     request->counter);
	if (!reply->body)
		return -errno;
	reply->body_length = strlen(reply->body);
	reply->held = request->held;
	reply->reset_in = request->format & CPUTRACE_RESET ? getpid() : 0;
	return 0;
}

/* The child of a fork starts from zero, and must not get its parent's figures. */
void reply_roll_back(struct reply *reply)
{
	if (reply->reset_in == getpid())
		session_restore(&reply->snapshot);
	reply->reset_in = 0;
}

void reply_release(struct reply *reply)
{
	if (reply->body)
		session_release(&reply->snapshot);
	free(reply->body);
}

void request_refuse(struct reply *reply, const char *reason)
{
	snprintf(reply->heading, sizeof(reply->heading), TELL_ERROR "%s\n", reason);
}

void request_serve(char *line, struct reply *reply)
{
	struct request request = {};
	const char *refusal = parse(line, &request);
	int error = refusal ? 0 : execute(&request, reply);

	if (refusal || error)
		request_refuse(reply, refusal ?: error_text(-error));
	else
		snprintf(reply->heading, sizeof(reply->heading), TELL_OK "%zu\n",
			 reply->body_length);
}
