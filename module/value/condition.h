/* SPDX-License-Identifier: GPL-2.0 */
/* A filter bound to its sources, ready to judge hits. */
#ifndef CPT_CONDITION_H
#define CPT_CONDITION_H

#include "fetch.h"

struct cpt_test;

/* Constant once compiled. */
struct cpt_condition {
	struct cpt_test *tests;
	unsigned int count;		/* 0 without a filter */
	bool at_end;			/* it names a value of the end, so is decided there */
	unsigned int nr_rereads;	/* different strings that the end may read again */
	const char *warning;		/* of the first test that has one; or NULL */
};

int cpt_condition_compile(struct cpt_condition *condition, struct cpt_span text,
			  const struct cpt_scope_caps *both_caps, struct cpt_error *error);
void cpt_condition_free(struct cpt_condition *condition);

unsigned int cpt_condition_begin_words(const struct cpt_condition *condition);
void cpt_condition_begin(const struct cpt_condition *condition, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch);
bool cpt_condition_defer(const struct cpt_condition *condition, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch);
void cpt_condition_reread(const struct cpt_condition *condition, struct cpt_scratch *scratch,
			  unsigned long *begin_verdicts);
bool cpt_condition_holds(const struct cpt_condition *condition, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch, const unsigned long *begin_verdicts);

#endif
