// SPDX-License-Identifier: GPL-2.0
/* Feeds any bytes to the parsers, and checks what the module relies on in their results. */
#include <assert.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "ui/command.h"
#include "value/filter.h"

#define CPUS_IN_A_WORD 64

static struct cpt_error error;

static void check_inside(struct cpt_span part, struct cpt_span line)
{
	assert(!part.text ||
	       (part.text >= line.text && part.text + part.len <= line.text + line.len));
}

/* A refusal has a reason, and points into its line if anywhere. */
static bool is_refused(int result, struct cpt_span line)
{
	if (result < 0) {
		assert(*error.reason);
		check_inside((struct cpt_span){ error.at, 0 }, line);
	}
	error.reason[0] = '\0';
	return result < 0;
}

static void check_spec(const struct cpt_spec *spec, struct cpt_span line)
{
	check_inside(spec->text, line);
	check_inside(spec->name, line);
	assert(spec->arg < CPT_ARGS_MAX && spec->nr_derefs <= CPT_DEREFS_MAX && spec->size <= 8);
	/* A bucket starts at or below each of its values. */
	if (spec->suffix == CPT_SUFFIX_BUCKETS)
		assert((s64)cpt_key_group(spec->suffix, spec->bucket_size, -77, true) <= -77);
}

/* Jumps only go forward, so a filter always ends; and the room asked for was enough. */
static void check_filter(struct cpt_span filter, struct cpt_span line)
{
	struct cpt_predicate *predicates = calloc(cpt_filter_capacity(filter), sizeof(*predicates));
	int count = cpt_filter_parse(filter, predicates, &error);
	u64 constant;

	is_refused(count, line);
	assert(count && count <= CPT_LINE_MAX / 5 + 1);
	for (int i = 0; i < count; i++) {
		const struct cpt_predicate *predicate = &predicates[i];

		check_spec(&predicate->value, line);
		check_inside(predicate->operand, line);
		for (int truth = 0; truth < 2; truth++)
			assert(predicate->next[truth] >= CPT_FILTER_REJECT ||
			       (predicate->next[truth] > i && predicate->next[truth] < count));
		is_refused(cpt_predicate_expect_number(predicate, 4, i % 2, &constant, &error),
			   line);
		if (!is_refused(cpt_predicate_expect_string(predicate, &error), line))
			cpt_string_relates(line, predicate->relation, predicate->operand);
	}
	free(predicates);
}

static void check_request(const struct cpt_request *request, struct cpt_span line)
{
	unsigned long cpus = 0;

	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		check_inside(request->source[side], line);
		for (unsigned int i = 0; i < request->nr_match; i++)
			check_spec(&request->match[side][i], line);
	}
	for (unsigned int i = 0; i < request->nr_keys; i++)
		check_spec(&request->keys[i], line);
	for (unsigned int i = 0; i < request->nr_sums; i++)
		check_spec(&request->sums[i], line);
	check_inside(request->after_source, line);
	assert(request->rows <= CPT_ROWS_MAX && request->max_open <= CPT_OPEN_MAX);
	if (request->cpus.text &&
	    !is_refused(cpt_parse_cpus(request->cpus, &cpus, CPUS_IN_A_WORD, &error), line))
		assert(cpus);
	if (request->filter.text)
		check_filter(request->filter, line);
}

/* The C library is the judge, on the patterns that both read in the same way. */
static void check_glob(struct cpt_span line)
{
	struct cpt_span pattern, text = line;
	char *c_pattern, *c_text;

	cpt_span_cut(&text, ' ', &pattern);
	if (cpt_span_has(pattern, "[\\") || memchr(line.text, '\0', line.len))
		return;
	c_pattern = strndup(pattern.text, pattern.len);
	c_text = strndup(text.text, text.len);
	assert(cpt_glob_matches(pattern, text) == !fnmatch(c_pattern, c_text, 0));
	free(c_pattern);
	free(c_text);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cpt_span rest = { (const char *)data, size };
	static struct cpt_command command;

	while (rest.len) {
		struct cpt_span line = cpt_take_line(&rest);

		check_glob(line);
		if (is_refused(cpt_command_parse(&command, line, &error), line))
			continue;
		check_inside(command.query.glob, line);
		if (command.verb == CPT_VERB_ADD)
			check_request(&command.request, line);
	}
	return 0;
}
