/* SPDX-License-Identifier: GPL-2.0 */
/* One comparison of a filter, bound to a recorded event. */
#ifndef CPUTRACE_REPORT_PREDICATE_H
#define CPUTRACE_REPORT_PREDICATE_H

#include "names/meaning.h"
#include "value.h"
#include "value/filter.h"

/* A set of CPUs, as cpt_parse_cpus() fills it. */
struct cpu_bits;

struct test {
	struct value value;
	const struct cpt_predicate *predicate;
	enum { TEST_NUMBER, TEST_STRING, TEST_FUNCTION, TEST_CPUS } kind;
	uint64_t constant;
	struct cpu_bits *cpus;
};

/* Both return 0, or a negative errno with @error. Either way the set is to be freed. */
int cpu_bits_parse(struct cpu_bits **cpus, struct cpt_span list, struct cpt_error *error);
/* @test starts zeroed. @catalog knows names such as ENOENT. */
int test_compile(struct test *test, const struct cpt_predicate *predicate,
		 const struct origin *origin, struct catalog *catalog, struct cpt_error *error);

bool cpu_bits_has(const struct cpu_bits *cpus, uint64_t cpu);
/* As in the module, a comparison with what cannot be read is false. */
bool test_passes(const struct test *test, const struct hit *hit);

#endif
