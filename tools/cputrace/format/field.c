// SPDX-License-Identifier: GPL-2.0
#include "csv.h"
#include "field.h"
#include "label.h"
#include "lang/escape.h"

#define FRAME_INDENT "              "

/* The bytes that every format copies as they are. */
static const bool is_plain[256] = {
	[' ' ... '"' - 1] = true, ['"' + 1 ... ';' - 1] = true, [';' + 1 ... '\\' - 1] = true,
	['\\' + 1 ... '~'] = true,
};

static char *put_escaped(char *to, struct cpt_span raw, bool json)
{
	char buffer[CPT_ESCAPE_SIZE];

	while (raw.len) {
		struct cpt_span piece = cpt_escape_next(&raw, json, buffer);

		to = mempcpy(to, piece.text, piece.len);
	}
	return to;
}

/* Turns the escaped text from @start to @end into a cell, by way of the room behind it. */
static char *quote_for_csv(char *start, char *end)
{
	size_t length;

	*end++ = '\0';
	length = csv_quote(end, start) - end;
	return (char *)memmove(start, end, length) + length;
}

static char *put_odd_string(char *to, struct cpt_span raw, enum output_format format)
{
	if (format == FORMAT_TEXT)
		return put_escaped(to, raw, false);
	if (format == FORMAT_CSV)
		return quote_for_csv(to, put_escaped(to, raw, false));
	*to++ = '"';
	return stpcpy(put_escaped(to, raw, true), "\"");
}

char *put_string(char *to, struct cpt_span raw, enum output_format format, bool *is_ascii)
{
	bool is_quoted = format != FORMAT_TEXT;
	char *text = to + is_quoted;

	*to = '"';
	for (size_t i = 0; i < raw.len; i++) {
		unsigned char byte = raw.text[i];

		if (!is_plain[byte]) {
			*is_ascii = false;
			return put_odd_string(to, raw, format);
		}
		text[i] = byte;
	}
	text[raw.len] = '"';
	if (format == FORMAT_CSV && csv_starts_formula(raw))
		return put_odd_string(to, raw, format);
	return text + raw.len + is_quoted;
}

static char *put_hex(char *to, uint64_t number)
{
	int length = (67 - __builtin_clzll(number | 1)) / 4;

	to = stpcpy(to, "0x");
	for (int i = length; i--; number >>= 4)
		to[i] = "0123456789abcdef"[number & 15];
	return to + length;
}

/* Takes the innermost frame off @rest, or with @outermost that one. @address is room for it. */
static struct cpt_span take_frame(struct cpt_span *rest, enum cpt_field_type type, bool outermost,
				  char address[FIELD_EXTRA])
{
	struct cpt_span frame = { rest->text, MIN(rest->len, sizeof(uint64_t)) };
	uint64_t number = 0;
	size_t size;

	if (type == CPT_FIELD_STACK && outermost) {
		const char *before = memrchr(rest->text, '\0', rest->len - 1);

		frame.len = rest->text + rest->len - (before ? before + 1 : rest->text);
	} else if (type == CPT_FIELD_STACK) {
		frame.len = strnlen(rest->text, rest->len - 1) + 1;
	}
	size = frame.len;
	rest->len -= size;
	if (outermost)
		frame.text += rest->len;
	else
		rest->text += size;
	if (type == CPT_FIELD_STACK)
		return (struct cpt_span){ frame.text, size - 1 };
	memcpy(&number, frame.text, size);
	return cpt_span_between(address, put_hex(address, number));
}

/* As in a snapshot's CSV: joined by ';', which is escaped within a frame, and root first. */
static char *put_joined_frames(char *to, const struct cpt_record_field *field)
{
	char address[FIELD_EXTRA], *start = to;

	for (struct cpt_span rest = field_text(field); rest.len;) {
		struct cpt_span frame = take_frame(&rest, field->type, true, address);

		for (const char *mark; (mark = memchr(frame.text, ';', frame.len));) {
			to = put_escaped(to, cpt_span_between(frame.text, mark), false);
			to = stpcpy(to, "\\x3b");
			cpt_span_skip(&frame, mark + 1 - frame.text);
		}
		to = stpcpy(put_escaped(to, frame, false), rest.len ? ";" : "");
	}
	return quote_for_csv(start, to);
}

static char *put_stack(char *to, const struct cpt_record_field *field, enum output_format format)
{
	bool json = format == FORMAT_JSON, is_ascii;
	char address[FIELD_EXTRA];

	if (format == FORMAT_CSV)
		return put_joined_frames(to, field);
	to = stpcpy(to, json ? "[" : "");
	for (struct cpt_span rest = field_text(field); rest.len;) {
		to = stpcpy(to, json ? "" : FRAME_INDENT);
		to = put_string(to, take_frame(&rest, field->type, false, address), format,
				&is_ascii);
		to = stpcpy(to, !json ? "\n" : rest.len ? ", " : "");
	}
	return stpcpy(to, json ? "]" : "");
}

char *put_field(char *to, const struct cpt_record_field *field, enum output_format format,
		bool *is_ascii)
{
	char address[FIELD_EXTRA];
	struct cpt_span text = field_text(field);

	if (field_is_number(field)) {
		bool is_negative = field->type == CPT_FIELD_SIGNED && (int64_t)*field->data < 0;

		*to = '-';
		return put_decimal(to + is_negative, is_negative ? -*field->data : *field->data);
	}
	if (field_is_stack(field))
		return put_stack(to, field, format);
	if (field->type == CPT_FIELD_ADDRESS && field->size == sizeof(*field->data))
		text = cpt_span_between(address, put_hex(address, *field->data));
	else if (field->type != CPT_FIELD_TEXT)
		text = cpt_span_of("(unknown type)");
	return put_string(to, text, format, is_ascii);
}
