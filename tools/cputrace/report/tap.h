/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command adds events to the report, as it would to a session; here they are
 * called answers. A tap joins an answer to one event of one recording, and holds
 * the command's target, values and filter as they apply to that event.
 */
#ifndef CPUTRACE_REPORT_TAP_H
#define CPUTRACE_REPORT_TAP_H

#include "key.h"
#include "names/line.h"
#include "predicate.h"
#include "row_table.h"
#include "stats.h"

#define ANSWER_SUMS_MAX (CPT_SUMS_MAX + 2)	/* and a scope's time, and hist= */

struct answer {
	struct line *line;
	struct snap_event *event;
	size_t number;
	const struct cpt_spec *sums[ANSWER_SUMS_MAX];
	size_t nr_sums;
	unsigned int histograms;	/* a bit for each sum that has one */
	bool filter_at_end;
	enum cpt_again again;
	enum { STATE_NONE, STATE_RUNQ, STATE_OFFCPU, STATE_ONCPU } task_state;
};

struct tap {
	struct tap *next;		/* on the same recorded event */
	const struct answer *answer;
	struct origin origin;
	enum cpt_side side;		/* a count has only the begin */

	/* A value of the other side is VALUE_NONE. */
	struct value keys[CPT_KEYS_MAX], sums[ANSWER_SUMS_MAX], match[CPT_MATCH_MAX];
	struct test *tests;
	struct value flags;			/* common_flags; or VALUE_NONE */
	struct value subject, prev_state;	/* for task states */

	struct cpu_bits *cpus;		/* or NULL */
	uint64_t *cgroups;
	size_t nr_cgroups;
};

/* What is counted: a sample, or the two that begin and end a scope. */
struct occurrence {
	const struct tap *taps[2];
	const struct hit *hits[2];
};

/* One thread's part of one answer. */
struct worker_stats {
	struct hit_stats stats;
	struct row_table rows;
};

/* @tap has its first four members and zeros. Returns 0, or a negative errno in the line. */
int tap_compile(struct tap *tap, struct catalog *catalog);
void tap_free(struct tap *tap);
/* Whether the hit is within the command's cpus=, pid=, tid=, cgroup= and mode=. */
bool tap_aims_at(const struct tap *tap, const struct hit *hit);
bool occurrence_passes(const struct occurrence *occurrence);

/* worker_stats.c */
void worker_stats_init(struct worker_stats *counted, const struct answer *answer);
/* Counts it in the books and in its row. @key is scratch. */
void worker_stats_enter(struct worker_stats *counted, const struct occurrence *occurrence,
			bool switched, struct key *key);
/* Adds the worker's counts to the answer's event, and leaves it empty. */
void worker_stats_close(struct worker_stats *counted, const struct answer *answer);

static inline const struct cpt_request *answer_request(const struct answer *answer)
{
	return &answer->line->command.request;
}

#endif
