/* SPDX-License-Identifier: GPL-2.0 */
/* What the module relies on in the results of both of its parsers. */
#ifndef SELFTESTS_PARSER_PROMISES_H
#define SELFTESTS_PARSER_PROMISES_H

#include <assert.h>

#include "lang/spec.h"

#define CPUS_IN_A_WORD 64

static inline void check_inside(struct cpt_span part, struct cpt_span line)
{
	assert(!part.text ||
	       (part.text >= line.text && part.text + part.len <= line.text + line.len));
}

/* A refusal has a reason, and points into its line if anywhere. */
static inline bool is_refused(int result, struct cpt_error *error, struct cpt_span line)
{
	if (result < 0) {
		assert(*error->reason);
		check_inside((struct cpt_span){ error->at, 0 }, line);
	}
	error->reason[0] = '\0';
	return result < 0;
}

static inline void check_spec(const struct cpt_spec *spec, struct cpt_span line)
{
	check_inside(spec->text, line);
	check_inside(spec->name, line);
	assert(spec->arg < CPT_ARGS_MAX && spec->nr_derefs <= CPT_DEREFS_MAX && spec->size <= 8);
	/* A bucket starts at or below each of its values. */
	if (spec->suffix == CPT_SUFFIX_BUCKETS)
		assert((s64)cpt_key_group(spec->suffix, spec->bucket_size, -77, true) <= -77);
}

static inline void check_cpus(struct cpt_span list, struct cpt_span line)
{
	struct cpt_error error = {};
	unsigned long cpus = 0;

	if (!is_refused(cpt_parse_cpus(list, &cpus, CPUS_IN_A_WORD, &error), &error, line))
		assert(cpus);
}

#endif
