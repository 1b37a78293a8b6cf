// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "command_file.h"
#include "lang/option.h"
#include "names/line.h"
#include "parameters.h"

static struct parameter *find(const struct parameters *list, struct cpt_span name)
{
	for_each_item(parameter, list->items, list->count)
		if (cpt_span_is(name, parameter->name))
			return parameter;
	return NULL;
}

int parameters_declare(struct parameters *list, const char *question, const char *line,
		       bool is_settable)
{
	struct cpt_span rest = cpt_span_of(line), name = cpt_span_take_word(&rest);
	bool has_value = cpt_span_take(&rest, "=");
	size_t length = is_settable ? strcspn(rest.text, BLANKS) : rest.len;
	const char *about = rest.text + length + strspn(rest.text + length, BLANKS);

	if (!name.len || cpt_is_digit(*name.text) || (!has_value && (length || !is_settable)))
		return fail("%s: write param NAME[=DEFAULT] DESCRIPTION or let NAME=TEXT, not '%s'",
			    question, line);
	if (find(list, name))
		return fail("%s: '%.*s' is declared twice", question, CPT_QUOTE(name));
	*APPEND(list->items, list->count) = (struct parameter){
		.name = span_copy(name),
		.value = has_value ? xstrndup(rest.text, length) : NULL,
		.about = is_settable ? xstrdup(about) : NULL,
	};
	return 0;
}

/* A word ends at a blank outside double quotes, but a list of values may go on over blanks. */
static struct cpt_span take_word(struct cpt_span *rest)
{
	struct cpt_span word = { rest->text, 0 };
	bool quoted = false;

	if (cpt_option_take_values(rest, &word))
		return word;
	for (; word.len < rest->len && (quoted || !cpt_is_blank(word.text[word.len])); word.len++)
		quoted ^= word.text[word.len] == '"';
	cpt_span_skip(rest, word.len);
	return word;
}

static int set(struct parameter *parameter, const char *question, const char *value)
{
	if (parameter->is_given || !*value)
		return fail("%s: give %s= once, with a value", question, parameter->name);
	/* A bare number would be nanoseconds, where other tools take micro- or milliseconds. */
	if (name_is_among(parameter->value ?: "", "[0-9]*s") &&
	    !value[strspn(value, "0123456789.")] && value[strspn(value, "0")])
		return fail("%s: %s=%s needs a unit, as in %sus or %sms", question, parameter->name,
			    value, value, value);
	free(parameter->value);
	parameter->value = xstrdup(value);
	parameter->is_given = true;
	return 0;
}

static bool is_option(const char *word)
{
	struct cpt_request request = {};
	struct cpt_error error;

	/* A known option with a wrong value is refused later, with its place in the command. */
	cpt_option_parse(&request, cpt_span_of(word), &error);
	for (int id = 0; id < CPT_NR_OPTIONS; id++)
		if (cpt_request_has(&request, id))
			return true;
	return false;
}

static int refuse_word(const struct parameters *list, const char *question, const char *word)
{
	print_error("%s: '%s' is neither a parameter nor an option with its value", question, word);
	for_each_item(parameter, list->items, list->count)
		if (parameter->about)
			print_cure("%s= is %s.", parameter->name, parameter->about);
	print_cure("A filter goes last, after 'if'. 'cputrace list -q -v %s' shows the question.",
		   question);
	return -1;
}

/* A word without a name goes to the first parameter that has not been given. */
static int take(struct parameters *list, const char *question, const char *word)
{
	struct cpt_span value = cpt_span_of(word);
	struct parameter *named = find(list, cpt_span_take_word(&value));
	bool has_name = cpt_span_take(&value, "=");

	if (has_name && named && named->about)
		return set(named, question, value.text);
	if (is_option(word)) {
		strings_add(&list->options, xstrdup(word));
		return 0;
	}
	for_each_item(parameter, list->items, list->count)
		if (!has_name && parameter->about && !parameter->is_given)
			return set(parameter, question, word);
	return refuse_word(list, question, word);
}

int parameters_take(struct parameters *list, const char *question, const char *words)
{
	struct cpt_span rest = cpt_span_of(words);

	for (cpt_span_skip_blanks(&rest); rest.len; cpt_span_skip_blanks(&rest)) {
		struct cpt_span after = rest;
		auto_string word = NULL;

		if (cpt_span_is(cpt_span_take_word(&after), "if") &&
		    strchr(" \t(!", *after.text)) {
			cpt_span_skip_blanks(&after);
			list->filter = span_copy(after);
			break;
		}
		word = span_copy(take_word(&rest));
		if (take(list, question, word))
			return -1;
	}
	for_each_item(parameter, list->items, list->count) {
		if (parameter->value)
			continue;
		print_error("%s needs %s=: %s", question, parameter->name, parameter->about);
		print_cure("Put both in one pair of quotes: '%s %s=...'.", question,
			   parameter->name);
		return -1;
	}
	return 0;
}

/* A value may hold the names that were declared before it, so the last is replaced first. */
char *parameters_expand(const struct parameters *list, const char *text)
{
	char *result = xstrdup(text);

	for (size_t i = list->count; i--;) {
		auto_string name = xasprintf("{%s}", list->items[i].name);
		struct buffer next = {};
		const char *at = result;

		for (const char *found; (found = strstr(at, name)); at = found + strlen(name))
			buffer_printf(&next, "%.*s%s", (int)(found - at), at, list->items[i].value);
		buffer_printf(&next, "%s", at);
		free(result);
		result = next.data;
		/* Names that each hold several others would grow without bound. */
		if (next.length > CPT_LINE_MAX)
			break;
	}
	return result;
}

void parameters_release(struct parameters *list)
{
	for_each_item(parameter, list->items, list->count) {
		free(parameter->name);
		free(parameter->value);
		free(parameter->about);
	}
	free(list->items);
	strings_release(&list->options);
	free(list->filter);
	*list = (struct parameters){};
}
