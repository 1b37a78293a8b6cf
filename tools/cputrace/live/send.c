// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "send.h"

/* Bounds what is sent again after each refusal. */
#define MATCHES_PER_WRITE 64

/* Matches of one glob, or else plain commands up to a dump, whose reply the next would replace. */
static size_t batch_end(const struct plan *plan, size_t first)
{
	const struct planned_command *commands = plan->commands;
	size_t end = first + 1;

	if (commands[first].match) {
		while (end < plan->count && end - first < MATCHES_PER_WRITE &&
		       commands[end].origin == commands[first].origin)
			end++;
		return end;
	}
	while (end < plan->count && !commands[end].match &&
	       !starts_with(commands[end - 1].text, "dump"))
		end++;
	return end;
}

static int send_batch(const struct plan *plan, struct device *device, size_t first, size_t end)
{
	struct buffer text = {};
	int err;

	for (size_t i = first; i < end; i++)
		buffer_printf(&text, "%s\n", plan->commands[i].text);
	err = device_try(device, text.data);
	free(text.data);
	return err;
}

/* The reply quotes the refused command. Returns its position, or @end. */
static size_t find_refused(const struct plan *plan, const struct device *device, size_t first,
			   size_t end)
{
	for (; first < end; first++) {
		const char *text = plan->commands[first].text;
		const char *source = text + strcspn(text, " \t");
		char *start;
		bool quoted;

		source += strspn(source, " \t");
		start = xstrndup(source, strcspn(source, " \t"));
		source = strstr(strchrnul(device->reply.data, '\n'), start);
		quoted = source && strchr(" \t\n", source[strlen(start)]);
		free(start);
		if (quoted)
			break;
	}
	return first;
}

static bool concerns_one_function(int err)
{
	return err != -ENOMEM && err != -E2BIG && err != -EPERM && err != -ESRCH && err != -EINTR;
}

static void skip(struct plan *plan, const struct device *device, size_t refused)
{
	const char *reason = device->reply.data;

	if (starts_with(reason, "error: "))
		reason += strlen("error: ");
	strings_add(&plan->skipped, xasprintf("%s: %.*s", plan->commands[refused].match,
					      (int)strcspn(reason, "\n"), reason));
}

static bool is_last_of_origin(const struct plan *plan, size_t index)
{
	return index + 1 == plan->count ||
	       plan->commands[index + 1].origin != plan->commands[index].origin;
}

/* A measurement blocks these signals, but thousands of probes can take minutes to attach. */
static bool is_interrupted(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

int plan_send(struct plan *plan, struct device *device, struct buffer *replies)
{
	size_t accepted_origin = SIZE_MAX;

	for (size_t first = 0; first < plan->count;) {
		size_t origin = plan->commands[first].origin, end = batch_end(plan, first);
		int err = send_batch(plan, device, first, end);
		size_t refused = err ? find_refused(plan, device, first, end) : end;

		if (refused > first)
			accepted_origin = origin;
		if (err && (refused == end || !plan->commands[refused].match ||
			    !concerns_one_function(err) ||
			    (accepted_origin != origin && is_last_of_origin(plan, refused))))
			return device_explain(device, err);
		if (err)
			skip(plan, device, refused);
		else if (replies)
			buffer_add(replies, device->reply.data, device->reply.length);
		first = err ? refused + 1 : end;
		if (first < plan->count && is_interrupted())
			return fail("interrupted while attaching");
	}
	return 0;
}
