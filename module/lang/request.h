/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a command asks for. Every span points into the command's line, and one
 * that was not given has a NULL text. Builds in user space too.
 */
#ifndef CPT_REQUEST_H
#define CPT_REQUEST_H

#include "bounds.h"
#include "counter.h"
#include "lex.h"

enum cpt_tap { CPT_TAP_AUTO, CPT_TAP_DIRECT, CPT_TAP_TYPED, CPT_TAP_PERF };
enum cpt_mode { CPT_MODE_ANY, CPT_MODE_USER, CPT_MODE_KERNEL };
enum cpt_again { CPT_AGAIN_DEFAULT, CPT_AGAIN_NEST, CPT_AGAIN_FIRST, CPT_AGAIN_LAST };

enum cpt_option {
	CPT_OPT_NAME,
	CPT_OPT_SET,
	CPT_OPT_CPUS,
	CPT_OPT_PID,
	CPT_OPT_TID,
	CPT_OPT_CGROUP,
	CPT_OPT_MODE,
	CPT_OPT_ON_EXEC,
	CPT_OPT_BY,
	CPT_OPT_SUM,
	CPT_OPT_HIST,
	CPT_OPT_ROWS,
	CPT_OPT_SHOW,
	CPT_OPT_RING_KB,
	CPT_OPT_TAP,
	CPT_OPT_WAIT,
	CPT_OPT_HZ,
	CPT_OPT_PERIOD,
	CPT_OPT_ENTRIES,
	CPT_OPT_SEMAPHORES,
	CPT_OPT_RETURNS,
	CPT_OPT_JUMPS,
	CPT_OPT_ABI,
	CPT_OPT_OPERANDS,
	CPT_OPT_COUNTERS,
	CPT_OPT_MATCH,
	CPT_OPT_AGAIN,
	CPT_OPT_MAX_OPEN,
	CPT_NR_OPTIONS
};

enum cpt_side { CPT_BEGIN, CPT_END };

/**
 * struct cpt_item - one value of by=, show=, sum=, hist= or match=
 * @text: for cpt_expr_parse()
 * @name: of its column: what follows "as", or else the text
 */
struct cpt_item {
	struct cpt_span text, name;
};

/*
 * "count", "scope" or "log", constant once parsed. Members are named after their options in
 * docs/commands.md. A source or a cgroup may hold double quotes: see cpt_span_unquote().
 */
struct cpt_request {
	bool is_scope, is_log;			/* a log may be of scopes */
	struct cpt_span source[2];		/* by side; only a pair has an end */
	struct cpt_span after_source;		/* the options and the filter */
	struct cpt_span word[CPT_NR_OPTIONS];	/* each option whole, as in by=comm */
	struct cpt_span name, set, cpus, cgroup, filter;
	struct cpt_span entries[2], returns[2], jumps[2];	/* lists of offsets, by side */
	struct cpt_span semaphores[2];		/* likewise, by site */
	struct cpt_span operands[2];		/* by side; see operand.h */
	bool is_go[2];

	u64 pid, tid, rows, ring_kb, hz, period, max_open;
	enum cpt_tap tap;
	enum cpt_mode mode;
	enum cpt_again again;
	unsigned int counters;			/* a bit for each enum cpt_counter */

	unsigned int nr_keys, nr_sums, nr_match;
	struct cpt_item keys[CPT_SHOW_MAX];	/* of by=, or of a log's show= */
	struct cpt_item sums[CPT_SUMS_MAX];
	struct cpt_item hist;
	struct cpt_item match[2][CPT_MATCH_MAX];	/* by side */

	/* What its author may do beyond counting. The parser grants neither. */
	bool may_dereference, may_rewrite_programs;
};

static inline bool cpt_request_has(const struct cpt_request *request, enum cpt_option option)
{
	return request->word[option].text;
}

static inline const char *cpt_request_verb(const struct cpt_request *request)
{
	return request->is_log ? "log" : request->is_scope ? "scope" : "count";
}

/* Whether @source is a whole system call, such as syscalls:openat, and not one of its events. */
static inline bool cpt_names_system_call(struct cpt_span source)
{
	return cpt_span_take(&source, "syscalls:") && !cpt_span_take(&source, "sys_");
}

/* The rate of a sampled event, or 0 if it has a period. */
static inline u64 cpt_request_hz(const struct cpt_request *request)
{
	return request->hz || request->period ? request->hz : CPT_HZ_DEFAULT;
}

static inline unsigned int cpt_request_max_open(const struct cpt_request *request)
{
	if (request->max_open)
		return request->max_open;
	return request->nr_match ? CPT_OPEN_MATCH_DEFAULT : CPT_OPEN_DEFAULT;
}

/**
 * struct cpt_query - "dump"; the other commands that choose events use the glob alone
 * @glob: without quotes
 * @json: rather than text
 * @reset: take off what is read
 * @open: the rows of open scopes
 * @counter: the only value to show, as output spells it
 */
struct cpt_query {
	struct cpt_span glob;
	bool json, reset, open;
	struct cpt_span counter;
};

#endif
