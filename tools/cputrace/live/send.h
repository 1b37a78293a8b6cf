/* SPDX-License-Identifier: GPL-2.0 */
/* Sends a plan to the module. Functions that return int give 0, or -1 after a message. */
#ifndef CPUTRACE_LIVE_SEND_H
#define CPUTRACE_LIVE_SEND_H

#include "device.h"
#include "names/rewrite.h"

/**
 * struct receipt - one change that the module says it made
 * @kind: what changed
 * @name: of the event; NULL for the session
 */
struct receipt {
	enum receipt_kind { RECEIPT_ADDED, RECEIPT_WAS_RUNNING, RECEIPT_WAS_STOPPED } kind;
	char *name;
};

/**
 * struct outcome - the changes that one or more plans made
 * @store_dump: stores the reply to a dump command, or is NULL. Only if it succeeds does the dump's
 *     reset take effect, and do later commands get sent
 * @receipts: oldest first, and kept after a failure too
 * @nr_receipts: the length of @receipts
 *
 * All zeros is an empty one. It owns its receipts until outcome_release(), and is not locked.
 */
struct outcome {
	int (*store_dump)(const struct buffer *text);
	struct receipt *receipts;
	size_t nr_receipts;
};

/*
 * Sends the commands, many to a write. Matches of a glob that the module refuses
 * join plan->skipped, as long as one is accepted. @outcome may be NULL.
 */
int plan_send(struct plan *plan, struct device *device, struct outcome *outcome);
/* Prints the notes and errors of the events that were added. */
void outcome_warn(const struct outcome *outcome, struct device *device);
void outcome_release(struct outcome *outcome);

#endif
