// SPDX-License-Identifier: GPL-2.0
/* Words, numbers, CPU lists and globs. Builds in user space too. */
#include "lex.h"

#define DISTANCE_LEN_MAX 96

void cpt_error_set(struct cpt_error *error, const char *at, const char *format, ...)
{
	va_list args;

	error->at = at;
	va_start(args, format);
	vsnprintf(error->reason, sizeof(error->reason), format, args);
	va_end(args);
}

void cpt_error_add(struct cpt_error *error, const char *format, ...)
{
	size_t len = strlen(error->reason);
	va_list args;

	va_start(args, format);
	vsnprintf(error->reason + len, sizeof(error->reason) - len, format, args);
	va_end(args);
}

bool cpt_span_is(struct cpt_span span, const char *text)
{
	return cpt_span_take(&span, text) && !span.len;
}

bool cpt_span_has(struct cpt_span span, const char *characters)
{
	for (; span.len && *characters; characters++)
		if (memchr(span.text, *characters, span.len))
			return true;
	return false;
}

/* Step over @prefix, if @span starts with it. */
bool cpt_span_take(struct cpt_span *span, const char *prefix)
{
	size_t len;

	for (len = 0; prefix[len]; len++)
		if (len == span->len || span->text[len] != prefix[len])
			return false;
	cpt_span_skip(span, len);
	return true;
}

/* Step over letters, digits and underscores, and give them. */
struct cpt_span cpt_span_take_word(struct cpt_span *span)
{
	const char *start = span->text;

	while (span->len && cpt_is_word(*span->text))
		cpt_span_skip(span, 1);
	return cpt_span_between(start, span->text);
}

void cpt_span_skip_blanks(struct cpt_span *span)
{
	while (span->len && cpt_is_blank(*span->text))
		cpt_span_skip(span, 1);
}

/*
 * Move what stands before the first @separator outside double quotes from
 * @rest to @first. Without a separator all of it moves, and this gives false.
 */
bool cpt_span_cut(struct cpt_span *rest, char separator, struct cpt_span *first)
{
	bool quoted = false, found;
	size_t len;

	for (len = 0; len < rest->len && (quoted || rest->text[len] != separator); len++)
		quoted ^= rest->text[len] == '"';
	*first = (struct cpt_span){ rest->text, len };
	found = len < rest->len;
	cpt_span_skip(rest, len + found);
	return found;
}

/* Drop the double quotes around a whole span. */
struct cpt_span cpt_span_bare(struct cpt_span span)
{
	if (span.len >= 2 && span.text[0] == '"' &&
	    memchr(span.text + 1, '"', span.len - 1) == span.text + span.len - 1)
		return (struct cpt_span){ span.text + 1, span.len - 2 };
	return span;
}

/* Copy without double quotes into the span.len + 1 bytes at @out. Gives the length. */
size_t cpt_span_unquote(char *out, struct cpt_span span)
{
	size_t len = 0;

	for (size_t i = 0; i < span.len; i++)
		if (span.text[i] != '"')
			out[len++] = span.text[i];
	out[len] = '\0';
	return len;
}

