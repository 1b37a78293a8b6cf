// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "line.h"
#include "plain.h"

void plain_mark(struct plain_line *plain, size_t start, struct cpt_span typed, bool is_value)
{
	plain->pieces = must_grow(plain->pieces, plain->nr_pieces, sizeof(*plain->pieces));
	plain->pieces[plain->nr_pieces++] =
		(struct plain_piece){ start, plain->text.length - start, typed, is_value };
}

void plain_copy(struct plain_line *plain, struct cpt_span typed)
{
	buffer_add(&plain->text, typed.text, typed.len);
	plain_mark(plain, plain->text.length - typed.len, typed, false);
}

static struct cpt_span sent_text(const struct plain_line *plain, const struct plain_piece *piece)
{
	return (struct cpt_span){ plain->text.data + piece->start, piece->length };
}

/* The last piece that starts at or before @offset and reaches it, or NULL. */
static const struct plain_piece *piece_at(const struct plain_line *plain, size_t offset)
{
	for (size_t i = plain->nr_pieces; i--;)
		if (offset - plain->pieces[i].start <= plain->pieces[i].length)
			return &plain->pieces[i];
	return NULL;
}

/* The value whose plain form @quote starts with, up to a closing quote; or NULL. */
static const struct plain_piece *quoted_value(const struct plain_line *plain, const char *quote)
{
	for (size_t i = 0; i < plain->nr_pieces; i++) {
		const struct plain_piece *piece = &plain->pieces[i];

		if (piece->is_value &&
		    !strncmp(quote, sent_text(plain, piece).text, piece->length) &&
		    quote[piece->length] == '\'')
			return piece;
	}
	return NULL;
}

void plain_restate(const struct plain_line *plain, size_t offset, struct buffer *reply)
{
	const struct plain_piece *piece = piece_at(plain, offset);
	struct buffer restated = {};

	/* An option that the command added can only be shown in the line that was sent. */
	if (!piece)
		return;
	for (const char *at = reply->data; *at && *at != '\n'; at++) {
		const struct plain_piece *value = *at == '\'' ? quoted_value(plain, at + 1) : NULL;

		buffer_add(&restated, at, 1);
		if (value) {
			buffer_add(&restated, value->typed.text, value->typed.len);
			at += value->length;
		}
	}
	buffer_add(&restated, "\n", 1);
	offset = cpt_spans_equal(sent_text(plain, piece), piece->typed) ? offset - piece->start : 0;
	line_point_at(&restated, plain->typed, piece->typed.text + offset);
	free(reply->data);
	*reply = restated;
}

void plain_release(struct plain_line *plain)
{
	free(plain->text.data);
	free(plain->pieces);
}
