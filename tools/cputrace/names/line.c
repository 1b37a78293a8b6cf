// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/index.h"
#include "line.h"

int line_parse(struct line *line, const char *typed)
{
	line->typed = typed;
	if (cpt_command_parse(&line->command, cpt_span_of(typed), &line->error))
		return line_refuse(line);
	return 0;
}

void line_point_at(struct buffer *text, const char *typed, const char *at)
{
	char *before = xstrndup(typed, at - typed);
	char *indent = escape_text(before, NULL), *whole = escape_text(typed, NULL);

	buffer_printf(text, "  %s\n  %*s^\n", whole, (int)text_width(indent), "");
	free(whole);
	free(indent);
	free(before);
}

int line_refuse(const struct line *line)
{
	struct buffer place = {};

	print_error("%s", line->error.reason);
	if (line->error.at) {
		line_point_at(&place, line->typed, line->error.at);
		fputs(place.data, stderr);
	}
	free(place.data);
	return -1;
}

void test_warn(const struct cpt_test *test, bool operand_names_field)
{
	/* One filter is bound to each match of a glob, and to each recording. */
	static struct hash_index printed;
	struct cpt_test known = *test;
	struct cpt_error warning;

	known.names_field = operand_names_field;
	if (cpt_test_has_warning(&known, &warning) &&
	    !hash_index_find_text(&printed, warning.reason))
		print_warning("%s", hash_index_intern(&printed, warning.reason));
}

char *span_copy(struct cpt_span span)
{
	return xstrndup(span.text, span.len);
}

char *span_unquoted(struct cpt_span span)
{
	char *text = xmalloc(span.len + 1);

	cpt_span_unquote(text, span);
	return text;
}
