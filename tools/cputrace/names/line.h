/* SPDX-License-Identifier: GPL-2.0 */
/* One command as the user typed it, and the messages that point into it. */
#ifndef CPUTRACE_NAMES_LINE_H
#define CPUTRACE_NAMES_LINE_H

#include "base/util.h"
#include "lang/command.h"
#include "lang/expr.h"

/**
 * struct line - a parsed command; it owns no memory
 * @typed: borrowed. The spans of @command and the place of @error point into it
 * @command: what it asks for. Its values and its filter are parsed for each source
 * @error: the latest refusal
 */
struct line {
	const char *typed;
	struct cpt_command command;
	struct cpt_error error;
};

/* Returns 0, or -1 after a message. */
int line_parse(struct line *line, const char *typed);
/* Prints line->error, with the command and a caret. Returns -1. */
int line_refuse(const struct line *line);
/* Appends two lines: @typed, and a caret under @at. */
void line_point_at(struct buffer *text, const char *typed, const char *at);

/* Prints the warning of cpt_test_has_warning(), unless it was printed before. */
void test_warn(const struct cpt_test *test, bool operand_names_field);

/* Copies, to be freed. span_unquoted() leaves out double quotes. */
char *span_copy(struct cpt_span span);
char *span_unquoted(struct cpt_span span);

#endif
