/* SPDX-License-Identifier: GPL-2.0 */
/* The user's commands turned into the module's: names become numbers, globs become lists. */
#ifndef CPUTRACE_NAMES_REWRITE_H
#define CPUTRACE_NAMES_REWRITE_H

#include "base/util.h"
#include "names.h"
#include "plain.h"
#include "probe/locate.h"

/* Options for the events that do not choose their own. Any may be NULL. */
struct rewrite_target {
	const char *task;	/* such as "pid=7 on_exec" */
	const char *cgroup, *cpus;
	struct locate_target files;	/* whose programs and libraries uprobes mean */
	bool repeats;		/* an earlier plan has the events that choose their own tasks */
};

struct planned_command {
	const char *text;	/* that of @plain */
	struct plain_line plain;
	char *match;		/* what a glob matched, which may be skipped; or NULL */
	size_t origin;		/* the position of the user's command */
};

/* All zeros is an empty one. */
struct plan {
	struct planned_command *commands;
	size_t count;
	struct strings skipped;		/* "FUNCTION: REASON" */
	bool has_timestamps, has_user_stacks;

	/* private */
	struct hash_index labels;
};

/*
 * Returns 0, or -1 after a message. @names learns how to name the results.
 * @commands must last as long as the plan is sent.
 */
int plan_make(struct plan *plan, struct names *names, const struct strings *commands,
	      const struct rewrite_target *target);
void plan_report_skipped(const struct plan *plan);
void plan_release(struct plan *plan);

#endif
