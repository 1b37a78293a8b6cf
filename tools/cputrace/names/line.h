/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One command, read by the module's parser, and changes to it.
 *
 * That parser does not know expressions such as $next->pid. It is given a copy
 * in which each is spelled as a plain name of the same length, so every span
 * that it finds also marks the same place in what the user typed.
 */
#ifndef CPUTRACE_NAMES_LINE_H
#define CPUTRACE_NAMES_LINE_H

#include "base/util.h"
#include "lang/command.h"
#include "lang/filter.h"

struct line_edit {
	size_t offset, length;
	char *text;
};

struct line {
	const char *typed;
	char *masked;			/* the spans point into this */
	struct cpt_command command;
	struct cpt_predicate *predicates;
	size_t nr_predicates;
	struct cpt_error error;		/* may point into either text */
	struct line_edit *edits;
	size_t nr_edits;
};

/* Returns 0, or -1 after a message. Call line_release() in either case. */
int line_parse(struct line *line, const char *typed);
void line_release(struct line *line);
/* Prints line->error, with the command and a caret. Returns -1. */
int line_refuse(const struct line *line);

/* Prints the warning of cpt_predicate_has_warning(), if there is a new one. */
void predicate_warn(const struct cpt_predicate *predicate, struct cpt_span name, size_t array_size);

struct cpt_span line_typed(const struct line *line, struct cpt_span span);
/* What was typed there, without double quotes, to be freed. */
char *line_unquoted(const struct line *line, struct cpt_span span);

/* Takes over @text. Edits must not overlap; an empty span inserts. */
void line_replace(struct line *line, struct cpt_span span, char *text);
/* The edited command, to be freed. The edits are forgotten. */
char *line_finish(struct line *line);

#endif
