/* SPDX-License-Identifier: GPL-2.0 */
/* A plan's way to the module. */
#ifndef CPUTRACE_LIVE_SEND_H
#define CPUTRACE_LIVE_SEND_H

#include "device.h"
#include "names/rewrite.h"

/*
 * Sends the commands in as few writes as it can. Matches of a glob that the
 * module refuses join plan->skipped, as long as one is accepted. The replies to
 * dump commands are appended to @replies, if given. Returns 0, or -1 after a message.
 */
int plan_send(struct plan *plan, struct device *device, struct buffer *replies);

#endif
