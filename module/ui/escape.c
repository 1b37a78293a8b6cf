// SPDX-License-Identifier: GPL-2.0
/* Printing what tasks and users chose. Different bytes always give different text. */
#include <linux/ctype.h>

#include "escape.h"

/* Gives the length of the valid UTF-8 character that starts @text, or 0. */
static size_t decode(struct cpt_span text, u32 *code)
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

/* The command escapes the same characters. */
static bool is_unprintable(u32 code)
{
	switch (code) {
	case 0 ... 0x1f:		/* controls */
	case 0x7f ... 0x9f:
	case 0x61c:			/* direction marks */
	case 0x200e ... 0x200f:
	case 0x2028 ... 0x202e:		/* line breaks, embeddings and overrides */
	case 0x2066 ... 0x2069:		/* isolates */
	case 0xfeff:			/* the byte order mark */
	case 0xfffe ... 0xffff:		/* not characters */
		return true;
	default:
		return false;
	}
}

static bool looks_escaped(struct cpt_span text)
{
	return cpt_span_take(&text, "\\x") && text.len >= 2 && isxdigit(text.text[0]) &&
	       isxdigit(text.text[1]);
}

/* Gives the number of characters printed. */
size_t cpt_put_escaped(struct cpt_strbuf *out, struct cpt_span text)
{
	size_t width = 0;

	while (text.len) {
		u32 code;
		size_t len = decode(text, &code);

		if (!len || is_unprintable(code) || looks_escaped(text)) {
			cpt_putf(out, "\\x%02x", (u8)*text.text);
			width += 4;
			len = 1;
		} else {
			cpt_put(out, text.text, len);
			width++;
		}
		cpt_span_skip(&text, len);
	}
	return width;
}

void cpt_put_json_string(struct cpt_strbuf *out, struct cpt_span text)
{
	cpt_puts(out, "\"");
	while (text.len) {
		u32 code;
		size_t len = decode(text, &code);

		if (!len || looks_escaped(text))
			cpt_putf(out, "\\\\x%02x", (u8)*text.text);
		else if (is_unprintable(code))
			cpt_putf(out, "\\u%04x", code);
		else if (code == '"' || code == '\\')
			cpt_putf(out, "\\%c", code);
		else
			cpt_put(out, text.text, len);
		cpt_span_skip(&text, len ?: 1);
	}
	cpt_puts(out, "\"");
}
