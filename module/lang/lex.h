/* SPDX-License-Identifier: GPL-2.0 */
/* Pieces of a command line, and errors that point at them. Builds in user space too. */
#ifndef CPT_LEX_H
#define CPT_LEX_H

#include "portable.h"

/**
 * struct cpt_span - a piece of a line, so that an error can say where it stands; owns nothing
 * @text: not terminated
 * @len: in bytes
 */
struct cpt_span {
	const char *text;
	size_t len;
};

/* The arguments for "%.*s", short enough to leave room for the rest of a message. */
#define CPT_QUOTE(span) cpt_quoted_len(span), (span).text

/**
 * struct cpt_error - why a command was refused; belongs to whoever runs the command
 * @at: in the line, or NULL
 * @reason: the cause and the cure
 */
struct cpt_error {
	const char *at;
	char reason[1024];
};

void cpt_error_set(struct cpt_error *error, const char *at, const char *format, ...)
	CPT_FORMAT(3, 4);
void cpt_error_add(struct cpt_error *error, const char *format, ...) CPT_FORMAT(2, 3);

/* Describe a refusal, and give its negative errno. */
#define cpt_refuse(error, code, ...) (cpt_error_set(error, __VA_ARGS__), (code))

static inline int cpt_quoted_len(struct cpt_span span)
{
	return span.len < 160 ? (int)span.len : 160;
}

static inline struct cpt_span cpt_span_of(const char *text)
{
	return (struct cpt_span){ text, strlen(text) };
}

static inline struct cpt_span cpt_span_between(const char *start, const char *end)
{
	return (struct cpt_span){ start, (size_t)(end - start) };
}

static inline bool cpt_spans_equal(struct cpt_span a, struct cpt_span b)
{
	return a.len == b.len && !memcmp(a.text, b.text, a.len);
}

static inline void cpt_span_skip(struct cpt_span *span, size_t len)
{
	span->text += len;
	span->len -= len;
}

static inline bool cpt_is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static inline bool cpt_is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool cpt_is_word(char c)
{
	return cpt_is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

bool cpt_span_is(struct cpt_span span, const char *text);
bool cpt_span_has(struct cpt_span span, const char *characters);
bool cpt_span_take(struct cpt_span *span, const char *prefix);
struct cpt_span cpt_span_take_word(struct cpt_span *span);
void cpt_span_skip_blanks(struct cpt_span *span);
bool cpt_span_cut(struct cpt_span *rest, char separator, struct cpt_span *first);
struct cpt_span cpt_span_bare(struct cpt_span span);
size_t cpt_span_unquote(char *out, struct cpt_span span);

bool cpt_parse_number(struct cpt_span span, unsigned int base, u64 *value);
int cpt_parse_cpus(struct cpt_span list, unsigned long *bits, unsigned int nr_cpus,
		   struct cpt_error *error);

bool cpt_is_glob(struct cpt_span span);
bool cpt_glob_matches(struct cpt_span pattern, struct cpt_span text);
size_t cpt_glob_min_length(struct cpt_span pattern);
const char *cpt_find_lookalike(struct cpt_span text);
unsigned int cpt_edit_distance(struct cpt_span a, struct cpt_span b);

#endif
