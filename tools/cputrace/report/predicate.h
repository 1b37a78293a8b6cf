/* SPDX-License-Identifier: GPL-2.0 */
/* One comparison of a filter, bound to a recorded event. */
#ifndef CPUTRACE_REPORT_PREDICATE_H
#define CPUTRACE_REPORT_PREDICATE_H

#include "base/cpu_bits.h"
#include "lang/filter.h"
#include "names/meaning.h"
#include "value.h"

struct test {
	struct value value;
	const struct cpt_predicate *predicate;
	enum { TEST_NUMBER, TEST_STRING, TEST_FUNCTION, TEST_CPUS } kind;
	uint64_t constant;
	struct cpu_bits *cpus;
};

/*
 * @test starts zeroed, and its set of CPUs is to be freed. @catalog knows names
 * such as ENOENT. Returns 0, or a negative errno with @error.
 */
int test_compile(struct test *test, const struct cpt_predicate *predicate,
		 const struct origin *origin, struct catalog *catalog, struct cpt_error *error);

/* As in the module, a comparison with what cannot be read is false. */
bool test_passes(const struct test *test, const struct hit *hit);

#endif
