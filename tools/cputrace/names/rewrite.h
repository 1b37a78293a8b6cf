/* SPDX-License-Identifier: GPL-2.0 */
/* The user's commands turned into the module's: names become numbers and offsets. */
#ifndef CPUTRACE_NAMES_REWRITE_H
#define CPUTRACE_NAMES_REWRITE_H

#include "base/util.h"
#include "names.h"
#include "plain.h"
#include "probe/locate.h"

/**
 * struct rewrite_target - options for the events that do not choose their own; all borrowed
 * @task: such as "pid=7 on_exec"; or NULL
 * @cgroup: a path; or NULL
 * @cpus: a list; or NULL
 * @files: whose programs and libraries uprobes mean
 * @repeats: an earlier plan has the events that choose their own tasks
 * @reader: the process that will print the logs, and must not feed them; or 0
 * @takes_sets: says whether the module knows sets. If NULL it does not, and globs are expanded
 */
struct rewrite_target {
	const char *task, *cgroup, *cpus;
	struct locate_target files;
	bool repeats;
	pid_t reader;
	bool (*takes_sets)(void);
};

/**
 * struct planned_command - one line for the module; its plan owns it
 * @text: the text of @plain
 * @plain: the line, and what was typed for each part
 * @match: the functions that a glob matched, which may be skipped; or NULL
 * @origin: the position of the user's command
 */
struct planned_command {
	const char *text;
	struct plain_line plain;
	char *match;
	size_t origin;
};

/**
 * struct plan - all that the module is sent for some commands; all zeros is an empty one
 * @commands: in the order of sending
 * @count: how many there are
 * @skipped: "FUNCTION: REASON" for each match of a glob that was left out
 * @has_timestamps: an event that is no log has the key timestamp
 * @has_user_stacks: such an event has the key ustack
 */
struct plan {
	struct planned_command *commands;
	size_t count;
	struct strings skipped;
	bool has_timestamps, has_user_stacks;
	/* private: the names given so far */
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
