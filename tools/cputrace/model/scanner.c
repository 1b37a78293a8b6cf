// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <json-c/linkhash.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "lang/lex.h"
#include "scanner.h"

/* So many always fit an int64_t. */
#define SIMPLE_DIGITS_MAX 18

char *read_whole_file(const char *path, size_t *size)
{
	auto_buffer text = {};
	int err = buffer_read_text(&text, path);

	*size = text.length;
	if (err)
		print_error("cannot read %s: %s", path, strerror(-err));
	return err ? NULL : no_free_ptr(text.data);
}

bool scanner_comes_next(const struct scanner *scanner, const char *bytes)
{
	return (size_t)(scanner->end - scanner->at) >= strlen(bytes) &&
	       !memcmp(scanner->at, bytes, strlen(bytes));
}

bool scanner_accept(struct scanner *scanner, const char *bytes)
{
	if (!scanner_peek(scanner) || !scanner_comes_next(scanner, bytes))
		return false;
	scanner->at += strlen(bytes);
	return true;
}

void scanner_init(struct scanner *scanner, const char *text, size_t size, const char *origin)
{
	/* The default hash wants a random seed, and early in boot that takes a second. */
	json_global_set_string_hash(JSON_C_STR_HASH_PERLLIKE);
	*scanner = (struct scanner){
		.start = text, .at = text, .end = text + size, .origin = origin,
		.plain_from = text, .plain_until = text,
		.tokener = must_have(json_tokener_new()),
	};
	json_tokener_set_flags(scanner->tokener,
			       JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	if (scanner_comes_next(scanner, "\xff\xfe") || scanner_comes_next(scanner, "\xfe\xff"))
		scanner_fail(scanner, "this is UTF-16; convert it with iconv -f utf-16 -t utf-8");
	else if (scanner_comes_next(scanner, "PERFILE2"))
		scanner_fail(scanner, "this is a perf recording; read it with cputrace report");
}

void scanner_release(struct scanner *scanner)
{
	json_tokener_free(scanner->tokener);
}

void scanner_fail(struct scanner *scanner, const char *format, ...)
{
	char reason[256];
	va_list arguments;
	size_t line = 1;

	if (scanner->failed)
		return;
	scanner->failed = true;
	for (const char *at = scanner->start; at < scanner->at; at++)
		line += *at == '\n';
	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	print_error("%s:%zu: %s", scanner->origin, line, reason);
}

static void fail_cut_short(struct scanner *scanner)
{
	scanner_fail(scanner, "the JSON ends too early; was the file cut short?");
}

char scanner_pass_space(struct scanner *scanner)
{
	while (!scanner->failed && scanner->at < scanner->end) {
		char next = *scanner->at;

		if (!next)
			scanner_fail(scanner, "binary data where JSON was expected");
		else if (next == ' ' || next == '\t' || next == '\r' || next == '\n')
			scanner->at++;
		else if (next == *UTF8_BOM && scanner_comes_next(scanner, UTF8_BOM))
			scanner->at += strlen(UTF8_BOM);
		else
			return next;
	}
	return 0;
}

static bool accept(struct scanner *scanner, char wanted)
{
	if (scanner_peek(scanner) != wanted)
		return false;
	scanner->at++;
	return true;
}

bool scanner_expect(struct scanner *scanner, char wanted)
{
	if (accept(scanner, wanted))
		return true;
	if (scanner->at == scanner->end)
		fail_cut_short(scanner);
	scanner_fail(scanner, "bad JSON: expected '%c'", wanted);
	return false;
}

bool scanner_enter(struct scanner *scanner, char bracket)
{
	return scanner_expect(scanner, bracket) &&
	       !accept(scanner, bracket == '[' ? ']' : '}');
}

bool scanner_next(struct scanner *scanner, char closing_bracket)
{
	if (accept(scanner, ',')) {
		scanner->at += scanner->at < scanner->end && *scanner->at == ' ';
		return true;
	}
	scanner_expect(scanner, closing_bracket);
	return false;
}

/* Finds the first backslash or NUL from @from on. A profile has none, so it is searched once. */
static const char *end_of_plain(struct scanner *scanner, const char *from)
{
	if (from < scanner->plain_from || from > scanner->plain_until) {
		const char *end = memchr(from, '\\', scanner->end - from) ?: scanner->end;

		scanner->plain_from = from;
		scanner->plain_until = from + strnlen(from, end - from);
	}
	return scanner->plain_until;
}

const char *scanner_plain_string(struct scanner *scanner, size_t *length)
{
	const char *start, *end;

	if (scanner_peek(scanner) != '"')
		return NULL;
	start = scanner->at + 1;
	end = memchr(start, '"', end_of_plain(scanner, start) - start);
	if (!end || end - start >= INT_MAX)
		return NULL;
	scanner->at = end + 1;
	*length = end - start;
	return start;
}

/*
 * Most members of an event are a short string or number, and json-c takes far longer to start than
 * to parse one. NULL, with nothing taken, for any other value.
 */
static struct json_object *take_simple_value(struct scanner *scanner)
{
	const char *start = scanner->at, *end = start;
	int64_t number = 0;
	size_t length;

	if (scanner_plain_string(scanner, &length))
		return must_have(json_object_new_string_len(start + 1, length));
	while (end < scanner->end && end - start < SIMPLE_DIGITS_MAX && cpt_is_digit(*end))
		number = 10 * number + (*end++ - '0');
	if (end == start || end == scanner->end || (*end != ',' && *end != '}') ||
	    (*start == '0' && end > start + 1))
		return NULL;
	scanner->at = end;
	return must_have(json_object_new_int64(number));
}

struct json_object *scanner_value(struct scanner *scanner)
{
	enum json_tokener_error error;
	struct json_object *value;
	size_t left;

	if (!scanner_peek(scanner)) {
		fail_cut_short(scanner);
		return NULL;
	}
	value = take_simple_value(scanner);
	if (value)
		return value;
	left = scanner->end - scanner->at;
	json_tokener_reset(scanner->tokener);
	value = json_tokener_parse_ex(scanner->tokener, scanner->at,
				      left < INT_MAX ? left : INT_MAX - 1);
	error = json_tokener_get_error(scanner->tokener);
	scanner->at += json_tokener_get_parse_end(scanner->tokener);
	/* json-c takes the line's end too, which would put a complaint on the next line. */
	while (error == json_tokener_success && isspace((unsigned char)scanner->at[-1]))
		scanner->at--;
	if (error == json_tokener_continue)
		fail_cut_short(scanner);
	else if (error != json_tokener_success)
		scanner_fail(scanner, "bad JSON: %s", json_tokener_error_desc(error));
	return value;
}

char *scanner_name(struct scanner *scanner)
{
	size_t length;
	const char *start = scanner_plain_string(scanner, &length);
	struct json_object *value;
	char *name = NULL;

	if (start)
		return scanner_expect(scanner, ':') ? xstrndup(start, length) : NULL;
	value = scanner_value(scanner);
	if (!json_object_is_type(value, json_type_string))
		scanner_fail(scanner, "bad JSON: expected a name in quotes");
	else if (scanner_expect(scanner, ':'))
		name = xstrdup(json_object_get_string(value));
	json_object_put(value);
	return name;
}

union block {
	unsigned char __attribute((vector_size(16))) bytes;
	uint64_t words[2];
};

/*
 * Steps over whole blocks that have no bracket, brace or backslash, and says whether they held an
 * odd number of quotes. Those five and '|' are all that give '{' to '}' with the bit 0x20 set.
 */
static bool skip_blocks(struct scanner *scanner)
{
	union block block, special, quotes = {};
	const char *at = scanner->at;

	for (; scanner->end - at >= (ptrdiff_t)sizeof(block); at += sizeof(block)) {
		memcpy(&block, at, sizeof(block));
		special.bytes = (block.bytes | 0x20) - '{' < 3;
		if (special.words[0] | special.words[1])
			break;
		quotes.bytes ^= (block.bytes == '"') & 1;
	}
	scanner->at = at;
	return __builtin_parityll(quotes.words[0] ^ quotes.words[1]);
}

void scanner_skip(struct scanner *scanner)
{
	bool quoted = false;
	size_t depth = 0;

	if (scanner_peek(scanner) != '[' && scanner_peek(scanner) != '{') {
		json_object_put(scanner_value(scanner));
		return;
	}
	while (scanner->at < scanner->end) {
		char next = *scanner->at++;

		if (next == '"')
			quoted = !quoted;
		else if (quoted)
			scanner->at += next == '\\' && scanner->at < scanner->end;
		else if (next == '[' || next == '{')
			depth++;
		else if ((next == ']' || next == '}') && !--depth)
			return;
		if (next == '[' || next == ']')
			quoted ^= skip_blocks(scanner);
	}
	fail_cut_short(scanner);
}
