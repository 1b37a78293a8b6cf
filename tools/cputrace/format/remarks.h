/* SPDX-License-Identifier: GPL-2.0 */
/* Messages about an event's losses, errors and notes. */
#ifndef CPUTRACE_FORMAT_REMARKS_H
#define CPUTRACE_FORMAT_REMARKS_H

#include "model/sets.h"

/* These three return one escaped line, to be freed; or NULL. */

/* The hits that it should have counted and did not. */
char *describe_losses(const struct snap_event *event);
/* Those losses, with its failure and its note: all that makes its figures doubtful. */
char *describe_trouble(const struct snap_event *event);
/* The hits that were rightly not counted. */
char *describe_uncounted(const struct snap_event *event);
/* Adds what one of those says of each member; of a large set, of a few and of its total. */
void describe_group(struct strings *lines, const struct event_group *group,
		    char *(*describe)(const struct snap_event *event));

/* For output that has no place for losses. */
void warn_of_losses(const struct snapshot *snap);
/*
 * For output that has no place for an event's failure and note: a warning that
 * calls the event @name. They last, so each warning is printed once in a run.
 * Only the first few events of a set get one.
 */
void warn_of_notice(const struct snap_event *event, const char *name);
/* The same for each event, under its own name. */
void warn_of_notices(const struct snapshot *snap);

#endif
