/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command adds events to the report, as it would to a session; here they are
 * called answers. A link joins an answer to one event of one recording, and holds
 * the command's target, values and filter as they apply to that event.
 */
#ifndef CPUTRACE_REPORT_LINK_H
#define CPUTRACE_REPORT_LINK_H

#include "key.h"
#include "names/line.h"
#include "row_table.h"
#include "stats.h"

#define ANSWER_SUMS_MAX (CPT_SUMS_MAX + 2)	/* and a scope's time, and hist= */

/* Where a link keeps the first expression of each kind. */
enum {
	SLOT_FILTER,
	SLOT_KEYS,
	SLOT_SUMS = SLOT_KEYS + CPT_SHOW_MAX,
	SLOT_MATCH = SLOT_SUMS + ANSWER_SUMS_MAX,
	NR_SLOTS = SLOT_MATCH + CPT_MATCH_MAX,
};

struct answer {
	struct line *line;
	struct snap_event *event;
	size_t number;
	const struct cpt_item *sums[ANSWER_SUMS_MAX];
	size_t nr_sums;
	unsigned int histograms;	/* a bit for each sum that has one */
	enum cpt_again again;
	enum { STATE_NONE, STATE_RUNQ, STATE_OFFCPU, STATE_ONCPU } task_state;
};

struct link {
	struct link *next;		/* on the same recorded event */
	const struct answer *answer;
	struct origin origin;
	enum cpt_side side;		/* a count has only the begin */

	struct expression slots[NR_SLOTS];
	struct value flags;			/* common_flags; or VALUE_NONE */
	struct value subject, prev_state;	/* for task states */

	struct cpu_bits *cpus;		/* or NULL */
	uint64_t *cgroups;
	size_t nr_cgroups;
};

/* What is counted, by side: the two samples that begin and end a scope, or one sample twice. */
struct occurrence {
	const struct link *links[2];
	const struct hit *hits[2];
};

/* One thread's part of one answer. */
struct worker_stats {
	struct hit_stats stats;
	struct row_table rows;
};

/*
 * @link has its first four members and zeros. @other is a link at the other end of its
 * scope, or NULL for a count. Returns 0, or a negative errno with the line's error.
 */
int link_compile(struct link *link, const struct link *other, struct catalog *catalog);
/* Whether match= has the same shapes at both ends: 0, or a negative errno in the line. */
int link_check_match(const struct link *begin, const struct link *end);
/* Gives the answer's event the names and types of its columns. */
void link_describe_columns(const struct link *link);
void link_free(struct link *link);
/* Whether the hit is within the command's cpus=, pid=, tid=, cgroup= and mode=. */
bool link_covers(const struct link *link, const struct hit *hit);
bool occurrence_passes(const struct occurrence *occurrence);

/* worker_stats.c */
void worker_stats_init(struct worker_stats *counted, const struct answer *answer);
/* Counts @occurrence in the totals and in its row. @key is scratch. */
void worker_stats_enter(struct worker_stats *counted, const struct occurrence *occurrence,
			bool switched, struct key *key);
/* Adds the worker's counts to the answer's event, and leaves it empty. */
void worker_stats_close(struct worker_stats *counted, const struct answer *answer);

static inline const struct cpt_request *answer_request(const struct answer *answer)
{
	return &answer->line->command.request;
}

static inline bool link_needs_order(const struct link *link)
{
	return link->origin.in_scope || link->answer->event->log;
}

static inline const struct cpt_type *link_type(const struct link *link, size_t slot)
{
	return &link->slots[slot].tree.type;
}

static inline struct evaluation evaluation_of(const struct occurrence *occurrence, size_t slot)
{
	const struct link *const *links = occurrence->links;

	return (struct evaluation){
		{ &links[CPT_BEGIN]->slots[slot], &links[CPT_END]->slots[slot] }, occurrence->hits,
	};
}

#endif
