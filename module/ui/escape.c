// SPDX-License-Identifier: GPL-2.0
#include "../lang/escape.h"
#include "escape.h"

static size_t put_pieces(struct cpt_strbuf *out, struct cpt_span text, bool json)
{
	char buffer[CPT_ESCAPE_SIZE];
	size_t width = 0;

	while (text.len) {
		struct cpt_span piece = cpt_escape_next(&text, json, buffer);

		cpt_put(out, piece.text, piece.len);
		width += cpt_utf8_count(piece);
	}
	return width;
}

/* Returns the number of characters printed. */
size_t cpt_put_escaped(struct cpt_strbuf *out, struct cpt_span text)
{
	return put_pieces(out, text, false);
}

void cpt_put_json_string(struct cpt_strbuf *out, struct cpt_span text)
{
	size_t plain = 0;
	char *at;

	while (plain < text.len && cpt_is_word(text.text[plain]))
		plain++;
	if (plain < text.len) {
		cpt_puts(out, "\"");
		put_pieces(out, text, true);
		cpt_puts(out, "\"");
		return;
	}
	/* Most strings are the names of members and of functions. */
	at = cpt_strbuf_extend(out, text.len + 2);
	if (at) {
		at[0] = '"';
		memcpy(at + 1, text.text, text.len);
		at[text.len + 1] = '"';
	}
}
