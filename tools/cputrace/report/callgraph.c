// SPDX-License-Identifier: GPL-2.0
/*
 * No tree is built. A graph is the list of stacks that pass through its line,
 * and printing sorts those by their next frame, level after level, going on
 * only with the branches that are wide enough to be shown.
 */
#include "callgraph.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"

#define MARGIN "          "

/* One stack, being followed from a line towards its leaf or its root. */
struct walk {
	const struct function *const *next;
	size_t left;
	uint64_t weight;
};

struct branch {
	const struct function *function;
	uint64_t weight;
	size_t first, count;	/* of its walks */
};

struct printer {
	FILE *stream;
	int step;
	double total, least;
	struct buffer indent;
	size_t *branch_of;	/* by function: 1 + its place among the branches in hand, or 0 */
};

static void add_walk(struct callgraph *graph, struct walk walk)
{
	if (!walk.left)
		return;
	graph->walks = must_grow(graph->walks, graph->nr_walks, sizeof(walk));
	graph->walks[graph->nr_walks++] = walk;
}

/* Without a column for the function, the line is not a frame, and so the walk includes it. */
static struct walk walk_from(const struct overview_options *options, const struct stack *stack,
			     size_t depth, size_t at, uint64_t weight)
{
	size_t skip = overview_has_column(options, COLUMN_SYM);

	if (options->graph == GRAPH_CALLEE)
		return (struct walk){ stack->frames + at + skip, depth - at - skip, weight };
	if (!options->children)
		return (struct walk){ stack->frames + depth - 1, depth, weight };
	return (struct walk){ stack->frames + at - (at ? skip : 0), at + 1 - skip, weight };
}

/* In recursion, a walk starts at the call that leaves it the longest way to go. */
static void collect_stack(struct overview *overview, struct table_row *row)
{
	const struct overview_options *options = overview->options;
	const struct stack *stack = row_table_key(&overview->stacks, row);
	const struct weight *weight = row_table_totals(row);
	size_t depth = stack_depth(row), count = options->children ? depth : 1;

	overview->nr_folded++;
	for (size_t i = 0; i < count; i++) {
		size_t at = options->graph == GRAPH_CALLEE ? i : count - 1 - i;
		struct place place = overview_place(overview, &stack->owner, stack->frames[at]);
		struct line_totals *line =
			row_table_find(&overview->lines, &place, sizeof(place) / sizeof(uint64_t));

		if (line->graph && line->latest_stack != overview->nr_folded)
			add_walk(line->graph, walk_from(options, stack, depth, at, weight->sum));
		line->latest_stack = overview->nr_folded;
	}
}

void callgraphs_collect(struct overview *overview)
{
	for (struct table_row *row = overview->stacks.first; row; row = row->next)
		collect_stack(overview, row);
}

static size_t weigh_branches(struct printer *printer, const struct walk *walks, size_t count,
			     struct branch **found)
{
	struct branch *branches = NULL;
	size_t nr_branches = 0;

	for (size_t i = 0; i < count; i++) {
		size_t *number = &printer->branch_of[(*walks[i].next)->number];

		if (!*number || !branches) {
			branches = must_grow(branches, nr_branches, sizeof(*branches));
			branches[nr_branches].function = *walks[i].next;
			*number = ++nr_branches;
		}
		branches[*number - 1].weight += walks[i].weight;
	}
	*found = branches;
	return nr_branches;
}

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return strcmp(a->function->frame, b->function->frame);
}

/* The branch that @walk goes on in, if that is shown and the walk does not end there. */
static struct branch *branch_taken(const struct printer *printer, struct branch *branches,
				   const struct walk *walk)
{
	size_t number = printer->branch_of[(*walk->next)->number];

	return number && walk->left > 1 ? &branches[number - 1] : NULL;
}

/* Moves each walk a frame on, and gathers those of each branch at the start of @walks. */
static void advance(struct printer *printer, struct walk *walks, size_t count,
		    struct branch *branches, size_t nr_shown)
{
	struct walk *sorted = xcalloc(count, sizeof(*sorted));
	struct branch *branch;
	size_t placed = 0;

	for (size_t i = 0; i < nr_shown; i++)
		printer->branch_of[branches[i].function->number] = i + 1;
	for (size_t i = 0; i < count; i++) {
		branch = branch_taken(printer, branches, &walks[i]);
		if (branch)
			branch->count++;
	}
	for (size_t i = 0; i < nr_shown; i++) {
		branches[i].first = placed;
		placed += branches[i].count;
		branches[i].count = 0;
	}
	for (size_t i = 0; i < count; i++) {
		branch = branch_taken(printer, branches, &walks[i]);
		if (branch)
			sorted[branch->first + branch->count++] = (struct walk){
				walks[i].next + printer->step, walks[i].left - 1, walks[i].weight,
			};
	}
	for (size_t i = 0; i < nr_shown; i++)
		printer->branch_of[branches[i].function->number] = 0;
	memcpy(walks, sorted, placed * sizeof(*walks));
	free(sorted);
}

/* Recurses once for each frame of the deepest stack. */
static void print_level(struct printer *printer, struct walk *walks, size_t count)
{
	size_t indent = printer->indent.length, nr_shown = 0;
	struct branch *branches;
	size_t nr_branches = weigh_branches(printer, walks, count, &branches);

	for (size_t i = 0; i < nr_branches; i++) {
		printer->branch_of[branches[i].function->number] = 0;
		if (branches[i].weight >= printer->least)
			branches[nr_shown++] = branches[i];
	}
	if (nr_shown) {
		qsort(branches, nr_shown, sizeof(*branches), compare_branches);
		advance(printer, walks, count, branches, nr_shown);
	}
	for (size_t i = 0; i < nr_shown; i++) {
		bool last = i + 1 == nr_shown;

		fprintf(printer->stream, "%.*s%s %.2f%% ", (int)indent, printer->indent.data,
			last ? "`-" : "|-", 100 * (branches[i].weight / printer->total));
		put_text(printer->stream, branches[i].function->frame);
		fputc('\n', printer->stream);
		buffer_add(&printer->indent, last ? "  " : "| ", 2);
		print_level(printer, walks + branches[i].first, branches[i].count);
		printer->indent.length = indent;
	}
	free(branches);
}

void callgraph_print(struct callgraph *graph, const struct overview_options *options,
		     uint64_t total, FILE *stream)
{
	struct printer printer = {
		.stream = stream,
		.step = options->graph == GRAPH_CALLEE ? 1 : -1,
		.total = total,
		.least = options->branch_limit * total / 100,
		.branch_of = xcalloc(functions_count(), sizeof(size_t)),
	};

	buffer_add(&printer.indent, MARGIN, strlen(MARGIN));
	print_level(&printer, graph->walks, graph->nr_walks);
	free(printer.indent.data);
	free(printer.branch_of);
	free(graph->walks);
	*graph = (struct callgraph){ 0 };
}
