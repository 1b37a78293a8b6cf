/* SPDX-License-Identifier: GPL-2.0 */
/* Escaping for output. A task can give itself any name, so every printed string passes here. */
#ifndef CPUTRACE_BASE_ESCAPE_H
#define CPUTRACE_BASE_ESCAPE_H

#include <stdio.h>

/*
 * Returns one line of printable UTF-8, to be freed. Control characters, marks
 * that reorder text and bytes that are not UTF-8 become \xNN, as does any
 * character of @also (may be NULL). Different strings stay different.
 */
char *escape_text(const char *raw, const char *also);
/* The same for text of which parts may be escaped already. */
char *escape_the_rest(const char *text);
/* Turns each \xNN back into its byte. The result is to be freed. */
char *unescape_text(const char *escaped);
void put_text(FILE *stream, const char *raw);
/* With its quotes. */
void put_json_string(FILE *stream, const char *raw);
/* Terminal columns that escaped text takes, whatever the locale. */
size_t text_width(const char *escaped);
/* How many of its bytes, in whole characters, fit into @columns. */
size_t text_fit(const char *escaped, size_t columns);

#endif
