/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps through the outer arrays and objects of a JSON text and gives what is
 * inside to json-c piece by piece. A tree of a whole snapshot would take some
 * thirty times the memory of its text.
 *
 * The first failure prints a message with its line and makes the scanner
 * yield nothing more, so callers check `failed` once, at the end.
 */
#ifndef CPUTRACE_MODEL_SCANNER_H
#define CPUTRACE_MODEL_SCANNER_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stddef.h>

/**
 * struct scanner - a position in a JSON text
 * @start: of the text
 * @at: the next byte
 * @end: of the text
 * @plain_from: with @plain_until, a stretch of the text that is known to need no unescaping
 * @plain_until: see @plain_from
 * @origin: the name for messages
 * @tokener: json-c's parser
 * @failed: a message has been printed
 *
 * It borrows the text and @origin until scanner_release(), and belongs to one thread.
 */
struct scanner {
	const char *start, *at, *end;
	const char *plain_from, *plain_until;
	const char *origin;
	struct json_tokener *tokener;
	bool failed;
};

/* The whole of a file, or of standard input for "-". NULL after a message. */
char *read_whole_file(const char *path, size_t *size);

void scanner_init(struct scanner *scanner, const char *text, size_t size, const char *origin);
void scanner_release(struct scanner *scanner);
void scanner_fail(struct scanner *scanner, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

char scanner_pass_space(struct scanner *scanner);

/* The next character that is not white space; 0 at the end or after a failure. */
static inline char scanner_peek(struct scanner *scanner)
{
	if (!scanner->failed && scanner->at < scanner->end && (signed char)*scanner->at > ' ')
		return *scanner->at;
	return scanner_pass_space(scanner);
}

/* These step over what they are given, if it comes next. The second fails if it does not. */
bool scanner_accept(struct scanner *scanner, const char *bytes);
bool scanner_expect(struct scanner *scanner, char wanted);
/* Whether these bytes follow, with no white space before them. */
bool scanner_comes_next(const struct scanner *scanner, const char *bytes);
/* for (more = scanner_enter(s, '['); more; more = scanner_next(s, ']')) take one element; */
bool scanner_enter(struct scanner *scanner, char bracket);
bool scanner_next(struct scanner *scanner, char closing_bracket);
/* A member's name and its colon. The caller frees the name; NULL on failure. */
char *scanner_name(struct scanner *scanner);
/* A string without escapes, where it lies in the text. NULL, with nothing taken, for all else. */
const char *scanner_plain_string(struct scanner *scanner, size_t *length);
/* The caller puts the value. NULL stands for null, and for failure. */
struct json_object *scanner_value(struct scanner *scanner);
/* Passes an array or object quickly, checking only that it ends. */
void scanner_skip(struct scanner *scanner);

#endif
