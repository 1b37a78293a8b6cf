// SPDX-License-Identifier: GPL-2.0
/* Feeds any bytes to the command parser, line by line as the module takes a write. */
#include <fnmatch.h>
#include <stdlib.h>

#include "lang/command.h"
#include "promises.h"

static void check_unquoting(struct cpt_span span)
{
	char *bare = malloc(span.len + 1);

	assert(cpt_span_unquote(bare, span) == strlen(bare) && !strchr(bare, '"'));
	free(bare);
}

static void check_item(const struct cpt_item *item, enum cpt_use use, struct cpt_span line)
{
	static struct cpt_error error;
	struct cpt_expr expr;

	check_inside(item->text, line);
	check_inside(item->name, line);
	if (!is_refused(parse_any(&expr, item->text, use, &error), &error, line))
		assert(expr.count && (expr.type.shape == CPT_NUMBER ||
				      (cpt_expr_is_leaf(&expr) && use != CPT_USE_NUMBER)));
	free(expr.nodes);
}

static void check_values(const struct cpt_request *request, struct cpt_span line)
{
	assert(request->nr_keys <= (request->is_log ? CPT_SHOW_MAX : CPT_KEYS_MAX));
	assert(request->nr_sums <= CPT_SUMS_MAX &&
	       request->nr_match <= CPT_MATCH_MAX);
	for (unsigned int i = 0; i < request->nr_keys; i++)
		check_item(&request->keys[i], CPT_USE_KEY, line);
	for (unsigned int i = 0; i < request->nr_sums; i++)
		check_item(&request->sums[i], CPT_USE_NUMBER, line);
	for (unsigned int i = 0; i < request->nr_match; i++) {
		check_item(&request->match[CPT_BEGIN][i], CPT_USE_MATCH, line);
		check_item(&request->match[CPT_END][i], CPT_USE_MATCH, line);
	}
	if (cpt_request_has(request, CPT_OPT_HIST))
		check_item(&request->hist, CPT_USE_NUMBER, line);
}

static void check_request(const struct cpt_request *request, struct cpt_span line)
{
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		check_inside(request->source[side], line);
		check_unquoting(request->source[side]);
	}
	for (int option = 0; option < CPT_NR_OPTIONS; option++)
		check_inside(request->word[option], line);
	check_inside(request->after_source, line);
	check_inside(request->name, line);
	check_inside(request->cgroup, line);
	check_inside(request->filter, line);
	check_unquoting(request->cgroup);
	check_values(request, line);
	if (request->cpus.text)
		check_cpus(request->cpus, line);

	assert(request->source[CPT_BEGIN].len);
	assert(request->is_scope || !request->source[CPT_END].text);
	assert(request->name.len <= CPT_NAME_MAX && !cpt_is_glob(request->name));
	assert(request->rows <= CPT_ROWS_MAX && request->max_open <= CPT_OPEN_MAX);
	assert(request->hz <= CPT_HZ_MAX && !(request->hz && request->period));
	assert(!(request->pid && request->tid));
}

/* The C library is the judge, on the patterns that both read in the same way. */
static void check_glob(struct cpt_span pattern, struct cpt_span text)
{
	bool matches = cpt_glob_matches(pattern, text);
	char *c_pattern, *c_text;

	if (cpt_span_has(pattern, "[\\") || memchr(pattern.text, '\0', pattern.len) ||
	    memchr(text.text, '\0', text.len))
		return;
	c_pattern = strndup(pattern.text, pattern.len);
	c_text = strndup(text.text, text.len);
	assert(matches == !fnmatch(c_pattern, c_text, 0));
	free(c_pattern);
	free(c_text);
}

/* What the module does with the names in a command: match them, and suggest near ones. */
static void check_names(struct cpt_span line)
{
	struct cpt_span first, rest = line;

	cpt_span_cut(&rest, ' ', &first);
	check_glob(first, rest);
	if (line.len < 32)
		assert(cpt_edit_distance(first, rest) == cpt_edit_distance(rest, first));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cpt_span rest = { (const char *)data, size };
	static struct cpt_command command;
	static struct cpt_error error;

	while (rest.len) {
		struct cpt_span line = cpt_take_line(&rest);

		check_names(line);
		if (is_refused(cpt_command_parse(&command, line, &error), &error, line))
			continue;
		assert(line.len <= CPT_LINE_MAX);
		check_inside(command.query.glob, line);
		if (command.verb == CPT_VERB_ADD)
			check_request(&command.request, line);
	}
	return 0;
}
