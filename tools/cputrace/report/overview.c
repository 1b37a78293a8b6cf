// SPDX-License-Identifier: GPL-2.0
#include "overview.h"

const char *const column_names[NR_COLUMNS] = { "comm", "pid", "tid", "cpu", "dso", "sym" };

void overview_init(struct overview *overview, const struct overview_options *options)
{
	*overview = (struct overview){ .options = options };
	row_table_init(&overview->stacks, sizeof(struct weight));
	row_table_init(&overview->lines, sizeof(struct line_totals));
}

void overview_release(struct overview *overview)
{
	row_table_clear(&overview->stacks);
	row_table_clear(&overview->lines);
}

bool overview_has_column(const struct overview_options *options, enum column column)
{
	for (size_t i = 0; i < options->nr_columns; i++) {
		if (options->columns[i] == column)
			return true;
	}
	return false;
}

static void add_weight(struct weight *into, const struct weight *from)
{
	if (!from->samples)
		return;
	if (!into->samples || from->min < into->min)
		into->min = from->min;
	if (from->max > into->max)
		into->max = from->max;
	into->samples += from->samples;
	into->sum += from->sum;
}

void overview_add(struct overview *overview, const struct stack *stack, size_t nr_frames,
		  const struct weight *weight)
{
	add_weight(row_table_get(&overview->stacks, stack, STACK_WORDS(nr_frames)), weight);
}

struct place overview_place(const struct overview *overview, const struct owner *owner,
			    const struct function *function)
{
	bool named = overview_has_column(overview->options, COLUMN_SYM);

	return (struct place){
		.owner = *owner,
		.dso = overview_has_column(overview->options, COLUMN_DSO) ? function->dso : NULL,
		.name = named ? function->name : NULL,
		.kernel = named && function->kernel,
	};
}

static void fold_stack(struct overview *overview, const struct stack *stack, size_t depth,
		       const struct weight *weight)
{
	overview->nr_folded++;
	overview->has_callers |= depth > 1;
	for (size_t i = 0; i < (overview->options->children ? depth : 1); i++) {
		struct place place = overview_place(overview, &stack->owner, stack->frames[i]);
		struct line_totals *line =
			row_table_get(&overview->lines, &place, sizeof(place) / sizeof(uint64_t));

		if (!i)
			add_weight(&line->self, weight);
		if (line->latest_stack != overview->nr_folded)
			line->children += weight->sum;
		line->latest_stack = overview->nr_folded;
	}
}

void overview_fold(struct overview *overview)
{
	for (struct table_row *row = overview->stacks.first; row; row = row->next)
		fold_stack(overview, row_table_key(&overview->stacks, row), stack_depth(row),
			   row_table_totals(row));
	if (!overview->options->keeps_stacks)
		row_table_clear(&overview->stacks);
}

void overview_merge(struct overview *into, struct overview *from)
{
	if (!into->stacks.nr_rows) {
		struct row_table empty = into->stacks;

		into->stacks = from->stacks;
		from->stacks = empty;
	}
	for (struct table_row *row = from->stacks.first; row; row = row->next)
		overview_add(into, row_table_key(&from->stacks, row), stack_depth(row),
			     row_table_totals(row));
	for (struct table_row *row = from->lines.first; row; row = row->next) {
		const struct line_totals *part = row_table_totals(row);
		const void *key = row_table_key(&from->lines, row);
		struct line_totals *line = row_table_get(&into->lines, key, row->nr_words);

		add_weight(&line->self, &part->self);
		line->children += part->children;
	}
	into->has_callers |= from->has_callers;
	overview_release(from);
}
