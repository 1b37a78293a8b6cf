/* SPDX-License-Identifier: GPL-2.0 */
/* A plan's way to the module. Functions that return int give 0, or -1 after a message. */
#ifndef CPUTRACE_LIVE_SEND_H
#define CPUTRACE_LIVE_SEND_H

#include "device.h"
#include "names/rewrite.h"

/* One change that the module says it made. */
struct receipt {
	enum receipt_kind { RECEIPT_ADDED, RECEIPT_WAS_RUNNING, RECEIPT_WAS_STOPPED } kind;
	char *name;		/* of the event; NULL for the session */
};

/* What came of one or more plans. All zeros is an empty one. */
struct outcome {
	/*
	 * Stores the reply to a dump command, or is NULL. Only if it succeeds does the
	 * dump's reset take effect, and do later commands get sent.
	 */
	int (*store_dump)(const struct buffer *text);
	struct receipt *receipts;	/* oldest first, and kept after a failure too */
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
