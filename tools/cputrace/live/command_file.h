/* SPDX-License-Identifier: GPL-2.0 */
/* Files of commands, the ready-made questions among them: where they are, and their lines. */
#ifndef CPUTRACE_LIVE_COMMAND_FILE_H
#define CPUTRACE_LIVE_COMMAND_FILE_H

#include "base/util.h"

#define QUESTION_SUFFIX ".cputrace"
#define BLANKS " \t\r\v\f"

/* The file as UTF-8, to be freed; or NULL after a message. "-" is standard input. */
char *command_file_text(const char *path);
/*
 * Adds the lines of @text that are no comments, without the blanks around them. With @keep_empty,
 * each other line adds an empty item, so that lines can be numbered.
 */
void split_lines(struct strings *lines, const char *text, bool keep_empty);

/* Adds the names of all questions, sorted. */
void question_names(struct strings *names);
/* The question's file, to be freed; or NULL. */
char *question_text(const char *name);

#endif
