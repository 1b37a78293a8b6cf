// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "verdict.h"

#define EXIT_SKIP	4

static struct exchange {
	char command[512];
	char reply[2500];
} *last;

static char *skip_reason;
static size_t skip_size;

static void __attribute__((constructor)) share_exchange(void)
{
	last = mmap(NULL, sizeof(*last), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (last == MAP_FAILED)
		abort();
}

static __printf(1, 0) void print_comment(const char *format, va_list arguments)
{
	char *text, *rest;

	if (vasprintf(&text, format, arguments) < 0)
		abort();
	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		dprintf(STDOUT_FILENO, "# %s\n", line);
	free(text);
}

void note(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_comment(format, arguments);
	va_end(arguments);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_comment(format, arguments);
	va_end(arguments);
	print_last_exchange();
	_exit(EXIT_FAILURE);
}

long must(long result, const char *what)
{
	if (result < 0)
		fail("%s: %s", what, strerror(errno));
	return result;
}

void skip_into(char *reason, size_t size)
{
	skip_reason = reason;
	skip_size = size;
}

void skip_unless(bool condition, const char *reason)
{
	if (condition)
		return;
	snprintf(skip_reason, skip_size, "%s", reason);
	_exit(EXIT_SKIP);
}

static void keep(char *room, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	memcpy(room, text, length);
	room[length] = '\0';
}

void remember_command(const char *command)
{
	keep(last->command, sizeof(last->command), command);
	last->reply[0] = '\0';
}

void remember_reply(const char *reply)
{
	keep(last->reply, sizeof(last->reply), reply);
}

void print_last_exchange(void)
{
	if (last->command[0])
		note("last command: %s\n%s", last->command, last->reply);
	remember_command("");
}

const char *format(const char *format, ...)
{
	static char *ring[64];
	static int next;
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		abort();
	va_end(arguments);
	next = (next + 1) % COUNT_OF(ring);
	free(ring[next]);
	ring[next] = text;
	return text;
}

bool has(const char *text, const char *part)
{
	return strstr(text, part);
}

int occurrences(const char *text, const char *part)
{
	int count = 0;

	while ((text = strstr(text, part))) {
		text += strlen(part);
		count++;
	}
	return count;
}

bool has_line(const char *text, const char *pattern)
{
	regex_t compiled;
	bool found;

	if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
		fail("bad pattern %s", pattern);
	found = !regexec(&compiled, text, 0, NULL, 0);
	regfree(&compiled);
	return found;
}

char *repeat(const char *text, int times)
{
	char *result = calloc(strlen(text) * times + 1, 1);
	char *end = result;

	if (!result)
		abort();
	while (times--)
		end = stpcpy(end, text);
	return result;
}
