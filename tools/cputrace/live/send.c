// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "format/remarks.h"
#include "format/rescue.h"
#include "measure.h"
#include "names/line.h"
#include "send.h"

/* Bounds what is sent again after each refusal, and keeps a batch within one write. */
#define COMMANDS_PER_WRITE 64

/* The commands of one write. */
struct batch {
	size_t first, end;
	size_t refused;		/* the position of the refused command, else @end */
};

static bool is_dump(const struct planned_command *command)
{
	return starts_with(command->text, "dump");
}

/* A batch is the matches of one glob, or plain commands up to a dump, whose reply must be read. */
static size_t batch_end(const struct plan *plan, size_t first)
{
	const struct planned_command *commands = plan->commands;
	size_t end = first + 1;

	while (end < plan->count && end - first < COMMANDS_PER_WRITE &&
	       (commands[first].match ? commands[end].origin == commands[first].origin :
					!commands[end].match && !is_dump(&commands[end - 1])))
		end++;
	return end;
}

/* @rest is what follows the receipt's word: the line's number, and perhaps a name. */
static void add_receipt(struct outcome *outcome, enum receipt_kind kind, const char *rest)
{
	const char *name = rest + strspn(rest, "0123456789");

	*APPEND(outcome->receipts, outcome->nr_receipts) = (struct receipt){
		.kind = kind,
		.name = *name == ' ' ? xstrndup(name + 1, strcspn(name + 1, "\n")) : NULL,
	};
}

/* @rest is "LINE FUNCTION: REASON", and more lines. */
static void add_skipped(struct plan *plan, const char *rest)
{
	rest += strspn(rest, "0123456789");
	rest += *rest == ' ';
	strings_add(&plan->skipped, xstrndup(rest, strcspn(rest, "\n")));
}

/* Cuts the receipts off the start of @reply. Returns the refused line, or 0; and its @column. */
static size_t take_receipts(struct buffer *reply, struct plan *plan, struct outcome *outcome,
			    size_t *column)
{
	static const char *const words[] = {
		[RECEIPT_ADDED] = "added ",
		[RECEIPT_WAS_RUNNING] = "was_running ",
		[RECEIPT_WAS_STOPPED] = "was_stopped ",
	};
	const char *at = reply->data, *end;
	size_t refused = 0;
	char *rest;

	/* A dump begins with "#" or "{", and a refusal with "error: ". */
	for (; (end = strchr(at, '\n')) && !strchr("#{", *at) && !starts_with(at, "error: ");
	     at = end + 1) {
		if (starts_with(at, "refused ")) {
			refused = strtoul(at + strlen("refused "), &rest, 10);
			*column = strtoul(rest, NULL, 10);
		}
		if (starts_with(at, "skipped "))
			add_skipped(plan, at + strlen("skipped "));
		for (size_t kind = 0; outcome && kind < ARRAY_SIZE(words); kind++)
			if (starts_with(at, words[kind]))
				add_receipt(outcome, kind, at + strlen(words[kind]));
	}
	reply->length -= at - reply->data;
	memmove(reply->data, at, reply->length + 1);
	return refused;
}

/* Returns 0 or -errno. A module without receipts gets one command at a time. */
static int send_batch(struct plan *plan, struct device *device, struct batch *batch,
		      struct outcome *outcome)
{
	bool has_receipts = device_has_receipts(device);
	bool holds = outcome && outcome->store_dump;
	size_t first_line = 2 + holds, line, column = 0;
	auto_buffer text = {};
	int err;

	batch->end = has_receipts ? batch_end(plan, batch->first) : batch->first + 1;
	if (has_receipts)
		buffer_printf(&text, "session receipts\n%s", holds ? "session hold\n" : "");
	for (size_t i = batch->first; i < batch->end; i++)
		buffer_printf(&text, "%s\n", plan->commands[i].text);
	err = device_try(device, text.data);

	line = has_receipts ? take_receipts(&device->reply, plan, outcome, &column) : first_line;
	batch->refused = batch->end;
	if (err && line >= first_line && line - first_line < batch->end - batch->first)
		batch->refused = batch->first + line - first_line;
	if (batch->refused < batch->end && column)
		plain_restate(&plan->commands[batch->refused].plain, column - 1, &device->reply);
	return err;
}

static bool resets(const struct planned_command *dump)
{
	struct line line;

	return !line_parse(&line, dump->text) && line.command.query.reset;
}

static int store_dump(const struct planned_command *dump, struct device *device,
		      const struct outcome *outcome)
{
	auto_buffer text = device->reply;
	int err;

	device->reply = (struct buffer){};
	err = outcome->store_dump(&text) ?: device_commit(device);
	if (err && resets(dump) && !device_rollback(device))
		rescue_text(&text);
	return err;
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

int plan_send(struct plan *plan, struct device *device, struct outcome *outcome)
{
	size_t accepted_origin = SIZE_MAX;

	for (struct batch batch = {}; batch.first < plan->count;) {
		size_t origin = plan->commands[batch.first].origin;
		int err = send_batch(plan, device, &batch, outcome);
		const struct planned_command *last = &plan->commands[batch.end - 1];

		if (batch.refused > batch.first)
			accepted_origin = origin;
		if (err && (batch.refused == batch.end || !plan->commands[batch.refused].match ||
			    !concerns_one_function(err) ||
			    (accepted_origin != origin && is_last_of_origin(plan, batch.refused))))
			return device_explain(device, err);
		if (err)
			skip(plan, device, batch.refused);
		else if (is_dump(last) && outcome && outcome->store_dump &&
			 store_dump(last, device, outcome))
			return -1;
		batch.first = err ? batch.refused + 1 : batch.end;
		if (batch.first < plan->count && is_interrupted())
			return fail("interrupted while attaching");
	}
	return 0;
}

void outcome_warn(const struct outcome *outcome, struct device *device)
{
	auto_snapshot snap = NULL;

	for_each_item(receipt, outcome->receipts, outcome->nr_receipts) {
		const struct snap_event *event;

		if (receipt->kind != RECEIPT_ADDED)
			continue;
		snap = snap ?: device_dump(device, "");
		if (!snap)
			return;
		event = snapshot_find(snap, receipt->name);
		if (event)
			warn_of_notice(event, event->name);
	}
}

void outcome_release(struct outcome *outcome)
{
	for (size_t i = 0; i < outcome->nr_receipts; i++)
		free(outcome->receipts[i].name);
	free(outcome->receipts);
	*outcome = (struct outcome){};
}
