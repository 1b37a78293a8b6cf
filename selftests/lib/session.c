// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "load.h"
#include "session.h"
#include "system.h"

static char *caret_text;

int open_private(void)
{
	return must(open(DEVICE, O_RDWR | O_CLOEXEC), DEVICE);
}

int open_shared(void)
{
	return must(open(DEBUGFS "control", O_RDWR | O_CLOEXEC), DEBUGFS "control");
}

int try_write(int session, const void *bytes, size_t length)
{
	ssize_t written = write(session, bytes, length);

	if (written < 0)
		return errno;
	if ((size_t)written != length)
		fail("the module took %zd bytes of %zu", written, length);
	return 0;
}

int try_command(int session, const char *text)
{
	remember_command(text);
	return try_write(session, text, strlen(text));
}

const char *reply(int session)
{
	const char *text = read_all(session);

	remember_reply(text);
	return text;
}

static void must_command(int session, const char *text)
{
	int err = try_command(session, text);

	if (err) {
		reply(session);
		fail("refused: %s", strerror(err));
	}
}

static __printf(2, 0) void send_formatted(int session, const char *format, va_list arguments)
{
	char *text;

	must(vasprintf(&text, format, arguments), "vasprintf");
	must_command(session, text);
	free(text);
}

void command(int session, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_formatted(session, format, arguments);
	va_end(arguments);
}

int session_with(const char *format, ...)
{
	int session = open_private();
	va_list arguments;

	va_start(arguments, format);
	send_formatted(session, format, arguments);
	va_end(arguments);
	return session;
}

const char *ask(int session, const char *text)
{
	must_command(session, text);
	return reply(session);
}

/* "error: REASON", the command after two spaces, and a caret under it. */
static const char *check_refusal(char *text, const char *pattern)
{
	const char *reason, *echo, *caret;
	size_t column;

	if (occurrences(text, "\n") != 3)
		return "the reply is not three lines";
	for (char *c = text; *c != '\n'; c++)
		*c = tolower(*c);
	reason = strsep(&text, "\n");
	echo = strsep(&text, "\n");
	caret = strsep(&text, "\n");
	column = strspn(caret, " \t");
	if (strncmp(reason, "error: ", 7) || strncmp(echo, "  ", 2))
		return "the reply is not a reason and the command";
	if (caret[column] != '^' || column < 2 || column > strlen(echo))
		return "there is no caret under the command";
	free(caret_text);
	caret_text = strdup(echo + column);
	return has_line(reason + 7, pattern) ? NULL : format("the reason lacks /%s/", pattern);
}

bool refused(int session, const char *line, int err, const char *pattern)
{
	int got = try_command(session, line);
	char *text = strdup(reply(session));
	const char *fault;

	if (!got)
		fault = "accepted";
	else if (err && got != err)
		fault = format("errno %s, not %s", strerrorname_np(got), strerrorname_np(err));
	else
		fault = check_refusal(text, pattern);
	free(text);
	if (fault) {
		note("%s", fault);
		print_last_exchange();
	}
	return !fault;
}

const char *at_caret(void)
{
	return caret_text ?: "";
}

long long used_bytes(void)
{
	return read_number(PARAMETERS "used_bytes");
}

long long settled_bytes(void)
{
	long long before, after = used_bytes();

	do {
		before = after;
		sleep_ms(200);
		after = used_bytes();
	} while (after != before);
	return after;
}

void set_max_mb(long long mb)
{
	write_file(PARAMETERS "max_mb", format("%lld", mb));
}

int use_up_memory(void)
{
	static const char *const shrinking[] = { "by=pid", "by=pid rows=64", "by=pid rows=1" };
	int session = open_private();

	set_max_mb((settled_bytes() >> 20) + 1);
	for (int i = 0; i < COUNT_OF(shrinking); i++) {
		int err;

		do
			err = try_command(session, format("count " OTHER " %s", shrinking[i]));
		while (!err);
		if (err != ENOMEM || !has(reply(session), "max_mb"))
			fail("at the cap, got %s and no word of max_mb", strerror(err));
	}
	return session;
}
