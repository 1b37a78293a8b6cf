/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Commands as users hand them over: in arguments, in files, or by the name of a
 * ready-made question. Each becomes one clean line in a list. Functions that
 * return int give 0, or -1 after a message.
 */
#ifndef CPUTRACE_LIVE_SCRIPT_H
#define CPUTRACE_LIVE_SCRIPT_H

#include "base/util.h"

/* @text is one or more lines of commands, or the name of a question. */
int script_add(struct strings *commands, const char *text);
/* "-" is standard input. */
int script_add_file(struct strings *commands, const char *path);
/* With @keep_empty, each line without a command adds an empty item, so lines can be numbered. */
int script_read_file(struct strings *lines, const char *path, bool keep_empty);

/* Adds the names of all questions, sorted. */
void question_names(struct strings *names);
/* The question's file, to be freed; or NULL. */
char *question_text(const char *name);

#endif
