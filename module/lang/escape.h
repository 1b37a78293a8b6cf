/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Escaping for text that a task or a user chose, shared by the module, the command and the
 * library. The result is one line of printable UTF-8, and different inputs give different results.
 *
 * In plain text, each byte of a control character, of a mark that reorders text or of invalid
 * UTF-8 becomes \xNN. So does a backslash that would otherwise read as such an escape.
 * In JSON, those characters become \uNNNN, and the other two cases \\xNN.
 */
#ifndef CPT_LANG_ESCAPE_H
#define CPT_LANG_ESCAPE_H

#include "lex.h"

#define CPT_ESCAPE_SIZE 8

/* Returns the length of the valid UTF-8 character that starts @text, or 0. */
static inline size_t cpt_utf8_decode(struct cpt_span text, u32 *code)
{
	static const u32 lowest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text.text;
	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*code = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || len > text.len)
		return 0;
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	return *code < lowest[len] || *code > 0x10ffff || *code >> 11 == 0xd800 >> 11 ? 0 : len;
}

/* Counts the characters of valid UTF-8. */
static inline size_t cpt_utf8_count(struct cpt_span text)
{
	size_t count = 0;

	for (size_t i = 0; i < text.len; i++)
		count += (text.text[i] & 0xc0) != 0x80;
	return count;
}

static inline bool cpt_is_printable(u32 code)
{
	switch (code) {
	case 0 ... 0x1f:		/* controls */
	case 0x7f ... 0x9f:
	case 0x61c:			/* direction marks */
	case 0x200e ... 0x200f:
	case 0x2028 ... 0x202e:		/* line breaks, embeddings and overrides */
	case 0x2066 ... 0x2069:		/* isolates */
	case 0xfeff:			/* the byte order mark */
	case 0xfffe ... 0xffff:		/* not characters, and forbidden in XML */
		return false;
	default:
		return true;
	}
}

static inline bool cpt_starts_with_escape(struct cpt_span text)
{
	static const char hex[] = "0123456789abcdefABCDEF";

	return text.len >= 4 && text.text[0] == '\\' && text.text[1] == 'x' &&
	       memchr(hex, text.text[2], sizeof(hex) - 1) &&
	       memchr(hex, text.text[3], sizeof(hex) - 1);
}

/**
 * cpt_escape_next() - take the next piece of text, and give it as it is to be printed
 * @rest: the text still to escape; not empty
 * @json: escape for the inside of a JSON string
 * @buffer: room for one escape sequence
 *
 * Return: a run of @rest that needs no escaping, or one escape sequence in @buffer.
 */
static inline struct cpt_span cpt_escape_next(struct cpt_span *rest, bool json,
					      char buffer[CPT_ESCAPE_SIZE])
{
	const char *start = rest->text;

	while (rest->len) {
		u32 code;
		size_t len = cpt_utf8_decode(*rest, &code);
		bool printable = cpt_is_printable(code);
		bool as_byte = !len || cpt_starts_with_escape(*rest) || (!json && !printable);

		if (!as_byte && printable && !(json && (code == '"' || code == '\\'))) {
			cpt_span_skip(rest, len);
			continue;
		}
		if (rest->text != start)
			break;
		if (as_byte)
			snprintf(buffer, CPT_ESCAPE_SIZE, "%s\\x%02x", json ? "\\" : "",
				 (u8)*start);
		else if (printable)
			snprintf(buffer, CPT_ESCAPE_SIZE, "\\%c", *start);
		else
			snprintf(buffer, CPT_ESCAPE_SIZE, "\\u%04x", (u16)code);
		cpt_span_skip(rest, as_byte ? 1 : len);
		return cpt_span_of(buffer);
	}
	return cpt_span_between(start, rest->text);
}

#endif
