/* SPDX-License-Identifier: GPL-2.0 */
/* Where the samples fell: the share of each function, by itself and with what it calls. */
#ifndef CPUTRACE_REPORT_OVERVIEW_H
#define CPUTRACE_REPORT_OVERVIEW_H

#include "format/outfile.h"
#include "function.h"
#include "model/snapshot.h"
#include "row_table.h"

enum column { COLUMN_COMM, COLUMN_PID, COLUMN_TID, COLUMN_CPU, COLUMN_DSO, COLUMN_SYM, NR_COLUMNS };

extern const char *const column_names[NR_COLUMNS];

enum call_graph {
	GRAPH_NONE,
	GRAPH_CALLER,	/* callers first: from each function down to what it calls */
	GRAPH_CALLEE,	/* callees first: from each function up to what called it */
};

struct overview_options {
	enum column columns[NR_COLUMNS];
	size_t nr_columns;
	bool children;		/* also count each sample for the callers of its function */
	bool by_children;	/* and rank by that */
	bool keeps_stacks;
	enum call_graph graph;	/* needs keeps_stacks */
	double percent_limit;	/* for lines */
	double branch_limit;	/* for the branches of a graph */
	size_t top;
	bool weighs_time;	/* weights are nanoseconds, and samples are waits */
};

/* Whose sample it was. Members that are not columns stay 0. */
struct owner {
	uint32_t event;		/* a position among the snapshot's events */
	int32_t pid, tid;
	uint32_t cpu;
	const char *comm;	/* a shared text */
};

/* The key of a stack. */
struct stack {
	struct owner owner;
	const struct function *frames[];	/* leaf first; at least one */
};

#define STACK_WORDS(nr_frames) \
	((sizeof(struct stack) + (nr_frames) * sizeof(struct function *)) / sizeof(uint64_t))

struct weight {
	uint64_t samples, sum, min, max;
};

/* The key of a line of the table. Members that are not columns stay NULL. */
struct place {
	struct owner owner;
	const char *dso, *name;
	uint64_t kernel;
};

struct line_totals {
	struct weight self;
	uint64_t children;
	uint64_t latest_stack;		/* so that recursion counts once */
	struct callgraph *graph;	/* while printing */
};

struct overview {
	const struct overview_options *options;
	struct row_table stacks;	/* of struct weight; those not yet folded, or all */
	struct row_table lines;		/* of struct line_totals */
	uint64_t nr_folded;
	bool has_callers;
};

void overview_init(struct overview *overview, const struct overview_options *options);
void overview_release(struct overview *overview);
bool overview_has_column(const struct overview_options *options, enum column column);

void overview_add(struct overview *overview, const struct stack *stack, size_t nr_frames,
		  const struct weight *weight);
/* Adds the stacks to the lines, and drops them unless they are to be kept. */
void overview_fold(struct overview *overview);
/* Moves both the stacks and the lines of @from, which are not counted in each other. */
void overview_merge(struct overview *into, struct overview *from);

struct place overview_place(const struct overview *overview, const struct owner *owner,
			    const struct function *function);

static inline size_t stack_depth(const struct table_row *row)
{
	return row->nr_words - STACK_WORDS(0);
}

/* overview_live.c: counts and folds rows with the keys comm, stack and ustack. */
void overview_from_rows(struct overview *overview, const struct snapshot *snap);

/* The rest are for a folded overview, and the events of @snap that it counted. */

/* overview_rows.c: gives the events a row for each line, or for each stack if those were kept. */
void overview_to_rows(const struct overview *overview, struct snapshot *snap, bool with_period);
/* overview_text.c */
void overview_print(struct overview *overview, const struct snapshot *snap,
		    const struct outfile *file);

#endif
