// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "line.h"
#include "types.h"

static char *mask_expressions(const char *typed)
{
	char *masked = xstrdup(typed);

	for (char *at = masked; (at = strchr(at, '$')); at++)
		for (size_t i = expression_length(at); i--;)
			if (!cpt_is_word(at[i]))
				at[i] = '_';
	return masked;
}

static void copy_masks(char *text, const struct line *line, const struct cpt_spec *specs,
		       size_t count)
{
	for (const struct cpt_spec *spec = specs; spec < specs + count; spec++)
		memcpy(text + (spec->text.text - line->masked), spec->text.text, spec->text.len);
}

/* A $ in a string, a name or a comment starts no expression. */
static void unmask_all_but_values(struct line *line)
{
	const struct cpt_request *request = &line->command.request;
	char *text = xstrdup(line->typed);

	copy_masks(text, line, request->keys, request->nr_keys);
	copy_masks(text, line, request->sums, request->nr_sums);
	copy_masks(text, line, &request->hist, cpt_request_has(request, CPT_OPT_HIST));
	copy_masks(text, line, request->match[CPT_BEGIN], request->nr_match);
	copy_masks(text, line, request->match[CPT_END], request->nr_match);
	for (size_t i = 0; i < line->nr_predicates; i++)
		copy_masks(text, line, &line->predicates[i].value, 1);
	memcpy(line->masked, text, strlen(text));
	free(text);
}

int line_parse(struct line *line, const char *typed)
{
	struct cpt_span filter;
	int count = 0;

	*line = (struct line){ .typed = typed, .masked = mask_expressions(typed) };
	if (cpt_command_parse(&line->command, cpt_span_of(line->masked), &line->error))
		return line_refuse(line);
	filter = line->command.request.filter;
	if (filter.text) {
		line->predicates = xcalloc(cpt_filter_capacity(filter), sizeof(*line->predicates));
		count = cpt_filter_parse(filter, line->predicates, &line->error);
	}
	if (count < 0)
		return line_refuse(line);
	line->nr_predicates = count;
	unmask_all_but_values(line);
	return 0;
}

void line_release(struct line *line)
{
	free(line_finish(line));
	free(line->predicates);
	free(line->masked);
}

static bool points_into(const char *at, const char *text)
{
	return (uintptr_t)at - (uintptr_t)text <= strlen(text);
}

int line_refuse(const struct line *line)
{
	const char *at = line->error.at;
	char *before, *shown;

	print_error("%s", line->error.reason);
	if (!at)
		return -1;
	before = xstrndup(line->typed,
			  at - (points_into(at, line->typed) ? line->typed : line->masked));
	shown = escape_text(before, NULL);
	fputs("  ", stderr);
	put_text(stderr, line->typed);
	fprintf(stderr, "\n  %*s^\n", (int)text_width(shown), "");
	free(shown);
	free(before);
	return -1;
}

void predicate_warn(const struct cpt_predicate *predicate, struct cpt_span name, size_t array_size)
{
	/* One filter is bound to each match of a glob, and to each recording. */
	static struct hash_index printed;
	struct cpt_error warning;

	if (!cpt_predicate_has_warning(predicate, name, array_size, &warning) ||
	    hash_index_find_text(&printed, warning.reason))
		return;
	hash_index_intern(&printed, warning.reason);
	print_warning("%s", warning.reason);
}

struct cpt_span line_typed(const struct line *line, struct cpt_span span)
{
	return (struct cpt_span){ line->typed + (span.text - line->masked), span.len };
}

char *line_unquoted(const struct line *line, struct cpt_span span)
{
	char *text = xmalloc(span.len + 1);

	cpt_span_unquote(text, line_typed(line, span));
	return text;
}

void line_replace(struct line *line, struct cpt_span span, char *text)
{
	struct line_edit edit = { span.text - line->masked, span.len, text };
	size_t place = line->nr_edits++;

	line->edits = xreallocarray(line->edits, line->nr_edits, sizeof(*line->edits));
	for (; place && line->edits[place - 1].offset > edit.offset; place--)
		line->edits[place] = line->edits[place - 1];
	line->edits[place] = edit;
}

char *line_finish(struct line *line)
{
	struct buffer text = {};
	size_t done = 0;

	for (size_t i = 0; i < line->nr_edits; i++) {
		const struct line_edit *edit = &line->edits[i];

		buffer_add(&text, line->typed + done, edit->offset - done);
		buffer_add(&text, edit->text, strlen(edit->text));
		done = edit->offset + edit->length;
		free(edit->text);
	}
	buffer_add(&text, line->typed + done, strlen(line->typed + done));
	free(line->edits);
	line->edits = NULL;
	line->nr_edits = 0;
	return text.data;
}
