// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "amend.h"
#include "base/util.h"
#include "lang/command.h"

static bool adds_event(struct cpt_command *parsed, const char *command)
{
	struct cpt_error error;

	return !cpt_command_parse(parsed, cpt_span_of(command), &error) &&
	       parsed->verb == CPT_VERB_ADD;
}

/* Puts @before and @text in the place of @old, which is a part of *@command. */
static void replace(char **command, struct cpt_span old, const char *before, const char *text)
{
	auto_string whole = *command;

	*command = xasprintf("%.*s%s%s%s", (int)(old.text - whole), whole, before, text,
			     old.text + old.len);
}

static struct cpt_span end_of(struct cpt_span span)
{
	return (struct cpt_span){ span.text + span.len, 0 };
}

void amend_option(char **command, const char *option)
{
	size_t length = strcspn(option, "=") + !!strchr(option, '=');
	struct cpt_command parsed;

	if (!adds_event(&parsed, *command))
		return;
	for (int id = 0; id < CPT_NR_OPTIONS; id++) {
		struct cpt_span own = parsed.request.word[id];

		if (own.len < length || strncmp(own.text, option, length))
			continue;
		if (id == CPT_OPT_BY || id == CPT_OPT_SHOW || id == CPT_OPT_SUM)
			replace(command, end_of(own), ",", option + length);
		else
			replace(command, own, "", option);
		return;
	}
	replace(command, (struct cpt_span){ parsed.request.after_source.text, 0 }, " ", option);
}

/* The value of the column called @word; or else @word. */
static struct cpt_span value_of(const struct cpt_request *request, struct cpt_span word)
{
	for_each_item(key, &request->keys[0], request->nr_keys)
		if (cpt_spans_equal(key->name, word))
			return key->text;
	for_each_item(sum, &request->sums[0], request->nr_sums)
		if (cpt_spans_equal(sum->name, word))
			return sum->text;
	return request->hist.name.len && cpt_spans_equal(request->hist.name, word) ?
	       request->hist.text : word;
}

/* The length of what @at starts with and holds no column's name, such as a string or a member. */
static size_t literal_length(const char *at)
{
	struct cpt_span rest = cpt_span_of(at);

	if (*at == '"' || *at == '\'')
		return strchr(at + 1, *at) ? (size_t)(strchr(at + 1, *at) + 1 - at) : rest.len;
	if (cpt_span_take(&rest, "==") || cpt_span_take(&rest, "!=") || cpt_span_take(&rest, "~")) {
		/* A bare word on the right of these may be a string. */
		cpt_span_skip_blanks(&rest);
		return rest.text - at + strcspn(rest.text, " \t()&|\"'");
	}
	if (cpt_span_take(&rest, "->") || cpt_span_take(&rest, ".") || cpt_span_take(&rest, "$") ||
	    cpt_span_take(&rest, "@") || cpt_span_take(&rest, ":") ||
	    cpt_span_take(&rest, "struct "))
		cpt_span_take_word(&rest);
	return rest.text - at;
}

static void add_with_values(struct buffer *text, const struct cpt_request *request, const char *at)
{
	while (*at) {
		struct cpt_span rest = cpt_span_of(at), part = { at, literal_length(at) };

		if (!part.len && cpt_is_word(*at)) {
			part = value_of(request, cpt_span_take_word(&rest));
			at = rest.text;
		} else {
			part.len = part.len ?: 1;
			at += part.len;
		}
		buffer_add(text, part.text, part.len);
	}
}

void amend_filter(char **command, const char *filter)
{
	struct cpt_command parsed;
	auto_buffer text = {};
	struct cpt_span own;

	if (!adds_event(&parsed, *command))
		return;
	own = parsed.request.filter;
	if (own.text)
		buffer_printf(&text, "(%.*s) && (", (int)own.len, own.text);
	else
		buffer_printf(&text, " if ");
	add_with_values(&text, &parsed.request, filter);
	buffer_printf(&text, "%s", own.text ? ")" : "");
	replace(command, own.text ? own : end_of(parsed.request.after_source), "", text.data);
}
