// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <wchar.h>

#include "escape.h"
#include "lang/escape.h"
#include "util.h"

#define ESCAPE_LENGTH 4		/* \xNN */

static char *escape(const char *raw, const char *also, bool keep_escapes)
{
	struct cpt_span rest = cpt_span_of(raw);
	char *escaped = xmalloc(ESCAPE_LENGTH * rest.len + 1), *to = escaped;
	char buffer[CPT_ESCAPE_SIZE];

	while (rest.len) {
		bool kept = keep_escapes && cpt_starts_with_escape(rest);
		struct cpt_span piece = cpt_escape_next(&rest, false, buffer);

		if (kept)
			piece = cpt_span_of("\\");
		for (size_t i = 0; i < piece.len; i++) {
			if (also && strchr(also, piece.text[i]))
				to += sprintf(to, "\\x%02x", (unsigned char)piece.text[i]);
			else
				*to++ = piece.text[i];
		}
	}
	*to = '\0';
	return escaped;
}

char *escape_text(const char *raw, const char *also)
{
	return escape(raw, also, false);
}

char *escape_the_rest(const char *text)
{
	return escape(text, NULL, true);
}

char *unescape_text(const char *escaped)
{
	struct cpt_span rest = cpt_span_of(escaped);
	char *raw = xmalloc(rest.len + 1), *to = raw;

	while (rest.len) {
		int byte = 0;

		if (cpt_starts_with_escape(rest))
			byte = strtol((char[]){ rest.text[2], rest.text[3], 0 }, NULL, 16);
		*to++ = byte ?: *rest.text;
		cpt_span_skip(&rest, byte ? ESCAPE_LENGTH : 1);
	}
	*to = '\0';
	return raw;
}

static void put_pieces(FILE *stream, const char *raw, bool json)
{
	char buffer[CPT_ESCAPE_SIZE];

	for (struct cpt_span rest = cpt_span_of(raw); rest.len;) {
		struct cpt_span piece = cpt_escape_next(&rest, json, buffer);

		fwrite(piece.text, 1, piece.len, stream);
	}
}

void put_text(FILE *stream, const char *raw)
{
	put_pieces(stream, raw, false);
}

void put_json_string(FILE *stream, const char *raw)
{
	putc('"', stream);
	put_pieces(stream, raw, true);
	putc('"', stream);
}

/* Loaded for the first character beyond ASCII, and kept until the program ends. */
static locale_t utf8_locale;

static void load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

static size_t character_width(uint32_t character)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	locale_t before;
	int width;

	if (character < 0x80)
		return 1;
	pthread_once(&once, load_utf8_locale);
	before = uselocale(utf8_locale);
	width = wcwidth(character);
	uselocale(before);
	return width < 0 ? 1 : width;
}

static size_t measure(const char *text, size_t columns, size_t *width)
{
	struct cpt_span rest = cpt_span_of(text);

	for (*width = 0; rest.len;) {
		uint32_t character;
		size_t length = cpt_utf8_decode(rest, &character);
		size_t wider = *width + (length ? character_width(character) : 1);

		if (wider > columns)
			break;
		*width = wider;
		cpt_span_skip(&rest, length ?: 1);
	}
	return rest.text - text;
}

size_t text_width(const char *escaped)
{
	size_t width;

	measure(escaped, SIZE_MAX, &width);
	return width;
}

size_t text_fit(const char *escaped, size_t columns)
{
	size_t width;

	return measure(escaped, columns, &width);
}
