/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Commands as users hand them over: in arguments, in files, or by the name of a
 * ready-made question. Each becomes one clean line in a list. The lines that only a
 * file has, such as param and try, are carried out here; docs/questions.md has them.
 * Functions that return int give 0, or -1 after a message.
 */
#ifndef CPUTRACE_LIVE_SCRIPT_H
#define CPUTRACE_LIVE_SCRIPT_H

#include "format/summary.h"

/**
 * struct script_hints - what files ask of `cputrace run`, beside their commands
 * @interval_ns: a default for -I, or 0
 * @top: a default for --top, or 0
 * @sort: a default for --sort, or NULL
 * @open: globs of the scopes to show as with --open
 * @machine_wide: the name of a question whose hits belong to no task, or NULL
 * @nr_machine_wide: how many commands such questions have added
 * @summaries: their tables
 *
 * All zeros is an empty one. It owns its strings until script_hints_release().
 */
struct script_hints {
	uint64_t interval_ns, top;
	char *sort;
	struct strings open;
	char *machine_wide;
	size_t nr_machine_wide;
	struct summaries summaries;
};

/*
 * @text is one or more lines of a file; or a question's name or path, followed by any
 * parameters, options and filter. @hints may be NULL, here and below.
 */
int script_add(struct strings *commands, struct script_hints *hints, const char *text);
/* "-" is standard input. */
int script_add_file(struct strings *commands, struct script_hints *hints, const char *path);
void script_hints_release(struct script_hints *hints);

#endif