static unsigned int digit_value(char c)
{
	if (cpt_is_digit(c))
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

/* All of @span must be a number. @base 0 follows C: 0x is hex, a leading 0 octal. */
bool cpt_parse_number(struct cpt_span span, unsigned int base, u64 *value)
{
	if (!base && (cpt_span_take(&span, "0x") || cpt_span_take(&span, "0X")))
		base = 16;
	else if (!base)
		base = span.len && span.text[0] == '0' ? 8 : 10;

	*value = 0;
	for (size_t i = 0; i < span.len; i++) {
		unsigned int digit = digit_value(span.text[i]);

		if (digit >= base || __builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return false;
	}
	return span.len > 0;
}

/* Set the bits of a list such as 0-3,8 among the @nr_cpus of @bits. */
int cpt_parse_cpus(struct cpt_span list, unsigned long *bits, unsigned int nr_cpus,
		   struct cpt_error *error)
{
	const unsigned int word_bits = 8 * sizeof(*bits);
	bool more;

	do {
		struct cpt_span range, low, high;
		u64 first, last;

		cpt_span_skip_blanks(&list);
		more = cpt_span_cut(&list, ',', &range);
		high = range;
		if (!cpt_span_cut(&high, '-', &low))
			high = low;
		if (!cpt_parse_number(low, 10, &first) || !cpt_parse_number(high, 10, &last) ||
		    first > last)
			return cpt_refuse(error, -EINVAL, range.text,
					  "bad CPU list at '%.*s': write numbers and rising ranges, as in 0-3,8",
					  CPT_QUOTE(range));
		if (last >= nr_cpus)
			return cpt_refuse(error, -EINVAL, high.text,
					  "bad CPU list: there is no CPU %llu; the highest is %u",
					  last, nr_cpus - 1);
		for (; first <= last; first++)
			bits[first / word_bits] |= 1UL << first % word_bits;
	} while (more);
	return 0;
}

bool cpt_is_glob(struct cpt_span span)
{
	return cpt_span_has(span, "*?[");
}

/* Gives the length of the class at @pattern, or 0 if it is never closed. */
static size_t match_class(struct cpt_span pattern, unsigned char c, bool *matches)
{
	const unsigned char *text = (const unsigned char *)pattern.text;
	bool negated = pattern.len > 1 && text[1] == '!', found = false;
	size_t first = 1 + negated;

	for (size_t i = first; i < pattern.len; i++) {
		unsigned char low = text[i];

		if (low == ']' && i > first) {
			*matches = found != negated;
			return i + 1;
		}
		if (i + 2 < pattern.len && text[i + 1] == '-' && text[i + 2] != ']')
			i += 2;
		found |= c >= low && c <= text[i];
	}
	return 0;
}

/* Step over the first element of @pattern, and say whether it stands for @c. */
static bool match_one(struct cpt_span *pattern, char c)
{
	bool matches = false;
	size_t len = *pattern->text == '[' ? match_class(*pattern, c, &matches) : 0;

	if (!len) {
		len = *pattern->text == '\\' && pattern->len > 1 ? 2 : 1;
		matches = *pattern->text == '?' || pattern->text[len - 1] == c;
	}
	cpt_span_skip(pattern, len);
	return matches;
}

/* Only the latest star is ever retried, so the work is bounded by the product of the lengths. */
bool cpt_glob_matches(struct cpt_span pattern, struct cpt_span text)
{
	struct cpt_span after_star = { NULL, 0 }, retry = text;

	for (;;) {
		if (cpt_span_take(&pattern, "*")) {
			if (!pattern.len)
				return true;
			after_star = pattern;
			retry = text;
		} else if (!text.len) {
			return !pattern.len;
		} else if (pattern.len && match_one(&pattern, *text.text)) {
			cpt_span_skip(&text, 1);
		} else if (after_star.text) {
			cpt_span_skip(&retry, 1);
			pattern = after_star;
			text = retry;
		} else {
			return false;
		}
	}
}

/* The length of the shortest text that @pattern matches. */
size_t cpt_glob_min_length(struct cpt_span pattern)
{
	size_t length = 0;

	while (pattern.len) {
		if (cpt_span_take(&pattern, "*"))
			continue;
		match_one(&pattern, '\0');
		length++;
	}
	return length;
}

/*
 * Word processors and web pages put these in place of ASCII's quotes, spaces and
 * hyphens. Says what the first one in @text is, as in "a curly quote"; or NULL.
 */
const char *cpt_find_lookalike(struct cpt_span text)
{
	static const struct {
		const char *prefix;	/* in UTF-8, all but the last byte */
		u8 first, last;
		const char *name;
	} kinds[] = {
		{ "\xe2\x80", 0x98, 0x9f, "a curly quote" },
		{ "\xc2", 0xab, 0xab, "an angle quote" },
		{ "\xc2", 0xa0, 0xa0, "a no-break space" },
		{ "\xe2\x80", 0xaf, 0xaf, "a no-break space" },
		{ "\xe2\x80", 0x80, 0x8a, "a typographic space" },
		{ "\xe2\x80", 0x90, 0x95, "a typographic dash" },
		{ "\xe2\x88", 0x92, 0x92, "a typographic dash" },
		{ "\xc2", 0xad, 0xad, "an invisible character" },
		{ "\xe2\x80", 0x8b, 0x8f, "an invisible character" },
		{ "\xe2\x81", 0xa0, 0xa0, "an invisible character" },
		{ "\xef\xbb", 0xbf, 0xbf, "an invisible character" },
		{ NULL, 0, 0, NULL },
	};

	for (; text.len; cpt_span_skip(&text, 1)) {
		for (size_t i = 0; kinds[i].prefix; i++) {
			struct cpt_span rest = text;

			if (cpt_span_take(&rest, kinds[i].prefix) && rest.len &&
			    (u8)*rest.text >= kinds[i].first && (u8)*rest.text <= kinds[i].last)
				return kinds[i].name;
		}
	}
	return NULL;
}

/* How many characters must be added, dropped or changed. Very long names are far from all. */
unsigned int cpt_edit_distance(struct cpt_span a, struct cpt_span b)
{
	u8 cost[DISTANCE_LEN_MAX + 1];

	if (a.len > DISTANCE_LEN_MAX || b.len > DISTANCE_LEN_MAX)
		return ~0U;
	for (size_t j = 0; j <= b.len; j++)
		cost[j] = j;
	for (size_t i = 0; i < a.len; i++) {
		u8 diagonal = cost[0]++;

		for (size_t j = 0; j < b.len; j++) {
			u8 change = diagonal + (a.text[i] != b.text[j]);
			u8 gap = 1 + (cost[j] < cost[j + 1] ? cost[j] : cost[j + 1]);

			diagonal = cost[j + 1];
			cost[j + 1] = change < gap ? change : gap;
		}
	}
	return cost[b.len];
}
