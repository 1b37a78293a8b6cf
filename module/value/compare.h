/* SPDX-License-Identifier: GPL-2.0 */
/* The tests of an expression: comparisons of strings, symbols, addresses and sets of CPUs. */
#ifndef CPT_COMPARE_H
#define CPT_COMPARE_H

#include "fetch.h"

/* The last is only in what a scope's begin saves: its end may read the string again. */
enum cpt_verdict { CPT_FALSE, CPT_TRUE, CPT_UNREADABLE, CPT_WAITING };

/* Its leaf owns it. The right side of CPT_TEST_STRINGS is the next leaf in memory. */
struct cpt_compare {
	enum cpt_test_kind kind;
	enum cpt_operator relation;
	struct cpt_span operand;
	struct cpt_symbol_test *symbol;
	unsigned long *cpus;
	struct cpt_network network;
};

int cpt_compare_bind(struct cpt_value *value, const struct cpt_test *test, struct cpt_error *error);
void cpt_compare_free(struct cpt_compare *compare);
u64 cpt_compare_run(const struct cpt_value *value, const struct cpt_hit *hit,
		    struct cpt_scratch *scratch);

#endif
