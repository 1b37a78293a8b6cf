/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every value that one event takes from its hits.
 *
 * A scope works out at its end the sums, and any key or filter that names a value of
 * the end. Its begin saves their other leaves. The saved words and the key of the
 * begin, which follows them, are all that an open scope keeps of its values.
 */
#ifndef CPT_PLAN_H
#define CPT_PLAN_H

#include "../lang/request.h"
#include "key.h"

#define CPT_PLAN_SUMS_MAX (CPT_SUMS_MAX + 1)

/* A scope's time, the sums, and the counters. */
#define CPT_STATS_MAX (1 + CPT_PLAN_SUMS_MAX + CPT_NR_COUNTERS)

/**
 * struct cpt_plan - its sink owns it, and it is constant once compiled
 * @filter: may have no nodes
 * @keys: of by= or show=. With @is_shared, hit->member comes before them
 * @sums: of sum= and hist=, each once, and never a scope's time_ns
 * @match: by side
 * @hist: its place among the sums, or -1
 * @is_scope: so the time comes before the sums
 * @is_shared: by the events of a set. Its owner sets this before compiling
 * @matches_task: the first word of a match key is a thread id
 * @saved_words: how many a scope's begin may save
 * @entry_values: for a scope that only keeps these for another plan; else NULL
 * @note: a warning that holds text of the user's; or NULL
 */
struct cpt_plan {
	struct cpt_bound_expr filter;
	struct cpt_exprs keys, sums, match[2];
	int hist;
	bool is_scope, is_shared, matches_task;
	unsigned int saved_words;
	const struct cpt_entry_value *entry_values;
	const char *note;
};

/**
 * struct cpt_entry - what one hit, or one finished scope, adds to a row; lives on the stack
 * @key: has room for the values of a scope's end
 * @saved: what a scope's begin has saved, or NULL
 * @hash: of the key. One event always uses one function, but events differ
 * @key_words: how many there are so far
 * @unmeasured: a bit for each of @values
 * @switched: not 0 if the scope's task was switched out
 * @values: a scope's time, the sums, and a scope's counters
 */
struct cpt_entry {
	u64 *key;
	const u64 *saved;
	u64 hash;
	u32 key_words, unmeasured;
	u64 switched;
	u64 values[CPT_STATS_MAX];
};

int cpt_plan_compile(struct cpt_plan *plan, const struct cpt_request *request,
		     const struct cpt_scope_caps *both_caps, struct cpt_error *error);
void cpt_plan_free(struct cpt_plan *plan);

/* These run in any context, and define what generated code has to do. */
long cpt_plan_begin(const struct cpt_plan *plan, const struct cpt_hit *hit,
		    struct cpt_scratch *scratch, u64 *saved);
bool cpt_plan_reread(const struct cpt_plan *plan, unsigned int unread, struct cpt_scratch *scratch,
		     struct cpt_entry *entry, u64 *saved);
bool cpt_plan_finish(const struct cpt_plan *plan, const struct cpt_hit *hit,
		     struct cpt_scratch *scratch, struct cpt_entry *entry);
void cpt_plan_add_sums(const struct cpt_plan *plan, const struct cpt_input *input,
		       struct cpt_entry *entry);

#endif
