/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command in the plain form that the module takes. It remembers which typed
 * text each piece stands for, so that the module's refusal can be shown there.
 */
#ifndef CPUTRACE_NAMES_PLAIN_H
#define CPUTRACE_NAMES_PLAIN_H

#include "base/util.h"

/**
 * struct plain_piece - part of a plain line that stands for part of the typed one
 * @start: its offset in the plain line
 * @length: and its length there
 * @typed: what it stands for
 * @is_value: messages that quote the piece are to quote @typed instead
 */
struct plain_piece {
	size_t start, length;
	struct cpt_span typed;
	bool is_value;
};

/**
 * struct plain_line - a command for the module; all zeros is an empty one
 * @text: what is sent. Text that stands for nothing typed is added to it directly
 * @typed: the user's line, borrowed, into which the pieces point
 * @pieces: in the order of @text
 * @nr_pieces: how many there are
 */
struct plain_line {
	struct buffer text;
	const char *typed;
	struct plain_piece *pieces;
	size_t nr_pieces;
};

/* Appends part of the typed line as it is. */
void plain_copy(struct plain_line *plain, struct cpt_span typed);
/* Notes that what was appended from offset @start on stands for @typed. */
void plain_mark(struct plain_line *plain, size_t start, struct cpt_span typed, bool is_value);
/* Turns the module's refusal in @reply, of the byte at @offset, into one of the typed line. */
void plain_restate(const struct plain_line *plain, size_t offset, struct buffer *reply);
void plain_release(struct plain_line *plain);

#endif
